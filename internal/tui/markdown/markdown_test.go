package markdown

import (
	"fmt"
	"image/color"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"suna/internal/plain"
	"suna/internal/testenv/property"
)

var colours = Style{
	Dark: true, Muted: color.Gray{Y: 140}, Accent: ansi.Blue, Code: ansi.Cyan,
	Border: color.Gray{Y: 90}, Added: ansi.Green, Removed: ansi.Red,
}

func visible(lines []string) string { return ansi.Strip(strings.Join(lines, "\n")) }

func TestLayout(t *testing.T) {
	for name, c := range map[string]struct {
		width        int
		source, want string
	}{
		"blocks":       {20, "# Title\ntext\nmore\n\n---\n> quoted\n>\n> again", "Title\n\ntext\nmore\n\n────────────────────\n\n▎ quoted\n▎\n▎ again"},
		"lists":        {16, "1. one two three four\n1. b\n   - c\n     - d\n\n- [x] done\n- [ ] open", "1. one two three\n   four\n2. b\n   • c\n     ◦ d\n\n✓ done\n☐ open"},
		"links":        {60, "[docs](https://a.example) <https://b.example> ![](c.png)", "docs (https://a.example) https://b.example c.png"},
		"not HTML":     {60, "<div>\nVec<T> &lt; \\* \\&lt; a&b=1;", "<div>\nVec<T> < * &lt; a&b=1;"},
		"tildes":       {60, "1~5 and 6~9, ~~gone~~", "1~5 and 6~9, gone"},
		"CJK emphasis": {60, "**注意：**这里是**“重点”**内容", "注意：这里是“重点”内容"},
		"CJK wrapping": {8, "你好世界，再见（朋友）", "你好世\n界，再见\n（朋友）"},
		"code":         {12, "```go\n\tx := 1234567\n\n```\nafter", "      x := 1\n↪ 234567\n  \n\nafter"},
		"CRLF":         {20, "a\r\n\r\n- b\r\n", "a\n\n• b"},
		"table":        {30, "| a | 数量 |\n|---|--:|\n| `x\\|y` | 1 |\n| p<br>q | 22 |", "a    数量\n───  ────\nx|y     1\np      22\nq"},
		"table wraps":  {16, "k | v\n-|-\na | one two three four\nb | x", "k  v\n─  ─────────────\na  one two three\n   four\n\nb  x"},
		"records":      {12, "name | value\n-|-\nalphabet | soup kitchen", "name:\nalphabet\nvalue: soup\nkitchen"},
		"escapes":      {40, "a\x1b]52;c;eA==\ab &#27;[2Jc &#x9b;d [e](&#27;[1m)", "ab [2Jc d e"},
	} {
		if got := visible(Render(colours, c.width, c.source)); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestHighlightingCarriesAcrossLines(t *testing.T) {
	p := newPalette(colours)
	for source, want := range map[string]string{
		"```go\n/* a\nreturn\n*/\n```":         p.muted.paint("return"),
		"```go\n/* a\n*/ return\n```":          p.keyword.paint("return"),
		"```go\nx := \"/*\"\nreturn\n```":      p.keyword.paint("return"),
		"```go\nx := `a\nreturn\n`\n```":       p.literal.paint("return"),
		"```py\nx = \"\"\"a\nreturn\n```":      p.literal.paint("return"),
		"```sh\nls /*\nif true\n```":           p.keyword.paint("if"),
		"```src/main.rs\n// it's\nreturn\n```": p.keyword.paint("return"),
	} {
		if got := Render(colours, 40, source)[1]; !strings.Contains(got, want) {
			t.Errorf("%q: second line is %q, want %q in it", source, got, want)
		}
	}
}

func documents() *rapid.Generator[string] {
	starts := rapid.SampledFrom([]string{"", "", "", "- ", "* ", "1. ", "9) ", "> ", ">", " ", "  ", "   ", "    ", "\t", "-", "- [x] ", "10.  "})
	words := rapid.SampledFrom([]string{
		"word", "two words ", "averyveryverylongword", "中文，测试。", "👩‍👩‍👧", "e\u0301", "❤️", "🇨🇳", "**", "*", "_", "~~", "`", "[a](b)", "[", "|", "a | b", "-|-",
		"```", "```go", "~~~", "/*", "*/", "# ", "---", "===", "\\", "&#27;", "&amp;", "<br>", "\x1b[31m", "\x1b]0;t\a", "\x1b", "\r", "\xff", "\u202e", " ",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(starts, 0, 3).Draw(t, "starts"), "") + strings.Join(rapid.SliceOfN(words, 0, 3).Draw(t, "words"), "")
	})
	return rapid.Map(rapid.SliceOfN(line, 0, 25), func(lines []string) string { return strings.Join(lines, "\n") })
}

func lines(d *Doc) []string {
	all := make([]string, d.Len())
	for i := range all {
		all[i] = d.Line(i)
	}
	return all
}

func TestStreamedEqualsWhole(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		source, width := documents().Draw(t, "source"), rapid.IntRange(1, 60).Draw(t, "width")
		step := rapid.IntRange(1, 30).Draw(t, "step")
		d := New(colours, width)
		for at := 0; at < len(source); at += step {
			end := min(at+step, len(source))
			d.Append(source[at:end])
			if got, want := lines(d), Render(colours, width, source[:end]); !slices.Equal(got, want) {
				t.Fatalf("after %q:\n%q\nwhole:\n%q", source[:end], got, want)
			}
		}
	})
}

func TestAHeadingLeftOverFromATableIsNotFrozen(t *testing.T) {
	const source = "a\nb\n-|\n- "
	d := New(colours, 20)
	for _, letter := range source {
		d.Append(string(letter))
		d.Len()
	}
	if got, want := lines(d), Render(colours, 20, source); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLinesFitAndHoldOnlyOurStyles(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	property.Check(t, func(t *rapid.T) {
		source, width := documents().Draw(t, "source"), rapid.IntRange(1, 60).Draw(t, "width")
		diff := "@@ -1,9 +1,9 @@\n" + source
		for _, line := range slices.Concat(Render(colours, width, source), Diff(colours, width, diff), Wrap(source, width)) {
			text := styles.ReplaceAllString(line, "")
			if ansi.StringWidth(line) > width || text != plain.Text(text) || strings.ContainsAny(text, "\n\t") {
				t.Fatalf("bad line %q", line)
			}
		}
		// No pen of ours is red in Markdown without a diff.
		if all := strings.Join(Render(colours, width, source), ""); strings.Contains(all, "\x1b[31m") {
			t.Fatalf("the source's own style got through: %q", all)
		}
	})
}

func TestUncolouredLinesHaveTheSameText(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		d := New(colours, rapid.IntRange(12, 60).Draw(t, "width"))
		d.Append("```go\n" + documents().Draw(t, "source"))
		for i := range d.Len() {
			if got, want := ansi.Strip(d.Uncoloured(i)), ansi.Strip(d.Line(i)); got != want {
				t.Fatalf("line %d is %q, not %q", i, got, want)
			}
		}
	})
}

func TestWrapLosesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("ab  \n中文，（é"))).Draw(t, "text")
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if got := strings.Join(Wrap(text, rapid.IntRange(2, 12).Draw(t, "width")), ""); squeeze(got) != squeeze(text) {
			t.Fatalf("got %q", got)
		}
	})
}

func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// What is parsed again for each frame must not grow with the document.
func TestLongBlocksAreFrozenAsTheyStream(t *testing.T) {
	for name, source := range map[string]string{
		"code":           "```\n" + numbered(1000, "line %d\n"),
		"code in a list": "1. Run:\n\n   ```\n" + numbered(1000, "   line %d\n"),
		"list":           numbered(1000, "1. item %d\n"),
		"nested list":    "- all\n" + numbered(1000, "  - item %d\n"),
		"quote":          numbered(1000, "> part %d\n>\n"),
		"paragraph":      numbered(1000, "line %d\n"),
		"long quote":     numbered(1000, "> %d\n"),
		"table":          "a | b\n-|-\n" + numbered(450, "%d | x\n"),
	} {
		d := New(colours, 40)
		for piece := range slices.Chunk([]byte(source), 20) {
			d.Append(string(piece))
			if d.Len(); len(d.open)+len(d.resume.prelude) > 1000 {
				t.Fatalf("%s: %d bytes are open", name, len(d.open))
			}
		}
		if !slices.Equal(lines(d), Render(colours, 40, source)) {
			t.Errorf("%s: streamed differs from whole", name)
		}
	}
}

func TestALongParagraphKeepsItsLinesTogether(t *testing.T) {
	source := numbered(350, "line %d\n")
	if got := visible(Render(colours, 40, source)); got+"\n" != source {
		t.Errorf("got\n%s", got)
	}
}

func TestEndlessNestingIsShownAsText(t *testing.T) {
	for _, marker := range []string{"> ", "- ", "1. > "} {
		line := strings.Repeat(marker, 2000) + "# end\n"
		d := New(colours, 100)
		for range 3 {
			d.Append(line)
			if d.Len(); len(d.resume.prelude) > 4000 {
				t.Fatalf("%q: the prelude has %d bytes", marker, len(d.resume.prelude))
			}
		}
		if got := lines(d); strings.Count(visible(got), "end") != 3 || !slices.Equal(got, Render(colours, 100, line+line+line)) {
			t.Errorf("%q: text was lost, or streamed differs from whole", marker)
		}
	}
}

func TestDiff(t *testing.T) {
	one := "--- a/x.sql\n+++ b/x.sql\n@@ -9,2 +9,2 @@\n keep\n--- note\n+a long new line\n@@ -20 +20,0 @@\n-last\n"
	want := " 9   keep\n10 - -- note\n10 + a long new \n   ↪ line\n⋮\n20 - last"
	if got := visible(Diff(colours, 16, one)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	two := one + "--- a/y\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n"
	if got := visible(Diff(colours, 16, two)); got != "x.sql\n"+want+"\n\ny\n 1 - gone" {
		t.Errorf("got\n%s", got)
	}
}

// BenchmarkStream plays 100 KB in 300 frames, showing the last 40 lines of each.
func BenchmarkStream(b *testing.B) {
	section := "## Part %d\n\n" + strings.Repeat("Some **bold** prose with `code` and a [link](https://example.com), long enough to wrap. ", 5) +
		"\n\n- first item\n- second item, 中文也可以\n\n```go\nfunc add(a, b int) int {\n\t// Sum them.\n\treturn a + b + len(\"text\")\n}\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n"
	for name, source := range map[string]string{
		"mixed":     numbered(160, section),
		"code":      "```go\n" + numbered(3000, "\tx := compute(%d, \"text\") // why\n"),
		"list":      numbered(3000, "- item %d with **some** more text\n"),
		"table":     "a | b | c\n-|-|-\n" + numbered(3000, "%d | some text | more text here\n"),
		"paragraph": numbered(3000, "line %d of one endless paragraph\n"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				d := New(colours, 120)
				for frame := range slices.Chunk([]byte(source), len(source)/300) {
					d.Append(string(frame))
					for i := max(0, d.Len()-40); i < d.Len(); i++ {
						d.Line(i)
					}
				}
			}
		})
	}
}
