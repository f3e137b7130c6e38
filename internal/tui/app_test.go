package tui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"suna/internal/config"
	"suna/internal/protocol"
	"suna/internal/testenv/property"
	"suna/internal/tool"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/panel"
)

// Commands are never run here, so this is also the TUI while the daemon is silent.
func TestAnyInputAtAnySizeDrawsAWholeScreen(t *testing.T) {
	var inputs []tea.Msg
	for _, code := range []rune{tea.KeyEnter, tea.KeyEscape, tea.KeyTab, tea.KeyUp, tea.KeyDown, tea.KeyEnd, tea.KeyPgUp, tea.KeyPgDown, tea.KeyBackspace} {
		inputs = append(inputs, tea.KeyPressMsg{Code: code})
	}
	for _, letter := range "cdjrty" {
		inputs = append(inputs, tea.KeyPressMsg{Code: letter, Mod: tea.ModCtrl})
	}
	for _, r := range "/?@!4n中" {
		inputs = append(inputs, tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	inputs = append(inputs, tea.PasteMsg{Content: strings.Repeat("some words ", 30)}, tea.PasteMsg{Content: strings.Repeat("行\n", 30)})
	long := strings.Repeat("一些 long text\n", 20)
	call := &protocol.ToolCall{Name: "exec", Intent: tool.Intent{Subject: long, Diff: "@@ -0,0 +1 @@\n+new\n"}}
	states := []protocol.State{
		{},
		{ID: "s", Status: protocol.Running, Plan: []tool.Step{{Text: long, Status: "done"}, {Text: long}}, Queue: []protocol.QueuedInput{{Seq: 9, Input: protocol.Input{Text: long}}}},
		{ID: "s", Status: protocol.Waiting, Questions: []protocol.Question{{ID: 1, Text: long, Call: call, Choices: []protocol.Choice{protocol.Once, protocol.ForSession, protocol.Always}}}},
		{ID: "s", Status: protocol.Waiting, Questions: []protocol.Question{{ID: 2, Text: long, Options: []string{long, "b"}}}},
	}
	property.Check(t, func(t *rapid.T) {
		a := newApp(Options{UI: config.UI{Locale: rapid.SampledFrom(config.Locales).Draw(t, "locale")}}, &link.Link{}, 80, 24)
		a.overview = &protocol.Overview{Settings: protocol.Settings{Model: "a/b", Guard: "ask"}}
		t.Repeat(map[string]func(*rapid.T){
			"input": func(t *rapid.T) { a.Update(rapid.SampledFrom(inputs).Draw(t, "input")) },
			"command": func(t *rapid.T) {
				a.commands()[rapid.IntRange(0, len(a.commands())-1).Draw(t, "command")].run("")
			},
			"state": func(t *rapid.T) {
				a.session.state = rapid.SampledFrom(states).Draw(t, "state")
				a.dialogs.CloseAll()
				a.Update(nil)
			},
			"resize": func(t *rapid.T) {
				a.Update(tea.WindowSizeMsg{Width: rapid.IntRange(1, 250).Draw(t, "width"), Height: rapid.IntRange(1, 60).Draw(t, "height")})
			},
			"": func(t *rapid.T) {
				view, width, height := a.View(), a.terminal.width, a.terminal.height
				if width < 20 || height < 5 {
					return // it has not crashed
				}
				lines := strings.Split(view.Content, "\n")
				if c := view.Cursor; len(lines) != height || c != nil && (c.X >= width || c.Y >= height) {
					t.Fatalf("%d lines and the cursor at %v on %dx%d", len(lines), c, width, height)
				}
				for _, line := range lines {
					if look.Width(line) > width {
						t.Fatalf("%q is wider than %d", line, width)
					}
				}
			},
		})
	})
}

func TestABareModelNameIsCompleted(t *testing.T) {
	var models []protocol.ModelInfo
	for _, ref := range []string{"a/shared", "b/shared", "a/only", "b/vendor/model"} {
		m := protocol.ModelInfo{Ref: ref}
		m.Provider, m.Name, _ = strings.Cut(ref, "/")
		models = append(models, m)
	}
	for typed, want := range map[string]string{"shared": "b/shared", "Only": "a/only", "unlisted": "b/unlisted", "vendor/model": "b/vendor/model", "c/x": "c/x"} {
		if got := panel.Complete(typed, "b/shared", models); got != want {
			t.Errorf("%q became %q, want %q", typed, got, want)
		}
	}
}
