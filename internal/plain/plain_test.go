package plain

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Whatever comes in, nothing comes out that a terminal would obey.
func FuzzText(f *testing.F) {
	f.Add("a\x1b[31mred\x1b]0;title\x07\r\n\tb\x9b2J\u009b\xff中")
	f.Fuzz(func(t *testing.T, s string) {
		for _, safe := range []string{Text(s), Visible(s), Short(s, 5)} {
			if !utf8.ValidString(safe) || strings.ContainsFunc(safe, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Errorf("%q gives %q", s, safe)
			}
		}
	})
}
