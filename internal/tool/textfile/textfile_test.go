package textfile_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"suna/internal/testenv/property"
	"suna/internal/tool/textfile"
)

func edit(raw, name string, e textfile.Edit) (string, error) {
	f, err := textfile.Parse(raw, name)
	if err != nil {
		return "", err
	}
	if f, _, err = f.Edit(e); err != nil {
		return "", err
	}
	return f.Raw(), nil
}

func TestEdit(t *testing.T) {
	for _, c := range []struct{ name, file, old, new, want string }{
		{"no final newline", "a\nb", "b", "c", "a\nc"},
		{"literal replacement", "x", "x", `$1 $$ \1 \n`, `$1 $$ \1 \n`},
		{"CRLF", "a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"},
		{"CRLF from the model", "a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"},
		{"CRLF after the last line", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"mixed endings, line by line", "a\r\nb\nc\r\nd\n", "a\nb\nc\n", "1\n2\n3\n4\n", "1\r\n2\n3\r\n4\r\nd\n"},
		{"mixed endings in context", "a\nb\r\nc\n", "a\nb\nc\n", "a\nb\nx\nc\n", "a\nb\r\nx\nc\n"},
		{"BOM", "\ufeffa\n", "a", "b", "\ufeffb\n"},
		{"ASCII edit in GBK", "\xc4\xe3\xba\xc3 x=1\n", "x=1", "x=2", "\xc4\xe3\xba\xc3 x=2\n"},
		{"empty file", "", "", "a", "a"},
		{"exact before loose", "  a\n b\n  a\n\tb\n", "a\n b", "c", "  c\n  a\n\tb\n"},
		{"spaces for tabs", "f {\n\tif {\n\t\tx\n\t}\n}\n", "    if {\n        x\n    }", "    if {\n        for {\n            x\n        }\n    }",
			"f {\n\tif {\n\t\tfor {\n\t\t\tx\n\t\t}\n\t}\n}\n"},
		{"tabs for spaces", "a:\n  b:\n    c\n", "\tb:\n\t\tc\n", "\tb:\n\t\tc:\n\t\t\td\n", "a:\n  b:\n    c:\n      d\n"},
		{"indentation left out", "def f():\n    a\n    b\n", "a\nb\n", "if a:\n    b\n", "def f():\n    if a:\n        b\n"},
		{"first line's indentation left out", "f\n\tif {\n\t\tx\n\t}\n", "if {\n        x\n    }", "if y {\n        z\n    }\n    w", "f\n\tif y {\n\t\tz\n\t}\n\tw\n"},
		{"less indented than before", "a\n\tb\n\t\tc\n", "        c", "        c\n    d", "a\n\tb\n\t\tc\n\td\n"},
		{"trailing space stays", "a  \nb \n\t\nc\n", "a\nb\n\nc", "a\nB\n\nc", "a  \nB\n\t\nc\n"},
		{"midway through lines", "x = f(a,\n\tb) + 1\n", "f(a,\n    b)", "g(a,\n    c)", "x = g(a,\n\tc) + 1\n"},
		{"loose deletion", "a\n\tb\n\tc\nd\n", "  b\n  c\n", "", "a\nd\n"},
		{"loose after a newline", "a \n\tb\n", "\n  b", "\n  c", "a \n\tc\n"},
	} {
		if got, err := edit(c.file, "", textfile.Edit{Old: c.old, New: c.new}); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestEditRefuses(t *testing.T) {
	for _, c := range []struct{ file, encoding, old, new, want string }{
		{"a\nb\na\n", "", "a", "c", "lines 1, 3"},
		{"aaa", "", "aa", "b", "lines 1, 1"},
		{strings.Repeat("a\n", 99), "", "a", "b", "20 and more"},
		{"\ta\n\t\ta\n", "", "  a", "b", "other white space it matches at lines 1, 2"},
		{"one\nfunc total(a, b int) int {\n\treturn a + b\n}\n", "", "func total(a, b int) {\n\treturn a + b", "x", "nearest text is:\n2\tfunc total(a, b int) int {\n3\t\treturn a + b"},
		{"f300() { return 300 }\nf30000() { return 30000 }\n", "", "f30000() { return 4 }", "x", "is:\n2\t"},
		{strings.Repeat("a\n", 500_000), "", strings.Repeat(" a\n", 20_000) + "b", "x", "not found"},
		{"one\n", "", "quite different", "x", "nor anything like it"},
		{"if a:\n    b\n    if c:\n        d\n", "", "if a:\nb\nif c:\nd", "if a:\nb\nif c:\ne", "nearest text"},
		{"a", "", "", "b", "empty"},
		{"a", "", "a", "a", "the same"},
		{"caf\xe9\n", "", "caf", "thé", "needs encoding"},
		{"caf\xe9\n", "", "caf\ufffd", "tea", "needs encoding"},
		{"caf\xe9\n", "cp1252", "café", "咖啡", `cannot hold '咖'`},
		{"\x95\x5cn\n", "", `\n`, "x", "inside a character"}, // 表 in Shift JIS ends in a backslash
		{"\x1b$B$\"$$$&\x1b(B\n", "iso-2022-jp", "い", "x", "without altering"},
		{"a", "klingon", "a", "b", "unknown encoding"},
		{"a\x00b", "", "a", "b", "binary"},
	} {
		if _, err := edit(c.file, c.encoding, textfile.Edit{Old: c.old, New: c.new}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, want %q", c.old, c.file, err, c.want)
		}
	}
}

func TestRewrite(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"a\r\nb\r\n", "x\ny\nz", "x\r\ny\r\nz"},
		{"a\nb\r\nc\n", "a\nB\nc\n", "a\nB\r\nc\n"},
		{"a\n", "x\r\n", "x\r\n"},
		{"\ufeffa", "\ufeffb", "\ufeffb"},
		{"\xff\xfea\x00\r\x00\n\x00", "é\n", "\xff\xfe\xe9\x00\r\x00\n\x00"},
		{"caf\xe9", "tea", "tea"},
		{"caf\xe9", "caf\ufffd", "refused"},
	} {
		f, _ := textfile.Parse(c.file, "")
		got := "refused"
		if f, err := f.Rewrite(c.content); err == nil {
			got = f.Raw()
		}
		if got != c.want {
			t.Errorf("%q over %q: got %q, want %q", c.content, c.file, got, c.want)
		}
	}
}

type format struct {
	name, bom string
	codec     encoding.Encoding
	letters   string
	broken    string // bytes that the encoding has no character for
}

// An edit is checked against a file built twice, from the same bytes around the
// old and the new lines.
func TestEditChangesOnlyWhatItNames(t *testing.T) {
	formats := []format{
		{"", "", unicode.UTF8, "é你😀", ""},
		{"", "\xef\xbb\xbf", unicode.UTF8, "é你😀", "\xff"},
		{"", "\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "é你😀\u0a0d", "\x00\xd8 \x00"},
		{"", "\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "é你😀\u0d0a", "\xd8\x00\x00 "},
		{"GBK", "", simplifiedchinese.GBK, "你好丂", "\xff"},
		{"gb18030", "", simplifiedchinese.GB18030, "你é😀", "\xff"},
		{"cp932", "", japanese.ShiftJIS, "表ソｱ", "\xfd"},
		{"latin-1", "", charmap.Windows1252, "é€", "\x81"},
	}
	property.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom(formats).Draw(t, "format")
		encode := func(s string) string {
			encoded, err := f.codec.NewEncoder().String(s)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
		word := rapid.StringOfN(rapid.RuneFrom([]rune("ab $\\\t"+f.letters)), 0, 5, -1)
		ending := rapid.SampledFrom([]string{"\n", "\r\n"})
		others := rapid.Custom(func(t *rapid.T) (raw string) {
			for range rapid.IntRange(0, 4).Draw(t, "lines") {
				raw += rapid.SampledFrom([]string{"", f.broken}).Draw(t, "broken") + encode(word.Draw(t, "word")+ending.Draw(t, "ending"))
			}
			return raw
		})
		// Digits occur nowhere else, so the old text is unique.
		numbered := func(from int) (lines []string) {
			for i, w := range rapid.SliceOfN(word, 1, 4).Draw(t, "lines") {
				lines = append(lines, fmt.Sprint(from+i, w, from+i))
			}
			return lines
		}
		old, replacement, eol := numbered(1), numbered(5), ending.Draw(t, "own ending")
		before := f.bom + others.Draw(t, "before") + encode(word.Draw(t, "start"))
		after := encode(word.Draw(t, "end")+eol) + others.Draw(t, "after") + encode(word.Draw(t, "last"))

		got, err := edit(before+encode(strings.Join(old, eol))+after, f.name, textfile.Edit{
			Old: strings.Join(old, "\n"), New: strings.Join(replacement, "\n"), All: rapid.Bool().Draw(t, "all"),
		})
		if want := before + encode(strings.Join(replacement, eol)) + after; got != want {
			t.Fatalf("got %q, %v\nwant %q", got, err, want)
		}
	})
}

// Whatever indentation the model uses, a loose edit gives what the exact one would.
func TestLooseEditEqualsExactEdit(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]string{"\t", "  ", "    "})
		fileUnit, modelUnit := unit.Draw(t, "file"), unit.Draw(t, "model")
		block := func(name string) (depths []int) {
			depths = []int{0, 1}
			for range rapid.IntRange(0, 4).Draw(t, name) {
				depths = append(depths, rapid.IntRange(0, depths[len(depths)-1]+1).Draw(t, "depth"))
			}
			return depths
		}
		write := func(name string, depths []int, base int, unit string) string {
			var b strings.Builder
			for i, depth := range depths {
				fmt.Fprintf(&b, "%s%s%d\n", strings.Repeat(unit, base+depth), name, i)
			}
			return b.String()
		}
		old, replacement, base := block("old"), block("new"), rapid.IntRange(0, 2).Draw(t, "base")
		head := write("head", []int{0, 1, 2}, 0, fileUnit)
		got, err := edit(head+write("old", old, 2, fileUnit)+"end\n", "", textfile.Edit{
			Old: write("old", old, base, modelUnit), New: write("new", replacement, base, modelUnit),
		})
		if want := head + write("new", replacement, 2, fileUnit) + "end\n"; got != want {
			t.Fatalf("got %v\n%s\nwant\n%s", err, got, want)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add([]byte("a\r\n\tb\nc"), "  b\n", "x\n  y", false, uint8(0))
	f.Add([]byte("\xff\xfea\x00\n\x00"), "a", "é", true, uint8(0))
	f.Add([]byte("\xc4\xe3\xba\xc3\n"), "好", "们", false, uint8(1))
	f.Fuzz(func(t *testing.T, raw []byte, old, replacement string, all bool, which uint8) {
		file, err := textfile.Parse(string(raw), []string{"", "gbk", "shift_jis", "utf-16"}[which%4])
		if err != nil || !utf8.ValidString(old) || !utf8.ValidString(replacement) {
			return
		}
		if same, err := file.Rewrite(file.Text()); err == nil && same.Text() != file.Text() && !strings.ContainsAny(file.Text(), "\r\ufeff") {
			t.Errorf("rewriting %q gave %q", file.Text(), same.Text())
		}
		changed, result, err := file.Edit(textfile.Edit{Old: old, New: replacement, All: all})
		if file.Raw() != string(raw) {
			t.Error("the original was changed")
		}
		if err != nil || strings.Contains(file.Text()+old+replacement, "\r") {
			return
		}
		got, want := changed.Text(), strings.ReplaceAll(file.Text(), old, replacement)
		if !result.Loose && got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		squeeze := strings.NewReplacer(" ", "", "\t", "").Replace
		if result.Loose && (!strings.Contains(squeeze(got), squeeze(replacement)) ||
			len(squeeze(got)) != len(squeeze(file.Text()))-len(squeeze(old))+len(squeeze(replacement))) {
			t.Errorf("more than white space differs in %q", got)
		}
	})
}
