// Package textfile reads and changes text files as people really save them. It
// never decodes and re-encodes a whole file: a change is spliced into the bytes,
// so everything that it does not name stays as it was.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SniffLen is how much of a file Detect looks at.
const SniffLen = 8 << 10

// An Encoding is the way in which a file stores text. The zero value takes it
// for UTF-8, though nothing says that it is.
type Encoding struct {
	Name   string // from a byte order mark or the caller, else ""
	BOM    int    // the length of the byte order mark
	Binary bool   // the file is not text

	codec encoding.Encoding // nil for UTF-8
}

// Detect returns the encoding of a file that starts with head. A byte order mark
// outranks the name, which may be empty.
func Detect(head []byte, name string) (Encoding, error) {
	var e Encoding
	if name = strings.ToLower(strings.TrimSpace(name)); name != "" {
		codec, err := htmlindex.Get(standardName(name))
		if err != nil || codec == encoding.Replacement {
			return e, fmt.Errorf("unknown encoding %.40q; try utf-8, gbk, gb18030, big5, shift_jis, euc-kr, cp1252 or utf-16le", name)
		}
		if e.Name, _ = htmlindex.Name(codec); codec != unicode.UTF8 {
			e.codec = codec
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		e = Encoding{Name: "utf-8", BOM: 3}
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")): // UTF-32, which only looks like the next
		e = Encoding{Binary: true}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		e = Encoding{Name: "utf-16le", BOM: 2, codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		e = Encoding{Name: "utf-16be", BOM: 2, codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	case !strings.HasPrefix(e.Name, "utf-16"):
		e.Binary = bytes.IndexByte(head[:min(len(head), SniffLen)], 0) >= 0
	}
	return e, nil
}

// standardName turns the names that Python and Windows use into the web's.
func standardName(name string) string {
	switch strings.NewReplacer("-", "", "_", "").Replace(name) {
	case "utf8sig":
		return "utf-8"
	case "utf16", "utf16le":
		return "utf-16le"
	case "utf16be":
		return "utf-16be"
	case "latin1":
		return "latin1"
	case "cp936":
		return "gbk"
	case "cp932":
		return "shift_jis"
	case "cp949":
		return "euc-kr"
	case "cp950":
		return "big5"
	}
	return strings.ReplaceAll(name, "euc_", "euc-")
}

// Reader decodes what follows a file's byte order mark. In a file taken for
// UTF-8, invalid bytes come through as they are.
func (e Encoding) Reader(body io.Reader) io.Reader {
	if e.codec == nil {
		return body
	}
	return transform.NewReader(body, e.codec.NewDecoder())
}

func (e Encoding) decode(body string) string {
	if e.codec != nil {
		body, _ = e.codec.NewDecoder().String(body) // it replaces what it cannot read
	}
	return body
}

func (e Encoding) encode(text string) (string, error) {
	if e.codec == nil {
		return text, nil
	}
	encoded, n, err := transform.String(e.codec.NewEncoder(), text)
	if err != nil {
		r, _ := utf8.DecodeRuneInString(text[n:])
		return "", fmt.Errorf("the encoding %s cannot hold %q", e.Name, r)
	}
	return encoded, nil
}

// span returns how many bytes at the start of body decode to n bytes of text.
func (e Encoding) span(body string, n int) int {
	if e.codec == nil {
		return n
	}
	const widest = 8 // bytes for one of text, with a shift before and after it
	enough := []byte(body[:min(len(body), widest*(n+1))])
	_, used, _ := e.codec.NewDecoder().Transform(make([]byte, n), enough, true) // it stops when the buffer is full
	return used
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Clip returns at most the first n bytes of s, without half a character.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for end := n; end >= 0 && end > n-utf8.UTFMax; end-- {
		if utf8.RuneStart(s[end]) {
			return s[:end]
		}
	}
	return s[:n]
}
