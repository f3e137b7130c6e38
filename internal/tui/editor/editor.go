// Package editor is the text field of the TUI. It moves, deletes and wraps by
// grapheme, keeps tabs, and reports where the terminal's own cursor belongs.
package editor

import (
	"image"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"suna/internal/plain"
	"suna/internal/tui/look"
)

// An Editor is text with a caret. The zero value is an empty field of one line.
type Editor struct {
	Multiline bool
	Secret    bool // shows dots

	text   string
	caret  int    // in bytes, between graphemes
	killed string // what was last deleted by word or line
	top    int    // the first row shown
	width  int    // of the latest view
	rows   []int  // where each row starts; nil when out of date
}

// Text returns the content.
func (e *Editor) Text() string { return e.text }

// Before returns the text before the caret.
func (e *Editor) Before() string { return e.text[:e.caret] }

// Set replaces the content and puts the caret at its end.
func (e *Editor) Set(text string) { e.splice(0, len(e.text), e.clean(text)) }

// Insert adds text at the caret.
func (e *Editor) Insert(text string) { e.Replace(0, text) }

// Replace puts text in place of the n bytes before the caret.
func (e *Editor) Replace(n int, text string) { e.splice(e.caret-n, e.caret, e.clean(text)) }

// Clean returns text as a field holds it: with one kind of line ending, and
// nothing that would act on the terminal.
func Clean(text string) string {
	return plain.Text(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

func (e *Editor) clean(text string) string {
	if text = Clean(text); !e.Multiline {
		return strings.NewReplacer("\n", " ", "\t", " ").Replace(strings.Trim(text, "\n"))
	}
	return text
}

func (e *Editor) splice(from, to int, text string) {
	e.text, e.caret, e.rows = e.text[:from]+text+e.text[to:], from+len(text), nil
}

func (e *Editor) kill(from, to int) {
	if from < to {
		e.killed = e.text[from:to]
		e.splice(from, to, "")
	}
}

// Update applies a key or a paste, with the bindings of a shell's line editor.
func (e *Editor) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		e.Insert(msg.Content)
	case tea.KeyPressMsg:
		e.press(msg)
	}
}

func (e *Editor) press(key tea.KeyPressMsg) {
	if key.Text != "" {
		e.Insert(key.Text)
		return
	}
	switch key.String() {
	case "left", "ctrl+b":
		e.caret = e.previous()
	case "right", "ctrl+f":
		e.caret = e.next()
	case "alt+left", "ctrl+left", "alt+b":
		e.caret = e.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		e.caret = e.wordEnd()
	case "home", "ctrl+a":
		e.caret = e.lineStart(e.caret)
	case "end", "ctrl+e":
		e.caret = e.lineEnd()
	case "backspace", "shift+backspace", "ctrl+h":
		e.splice(e.previous(), e.caret, "")
	case "delete", "ctrl+d":
		e.splice(e.caret, e.next(), "")
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		e.kill(e.wordStart(), e.caret)
	case "alt+d", "ctrl+delete":
		e.kill(e.caret, e.wordEnd())
	case "ctrl+u":
		e.kill(min(e.lineStart(e.caret), e.previous()), e.caret)
	case "ctrl+k":
		e.kill(e.caret, max(e.lineEnd(), e.next()))
	case "alt+y":
		e.Insert(e.killed)
	}
}

// grapheme returns the first grapheme of a text and the cells that it takes.
func (e *Editor) grapheme(text string) (string, int) {
	cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	if cluster == "\t" {
		width = len(tab)
	}
	return cluster, width
}

const tab = "    "

func (e *Editor) next() int {
	if e.caret == len(e.text) {
		return e.caret
	}
	cluster, _ := e.grapheme(e.text[e.caret:])
	return e.caret + len(cluster)
}

// previous goes forward from the start of the line, since graphemes cannot be
// told apart backwards.
func (e *Editor) previous() int {
	if e.caret == 0 {
		return 0
	}
	for at := e.lineStart(e.caret - 1); ; {
		cluster, _ := e.grapheme(e.text[at:])
		if at+len(cluster) >= e.caret {
			return at
		}
		at += len(cluster)
	}
}

func (e *Editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *Editor) lineEnd() int {
	rest, _, _ := strings.Cut(e.text[e.caret:], "\n")
	return e.caret + len(rest)
}

func inWord(r rune) bool  { return !outside(r) }
func outside(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) && r != '_' }

func (e *Editor) wordStart() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.Before(), outside), inWord))
}

func (e *Editor) wordEnd() int {
	return len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.text[e.caret:], outside), inWord))
}

// wrap works out where rows start. Each leaves a cell free for the caret.
func (e *Editor) wrap() {
	if e.rows != nil {
		return
	}
	e.rows = []int{0}
	used, breakAt, usedAtBreak := 0, 0, 0
	for at := 0; at < len(e.text); {
		cluster, width := e.grapheme(e.text[at:])
		if cluster != "\n" && used > 0 && used+width >= e.width {
			if width > 1 || breakAt <= e.rows[len(e.rows)-1] {
				breakAt, usedAtBreak = at, used
			}
			e.rows, used = append(e.rows, breakAt), used-usedAtBreak
		}
		at, used = at+len(cluster), used+width
		switch {
		case cluster == "\n":
			e.rows, used = append(e.rows, at), 0
		case cluster == " " || width > 1:
			breakAt, usedAtBreak = at, used
		}
	}
}

func (e *Editor) row(i int) string {
	if i+1 < len(e.rows) {
		return e.text[e.rows[i]:e.rows[i+1]]
	}
	return e.text[e.rows[i]:]
}

func (e *Editor) shown(text string) string {
	if e.Secret {
		return strings.Repeat("•", len([]rune(text)))
	}
	return strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\t", tab)
}

func (e *Editor) position() image.Point {
	e.wrap()
	y := len(e.rows) - 1
	for e.rows[y] > e.caret {
		y--
	}
	return image.Pt(look.Width(e.shown(e.text[e.rows[y]:e.caret])), y)
}

// MoveRow moves the caret up or down, and reports whether there was a row to move to.
func (e *Editor) MoveRow(by int) bool {
	from := e.position()
	y := from.Y + by
	if y < 0 || y >= len(e.rows) {
		return false
	}
	e.caret = e.rows[y]
	for rest, x := e.row(y), 0; rest != ""; {
		cluster, width := e.grapheme(rest)
		rest, x = rest[len(cluster):], x+width
		// The place after a row's last grapheme belongs to the next row.
		if x > from.X || rest == "" && y < len(e.rows)-1 {
			break
		}
		e.caret += len(cluster)
	}
	return true
}

// View draws at most height rows around the caret, or while there is no text
// the placeholder, which is styled already.
func (e *Editor) View(width, height int, placeholder string) look.Frame {
	if width = max(width, 2); width != e.width {
		e.width, e.rows = width, nil
	}
	if e.text == "" {
		return look.Frame{Lines: []string{look.Cut(placeholder, width)}, Caret: &image.Point{}}
	}
	if !e.Multiline {
		before := e.shown(e.Before())
		if over := look.Width(before) - width + 1; over > 0 {
			// One cell more, since half of a wide character stays whole.
			before = ansi.TruncateLeft(before, over+1, "")
		}
		line := ansi.Truncate(before+e.shown(e.text[e.caret:]), width, "")
		return look.Frame{Lines: []string{line}, Caret: &image.Point{X: look.Width(before)}}
	}
	caret, height := e.position(), max(height, 1)
	e.top = look.Scroll(e.top, caret.Y, height, len(e.rows))
	frame := look.Frame{Caret: &image.Point{X: caret.X, Y: caret.Y - e.top}}
	for i := e.top; i < min(e.top+height, len(e.rows)); i++ {
		frame.Add(e.shown(e.row(i)))
	}
	return frame
}
