package markdown

import (
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func FuzzLinesFit(f *testing.F) {
	f.Add("# a\n> - [x] *b* [c](d) `e` &amp;\n\n|f|中|\n|-|-:|\n|1|2|\n```go\nfunc g() {}\n")
	f.Add("--- a\n+++ b\n@@ -1,2 +1 @@\n-x\n+y\n\\ No newline at end of file\n")
	f.Fuzz(func(t *testing.T, text string) {
		const width = 20
		for _, line := range append(Render(Style{}, width, text), Diff(Style{}, width, text)...) {
			if ansi.StringWidth(line) > width {
				t.Errorf("%q is too wide", line)
			}
		}
	})
}
