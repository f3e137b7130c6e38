// Package look is what every part of the TUI draws with: the language, the
// colours, and helpers that lay out lines of styled text.
package look

import (
	"image/color"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"suna/internal/i18n"
	"suna/internal/tui/markdown"
)

// A Look is everything besides content and width that decides how something is
// drawn. It is comparable, so that it can key a cache of drawn lines.
type Look struct {
	i18n.Lang
	Dark    bool
	Verbose bool
	// Cramped says that the terminal has too few rows to spend any on borders.
	Cramped bool
}

// An ink is a colour with the sequence that selects it.
type ink struct {
	color color.Color
	start string
}

func newInk(rgb uint32) ink {
	c := color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
	return ink{c, ansi.Style{}.ForegroundColor(c).String()}
}

func (i ink) paint(text string) string {
	if text == "" {
		return ""
	}
	return i.start + text + "\x1b[39m"
}

// Body text and the background stay the terminal's own, so that a wrong guess
// about the background never makes the conversation unreadable.
type palette struct{ accent, muted, border, code, good, bad ink }

var palettes = sync.OnceValues(func() (dark, light *palette) {
	return &palette{
			accent: newInk(0xe0a458), muted: newInk(0x8b9099), border: newInk(0x565b64),
			code: newInk(0x7fb4ca), good: newInk(0x7fb886), bad: newInk(0xe5767a),
		}, &palette{
			accent: newInk(0xa85d00), muted: newInk(0x666b74), border: newInk(0xb0b4bb),
			code: newInk(0x1f6a8c), good: newInk(0x23783a), bad: newInk(0xbb2d35),
		}
})

func (l Look) palette() *palette {
	dark, light := palettes()
	if l.Dark {
		return dark
	}
	return light
}

// Accent paints what has the focus or needs attention.
func (l Look) Accent(text string) string { return l.palette().accent.paint(text) }

// Muted paints what is secondary.
func (l Look) Muted(text string) string { return l.palette().muted.paint(text) }

// Border paints rules and boxes.
func (l Look) Border(text string) string { return l.palette().border.paint(text) }

// Good paints a success.
func (l Look) Good(text string) string { return l.palette().good.paint(text) }

// Bad paints a failure or a danger.
func (l Look) Bad(text string) string { return l.palette().bad.paint(text) }

// Bold makes text bold.
func Bold(text string) string { return "\x1b[1m" + text + "\x1b[22m" }

// Reverse swaps the colours of text and background.
func Reverse(text string) string { return "\x1b[7m" + text + "\x1b[27m" }

// Markdown is the style for Markdown and diffs.
func (l Look) Markdown() markdown.Style {
	p := l.palette()
	return markdown.Style{
		Dark: l.Dark, Muted: p.muted.color, Accent: p.accent.color, Code: p.code.color,
		Border: p.border.color, Added: p.good.color, Removed: p.bad.color,
	}
}

// A Tone says what kind of news a note is.
type Tone int

// The tones.
const (
	Info Tone = iota
	Success
	Warning
	Failure
)

// Note draws a message behind a sign of its tone, so that colour is not the only signal.
func (l Look) Note(tone Tone, text string, width int) []string {
	lines := Wrap(text, width-2)
	switch tone {
	case Success:
		return Hang(l.Good("✓ "), lines)
	case Warning:
		return Hang(l.Accent("! "), lines)
	case Failure:
		return Hang(l.Bad("✗ "), Each(lines, l.Bad))
	}
	return Hang(l.Muted("· "), Each(lines, l.Muted))
}
