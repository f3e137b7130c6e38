package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"suna/internal/testenv/property"
	"suna/internal/tool/capture"
)

func TestClean(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[31mred\x1b[0m\r\n":     "red\n",
		"1%\r50%\r100%\r\x1b[K\nend": "100%\nend",
		"\x1b]52;c;never ends\nnext": "\nnext",
		"a\x00\x07b\xff\n":           "ab\ufffd\n",
	} {
		if got := capture.Clean(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestChunkingDoesNotMatter(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "你", "\n", "\r\n", "\x1b[1m"})).Draw(t, "output"), "") + "\n"
		b, shown := capture.New(), ""
		for rest := output; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "chunk")
			fmt.Fprint(b, rest[:n])
			rest, shown = rest[n:], shown+b.Fresh()
		}
		if text, total := b.Take(); text != capture.Clean(output) || shown != text || total != int64(len(output)) {
			t.Fatalf("took %q of %d bytes, and showed %q", text, total, shown)
		}
	})
}

func TestLongOutputKeepsItsEnds(t *testing.T) {
	b := capture.New()
	const lines = 400_000
	for i := range lines {
		fmt.Fprintf(b, "这是第 %d 行 of the output\n", i)
	}
	text, total := b.Take()
	if total <= capture.MaxKept || len(text) > capture.MaxKept+3*capture.Tail || !strings.Contains(text, "bytes were not kept]") {
		t.Errorf("kept %d of %d bytes", len(text), total)
	}
	head, tail := capture.Ends(text)
	if !strings.HasPrefix(head, "这是第 0 行") || !strings.HasPrefix(tail, "这是第") || !strings.HasSuffix(tail, fmt.Sprintf("%d 行 of the output\n", lines-1)) {
		t.Errorf("the ends are %.30q and %.30q", head, tail)
	}
	if text, total := b.Take(); text != "" || total != 0 {
		t.Error("the output was taken twice")
	}
}

func FuzzClean(f *testing.F) {
	f.Add("\x1b[1ma\r\x1bP\n\xc2\x9b")
	f.Fuzz(func(t *testing.T, output string) {
		text := capture.Clean(output)
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x1b\r\x00\u009b") || strings.Count(text, "\n") != strings.Count(output, "\n") {
			t.Errorf("%q became %q", output, text)
		}
	})
}
