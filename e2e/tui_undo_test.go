//go:build unix

package e2e

import "testing"

func TestTUIPreviewsUndoRedoAndDiff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("a", "before\n")
	w.says(shell("echo after | tee a b"), text("all done"))
	term := w.tui("--guard", "auto").send("/undo").sees("Nothing to undo.").send("change it").sees("all done").idle()
	term.send("/diff").sees("Changes of the session", "1 - before", "1 + after", "new file").press("q").loses("Changes of the session")

	w.write("b", "mine")
	term.send("/undo").sees("Undo · change it", "restore", "b · changed since by someone else").press("2", enter).loses("Undo · change it")
	w.holds("a", "after\n")
	term.send("/undo").sees("Undo · change it").press(enter).sees("Undid the changes of “change it”")
	w.holds("a", "before\n", "b", "mine")
	term.send("/redo").sees("Redo · change it").press(enter).sees("Redid the changes")
	w.holds("a", "after\n")
}

func TestTUIRewindsInChinese(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(shell("printf 1 > f"), text("first reply"), shell("printf 2 > f"), text("second reply"))
	w.suna("run", "--guard", "auto", "one")
	w.suna("run", "--continue", "two")
	w.setenv("LANG=zh_CN.UTF-8")
	term := w.tui("resume", "latest").sees("second reply").send("/rewind").sees("回到某条消息发出之前", "查看改动")
	term.press(ctrl('o')).sees("该轮的改动", "1 + 2").press("q").sees("查看改动")
	term.press(enter).sees("回退 · two", "还原", "文件和对话", "仅文件", "仅对话").press(enter)
	term.sees("对话已回退到此处", "已将文件恢复到“two”之前", "first reply", "› two").loses("second reply")
	w.holds("f", "1")
	lacks(t, w.tui("resume", "latest").sees("first reply", "对话已回退到此处").screen(), "second reply")
}
