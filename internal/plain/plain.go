// Package plain makes text from models, tools and files safe to show: nothing
// that it returns can move a cursor, set a title or write to a clipboard.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Text removes escape sequences, invalid bytes, marks that reorder text, and
// control characters other than newline and tab.
func Text(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if unsafe(r) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(s, "\uFFFD")))
}

// Visible writes what Text would remove as escapes instead. It is for text that
// a person is to approve, in which nothing may be hidden.
func Visible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line is Text on one line, with each run of white space as one space.
func Line(s string) string { return strings.Join(strings.Fields(Text(s)), " ") }

// Short is Line cut to a width in terminal cells.
func Short(s string, width int) string {
	// Bounding the bytes first keeps the cost independent of the input's size.
	s = strings.TrimSpace(s)
	return ansi.Truncate(Line(s[:min(len(s), 32*width)]), width, "…")
}

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}
