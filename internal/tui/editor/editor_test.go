package editor

import (
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"suna/internal/testenv/property"
	"suna/internal/tui/look"
)

func key(code rune, mod tea.KeyMod) tea.KeyPressMsg { return tea.KeyPressMsg{Code: code, Mod: mod} }

func TestKeysWorkOnWholeGraphemesWordsAndLines(t *testing.T) {
	back, left := key(tea.KeyBackspace, 0), key(tea.KeyLeft, 0)
	for _, c := range []struct {
		text string
		keys []tea.KeyPressMsg
		want string // with | at the caret
	}{
		{"a👨‍👩‍👧", []tea.KeyPressMsg{back}, "a|"},
		{"中e\u0301🇳🇴", []tea.KeyPressMsg{left, back}, "中|🇳🇴"},
		{"a\nb", []tea.KeyPressMsg{back, back}, "a|"},
		{"go test ./foo_bar  ", []tea.KeyPressMsg{key('w', tea.ModCtrl)}, "go test ./|"},
		{"one\ntwo", []tea.KeyPressMsg{key('u', tea.ModCtrl), key('a', tea.ModCtrl), left, key('y', tea.ModAlt)}, "onetwo|\n"},
		{"one two", []tea.KeyPressMsg{key('b', tea.ModAlt), key('k', tea.ModCtrl)}, "one |"},
		{"a\x1b[31m\r\n\tb", nil, "a\n\tb|"},
	} {
		e := Editor{Multiline: true}
		e.Set(c.text)
		for _, k := range c.keys {
			e.Update(k)
		}
		if got := e.Before() + "|" + e.Text()[len(e.Before()):]; got != c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

func TestEveryViewFitsAndShowsAllTheText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "word ", "averyveryverylongword", " ", "\n", "中文", "e\u0301", "👍🏽", "\t"})
	keys := rapid.SampledFrom([]rune{tea.KeyLeft, tea.KeyRight, tea.KeyBackspace, tea.KeyDelete, tea.KeyHome, tea.KeyEnd})
	property.Check(t, func(t *rapid.T) {
		e := Editor{Multiline: rapid.Bool().Draw(t, "multiline")}
		width := rapid.IntRange(6, 30).Draw(t, "width")
		t.Repeat(map[string]func(*rapid.T){
			"type":  func(t *rapid.T) { e.Insert(pieces.Draw(t, "text")) },
			"press": func(t *rapid.T) { e.Update(key(keys.Draw(t, "key"), 0)) },
			"move":  func(t *rapid.T) { e.MoveRow(rapid.SampledFrom([]int{-1, 1}).Draw(t, "by")) },
			"": func(t *rapid.T) {
				frame := e.View(width, 1000, "")
				if !utf8.ValidString(e.Before()) || frame.Caret.X >= width || frame.Caret.Y >= len(frame.Lines) {
					t.Fatalf("the caret is at %v, after %q", frame.Caret, e.Before())
				}
				for _, line := range frame.Lines {
					if look.Width(line) > width {
						t.Fatalf("%q is wider than %d", line, width)
					}
				}
				if want := strings.NewReplacer("\n", "", "\t", tab).Replace(e.Text()); e.Multiline && strings.Join(frame.Lines, "") != want {
					t.Fatalf("%q shows as %q", e.Text(), frame.Lines)
				}
			},
		})
	})
}
