package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"suna/internal/i18n"
)

// An Error is a mistake in settings or keys: in their file, or with no File, in
// a flag or variable.
type Error struct {
	File string
	Line int    // 0 when the mistake has no one place
	Key  string // "" likewise
	Err  error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprintf(":%d", e.Line)
	}
	if e.Key != "" {
		place += ": " + e.Key
	}
	return strings.TrimPrefix(place+": "+e.Err.Error(), ": ")
}

func (e *Error) Unwrap() error { return e.Err }

// A source is a file that has been parsed.
type source struct {
	*document
	file     string
	root     schema
	warnings []string
}

func (s *source) errorAt(path []string, err error) error {
	return &Error{s.file, s.line(path), s.root.name(path), err}
}

// decode fills the value that into points to. Its errors never quote the text,
// which may hold a key.
func decode(file, text string, into any) (*source, error) {
	s := &source{file: file, root: schema{reflect.TypeOf(into).Elem()}}
	var spelled []byte
	s.document, spelled = scan(strings.ReplaceAll(text, "\r\n", "\n"), s.root)
	if s.excess > 0 {
		return nil, &Error{File: file, Line: s.lineAt(s.excess), Err: i18n.Errorf("is past the limit of %d entries or %d levels of nesting", maxItems, maxDepth)}
	}
	if err := s.checkShapes(); err != nil {
		return nil, err
	}
	if err := toml.Unmarshal(spelled, into); err != nil {
		return nil, s.syntaxError(err)
	}
	return s, nil
}

// checkShapes finds values of the wrong type, and notes unknown keys.
func (s *source) checkShapes() error {
	const mostWarnings = 20
	warned := map[string]bool{}
	for _, it := range s.items {
		table := s.root
		for i, name := range it.path {
			child, path := table.child(name), it.path[:i+1]
			if child.Type == nil {
				if table.is(reflect.Struct) && i >= it.depth() && len(warned) < mostWarnings && !warned[dotted(path)] {
					warned[dotted(path)] = true
					s.warnings = append(s.warnings, s.errorAt(path, s.unknown(table, name)).Error())
				}
				break
			}
			if must := child.mismatch(kindAt(it, i)); must != "" {
				return &Error{s.file, s.lineAt(it.start), s.root.name(path), errors.New(must)}
			}
			table = child
		}
	}
	return nil
}

// kindAt returns the kind of what part i of an item's path names.
func kindAt(it *item, i int) unstable.Kind {
	switch {
	case i == len(it.path)-1:
		return it.kind
	case i < it.depth():
		return kindAt(it.parent, i)
	case slices.Contains(it.arrays, i):
		return unstable.Array
	}
	return unstable.Table
}

func (s *source) unknown(table schema, name string) error {
	if name == "api_key" {
		return i18n.Errorf("unknown key; API keys belong in credentials.toml, under [PROVIDER]")
	}
	if slices.Contains(s.root.fields(), name) && name != "" {
		return i18n.Errorf("unknown key here; it belongs at the top of the file, before any table")
	}
	if homes := s.root.homesOf(name); homes != nil {
		return i18n.Errorf("unknown key here; it belongs under %s", strings.Join(homes, " / "))
	}
	if nearest := Nearest(name, table.fields()); nearest != "" {
		return i18n.Errorf("unknown key; did you mean %s?", nearest)
	}
	return i18n.Errorf("unknown key")
}

func (s *source) syntaxError(err error) error {
	located := &Error{File: s.file, Err: errors.New(strings.TrimPrefix(err.Error(), "toml: "))}
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return located
	}
	var column int
	located.Line, column = syntax.Position()
	lines := strings.Split(s.text, "\n")
	line := lines[min(located.Line, len(lines))-1]
	if cause := notTOML(line); cause != nil {
		located.Err = cause
		return located
	}
	// Web pages and Chinese keyboards supply lookalikes of spaces and punctuation.
	stray, _ := utf8.DecodeRuneInString(line[min(column-1, len(line)):])
	isStray := stray >= utf8.RuneSelf && stray != utf8.RuneError
	if isStray {
		located.Err = i18n.Errorf("has %s, which may stand only inside straight quotes or a comment", fmt.Sprintf("%#U", stray))
	}

	key, value, _ := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	path := strings.Split(strings.ToLower(strings.TrimSpace(key)), ".")
	if header := s.sectionAt(located.Line); header != nil {
		path = join(header.path, path...)
	}
	expected := s.root.at(path)
	if expected.Type == nil || !s.root.at(path[:len(path)-1]).is(reflect.Struct) {
		return located
	}
	located.Key = s.root.name(path)
	switch {
	case isStray, strings.Contains(err.Error(), "already"):
	case strings.Contains(value, `\`) && strings.Contains(value, `"`):
		located.Err = i18n.Errorf("put text that has backslashes in 'single quotes'")
	case expected.is(reflect.Bool):
		located.Err = i18n.Errorf("must be true or false, in lower case")
	case !strings.ContainsAny(value, `"'[{`) && expected.mismatch(unstable.Invalid) != "":
		located.Err = errors.New(expected.mismatch(unstable.Invalid))
	}
	return located
}

// notTOML names what saving or copying a file has left in a line, if anything.
func notTOML(line string) error {
	switch {
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return errNotText()
	case strings.Contains(line, "\r"):
		return i18n.Errorf("its lines end in CR alone; save the file with LF or CRLF")
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		return i18n.Errorf("the ``` lines were copied along with the example; delete them")
	}
	return nil
}

// sectionAt returns the header that a line is under, or nil.
func (s *source) sectionAt(line int) *item {
	offset := 0
	for range line - 1 {
		offset = s.lineEnd(offset)
	}
	return s.last(func(it *item) bool { return it.isHeader() && it.start < offset })
}
