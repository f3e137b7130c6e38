package textfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// ErrBinary says that a file is not text.
var ErrBinary = errors.New("the file is binary (for UTF-16 without a byte order mark, pass encoding)")

// A File is a text file's content. Its methods return changed copies. In UTF-8 with
// LF endings, its three forms share their memory.
type File struct {
	enc     Encoding
	raw     string
	decoded string // raw as UTF-8, without the byte order mark
	text    string // decoded with each CRLF as LF, as the model sees it
	crlf    []int  // where text has a newline that was CRLF
}

// Parse reads a file's bytes. The encoding may be empty.
func Parse(raw, encoding string) (*File, error) {
	enc, err := Detect([]byte(raw[:min(len(raw), SniffLen)]), encoding)
	if err != nil {
		return nil, err
	}
	if enc.Binary {
		return nil, ErrBinary
	}
	return newFile(enc, raw), nil
}

func newFile(enc Encoding, raw string) *File {
	f := &File{enc: enc, raw: raw, decoded: enc.decode(raw[enc.BOM:])}
	f.text = toLF(f.decoded)
	f.crlf = make([]int, 0, len(f.decoded)-len(f.text))
	for at := 0; len(f.text)+len(f.crlf) < len(f.decoded); at += 2 {
		at += strings.Index(f.decoded[at:], "\r\n")
		f.crlf = append(f.crlf, at-len(f.crlf))
	}
	return f
}

func toLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// Raw returns what is stored.
func (f *File) Raw() string { return f.raw }

// Text returns the content with LF line endings.
func (f *File) Text() string { return f.text }

// undecoded reports whether the file is in an encoding that nobody has named.
func (f *File) undecoded() bool { return f.enc.Name == "" && !utf8.ValidString(f.text) }

// Rewrite replaces all the text, keeping the encoding and the byte order mark.
// Line endings are kept too, unless content brings CRLF of its own.
func (f *File) Rewrite(content string) (*File, error) {
	if !isASCII(content) && f.undecoded() {
		return nil, errors.New("the file is not UTF-8, and this would change its encoding: " +
			"use editfile with encoding (such as gbk or cp1252), or remove the file first to replace it with UTF-8")
	}
	if f.enc.BOM > 0 {
		content = strings.TrimPrefix(content, "\ufeff")
	}
	switch {
	case len(f.crlf) == 0 || strings.Contains(content, "\r\n"):
	case len(f.crlf) == strings.Count(f.text, "\n"):
		content = strings.ReplaceAll(content, "\n", "\r\n")
	default: // mixed endings, so each line has to keep its own
		return f.apply(udiff.Lines(f.text, content))
	}
	encoded, err := f.enc.encode(content)
	if err != nil {
		return nil, err
	}
	return newFile(f.enc, f.raw[:f.enc.BOM]+encoded), nil
}

// apply splices in changes to text, which are in order and do not overlap.
func (f *File) apply(changes []udiff.Edit) (*File, error) {
	raw, want := []string{f.raw[:f.enc.BOM]}, []string(nil) // in pieces
	rest, done, lineEnd := f.raw[f.enc.BOM:], 0, -1
	for _, c := range changes {
		c = f.narrow(c)
		if lineEnd < c.Start {
			lineEnd = f.newlineFrom(c.Start)
		}
		text := f.withEndings(c, lineEnd)
		encoded, err := f.enc.encode(text)
		if err != nil {
			return nil, err
		}
		start, end := f.decodedOffset(c.Start), f.decodedOffset(c.End)
		kept := f.enc.span(rest, start-done)
		raw, want = append(raw, rest[:kept], encoded), append(want, f.decoded[done:start], text)
		rest = rest[kept+f.enc.span(rest[kept:], end-start):]
		done = end
	}
	changed := newFile(f.enc, strings.Join(append(raw, rest), ""))
	// Encodings with shift states, and broken characters, can defeat a splice.
	if f.enc.codec != nil && changed.decoded != strings.Join(append(want, f.decoded[done:]), "") {
		return nil, fmt.Errorf("this change cannot be made in %s without altering the text around it", f.enc.Name)
	}
	return changed, nil
}

// narrow drops what a change repeats at either end, so that those bytes stay.
func (f *File) narrow(c udiff.Edit) udiff.Edit {
	for c.New != "" {
		_, n := utf8.DecodeRuneInString(c.New)
		if !strings.HasPrefix(f.text[c.Start:c.End], c.New[:n]) {
			break
		}
		c.Start, c.New = c.Start+n, c.New[n:]
	}
	for c.New != "" {
		_, n := utf8.DecodeLastRuneInString(c.New)
		if !strings.HasSuffix(f.text[c.Start:c.End], c.New[len(c.New)-n:]) {
			break
		}
		c.End, c.New = c.End-n, c.New[:len(c.New)-n]
	}
	return c
}

func (f *File) decodedOffset(at int) int {
	removed, _ := slices.BinarySearch(f.crlf, at)
	return at + removed
}

// newlineFrom returns the offset of the next newline, or the text's length.
func (f *File) newlineFrom(at int) int {
	if i := strings.IndexByte(f.text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(f.text)
}

// withEndings gives a change's lines the endings of those that it replaces, one
// by one, and any further lines the last of them. lineEnd is where the first ends.
func (f *File) withEndings(c udiff.Edit, lineEnd int) string {
	if len(f.crlf) == 0 || !strings.Contains(c.New, "\n") {
		return c.New
	}
	if lineEnd == len(f.text) {
		lineEnd = strings.LastIndexByte(f.text, '\n')
	}
	var b strings.Builder
	for line := range strings.Lines(c.New) {
		if _, crlf := slices.BinarySearch(f.crlf, lineEnd); crlf {
			line = strings.Replace(line, "\n", "\r\n", 1)
		}
		b.WriteString(line)
		if lineEnd < c.End {
			lineEnd += 1 + strings.IndexByte(f.text[lineEnd+1:], '\n') // unchanged when there is none
		}
	}
	return b.String()
}
