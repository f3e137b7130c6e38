package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"suna/internal/llm/llmtest"
)

// sized returns Suna twice: with a usual amount of everything, and with ten times that.
func sized(suna agent) []agent {
	usual, tenfold := suna, suna
	usual.name, usual.size = "usual", 1
	tenfold.name, tenfold.size = "tenfold", 10
	return []agent{usual, tenfold}
}

// furnish gives the rig a past and a project, in proportion to its size.
func (r *rig) furnish() {
	r.seed(1000*r.size, 3)
	r.seed(1, 2500*r.size)
	plant(filepath.Join(r.dir, "tree"), 10_000*r.size)
	for n := range 100 * r.size {
		dir := filepath.Join(r.home, ".suna", "skills", fmt.Sprint("skill-", n))
		must(os.MkdirAll(dir, 0o755))
		must(os.WriteFile(filepath.Join(dir, "SKILL.md"), fmt.Appendf(nil, "---\nname: skill-%[1]d\ndescription: Does job %[1]d.\n---\n%[2]s", n, markdown(3000)), 0o644))
	}
	timed(r.cmd("skills", "enable", "--all", "--yes"), "")
	for n := range 45 * r.size {
		timed(r.cmd("memory", "add", fmt.Sprintf("I prefer w%x to w%x", n, n*n)), "")
	}
	for n := range 20 * r.size {
		timed(r.cmd("trigger", "add", "--cron", "0 0 1 1 *", fmt.Sprint("yearly job ", n)), "")
	}
	r.furnished = true
}

// slashTrial times each slash command, from Enter until the screen has its result.
func (r *rig) slashTrial() {
	if !r.furnished {
		r.furnish()
	}
	timed(r.cmd("memory"), "prefer")
	t := r.open(r.resume...)
	screen := t.watch()
	r.record("Opening the long session", ms(screen.shows(lastWord).Sub(t.launched)))
	// keys times some keys until a text shows.
	keys := func(measure, keys, want string) {
		time.Sleep(150 * time.Millisecond)
		require(!strings.Contains(screen.text(), want), "%q shows before %s", want, measure)
		pressed := time.Now()
		t.press(keys)
		r.record(measure, ms(screen.shows(want).Sub(pressed)))
	}
	run := func(command, want string) {
		t.press(command)
		screen.shows("│ › " + command)
		keys("`"+command+"`", "\r", want)
	}
	const escape, clearDraft = "\x1b[27u", "\x15"
	back := func() {
		t.press(escape)
		screen.shows("› Ask anything")
	}
	keys("Up, for an earlier message", "\x1b[A", "› w")
	t.press(clearDraft)
	for _, c := range [][2]string{
		{"/help", "Break the line"}, {"/status", "clients:"}, {"/config", "Theme"}, {"/doctor", "Doctor"}, {"/model", "Add a model"}, {"/providers", "Add a model"},
		{"/provider", "Endpoint"}, {"/guard", "readonly"}, {"/agent", "review"}, {"/mode", "─ Mode"}, {"/display", "─ Display"}, {"/attach", "stored"},
		{"/memory", "I prefer"}, {"/skills", "on/off"}, {"/skill", "Enter choose"}, {"/triggers", "yearly job"}, {"/mcp", "No MCP servers"}, {"/trust", "nothing of its own"},
		{"/subtasks", "no subtask"}, {"/usage", "─ Usage"}, {"/context", "Context"}, {"/fork", "whole conversation"}, {"/rewind", "show changes"},
	} {
		run(c[0], c[1])
		back()
	}
	run("/sessions", "Ctrl+X delete")
	keys("Searching them", "finished-", "/50 ")
	back()
	run("/transcript", "· 0%")
	keys("Searching that to its end", "/"+lastWord+"\r", "100%")
	t.press(escape)
	back()
	keys("`@`, to the first files", "@", "tree/")
	keys("A file's name after it", "4999.", "/4999.txt")
	t.press(clearDraft)
	run("/goal", "There is no goal")
	run("/workspace", "no hard boundary")
	run("/copy", "Copied")
	run("/welcome", "all keys")

	r.script(func(n int) llmtest.Step {
		if n == 0 {
			return r.shellCall(fmt.Sprintf("for n in $(seq %d); do seq 200 > made-$n; done", 100*r.size))
		}
		return llmtest.Step{Text: "All made."}
	})
	run("/new", "session: new")
	t.press("Make the files.\r")
	screen.shows("All made.")
	run("/diff", "Changes of the session")
	back()
	run("/undo", "Undo · Make")
	keys("Confirming it", "\r", "Undid")
	run("/redo", "Redo · Make")
	back()
	// The next round resumes the long session again.
	timed(r.cmd("delete", "latest"), "")
}
