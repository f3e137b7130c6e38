package composer

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/config"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// EditOutside hands the terminal to the user's editor, and takes what they save
// there as the draft.
func (c *Composer) EditOutside(l look.Look, env config.Env) tea.Cmd {
	file, err := os.CreateTemp("", "suna-*.md")
	if err != nil {
		return link.Fail(err)
	}
	_, err = file.WriteString(c.Text())
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return link.Fail(err)
	}
	return tea.ExecProcess(editorCommand(env, file.Name()), func(err error) tea.Msg {
		defer os.Remove(file.Name())
		var saved []byte
		if err == nil {
			saved, err = os.ReadFile(file.Name())
		}
		if err != nil {
			return errors.New(l.T("The editor failed (%v), so the draft is unchanged. Check $EDITOR.", err))
		}
		return link.Then(func() tea.Cmd {
			c.Set(strings.TrimRight(config.Text(saved), "\n"))
			return nil
		})
	})
}

// editorCommand lets the shell read the variable, as git does, since it may hold
// arguments and quotes.
func editorCommand(env config.Env, path string) *exec.Cmd {
	editor := cmp.Or(strings.TrimSpace(env.Get("VISUAL")), strings.TrimSpace(env.Get("EDITOR")))
	if runtime.GOOS == "windows" {
		words := strings.Fields(cmp.Or(editor, "notepad"))
		return exec.Command(words[0], append(words[1:], path)...)
	}
	return exec.Command("/bin/sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "sh", path)
}
