package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2/unstable"

	"suna/internal/i18n"
)

// A schema is the Go type that a part of a file is decoded into. It is zero for
// a part that Suna does not know.
type schema struct{ Type reflect.Type }

func (s schema) is(kind reflect.Kind) bool { return s.Type != nil && s.Type.Kind() == kind }

func (s schema) at(path []string) schema {
	for _, name := range path {
		s = s.child(name)
	}
	return s
}

func (s schema) child(name string) schema {
	switch {
	case s.is(reflect.Map), s.is(reflect.Slice):
		s = schema{s.Type.Elem()}
	case s.is(reflect.Struct):
		i := slices.Index(s.fields(), name)
		if i < 0 || name == "" {
			return schema{}
		}
		s = schema{s.Type.Field(i).Type}
	case !s.is(reflect.Interface):
		return schema{}
	}
	if s.is(reflect.Pointer) {
		return schema{s.Type.Elem()}
	}
	return s
}

// fields returns the key of each field of a struct: "" for one that is not in the file.
func (s schema) fields() []string {
	if !s.is(reflect.Struct) {
		return nil
	}
	if names, known := fieldNames.Load(s.Type); known {
		return names.([]string)
	}
	names := make([]string, s.Type.NumField())
	for i := range names {
		if name, _, _ := strings.Cut(s.Type.Field(i).Tag.Get("toml"), ","); name != "-" {
			names[i] = name
		}
	}
	fieldNames.Store(s.Type, names)
	return names
}

// fieldNames keeps the result of fields by type, since it is needed for each key of a file.
var fieldNames sync.Map

// spell returns a key as Suna writes it. Letter case counts only in the names
// that users make up.
func (s schema) spell(key string) string {
	lower := strings.ToLower(key)
	if lower != key && (slices.Contains(s.fields(), lower) || s.Type == reflect.TypeFor[Credentials]()) {
		return lower
	}
	return key
}

// name writes a path as it is written in a file, without array indexes.
func (s schema) name(path []string) string {
	var parts []string
	for _, part := range path {
		if !s.is(reflect.Slice) {
			parts = append(parts, part)
		}
		s = s.child(part)
	}
	return dotted(parts)
}

// mismatch says what a value must be, or "" if one of this kind will do.
func (s schema) mismatch(kind unstable.Kind) string {
	must := func(message string, kinds ...unstable.Kind) string {
		if slices.Contains(kinds, kind) {
			return ""
		}
		return message
	}
	switch {
	case s.is(reflect.String):
		return must(i18n.English("must be text in quotes"), unstable.String)
	case s.is(reflect.Bool):
		return must(i18n.English("must be true or false, without quotes"), unstable.Bool)
	case s.is(reflect.Int):
		return must(i18n.English("must be a whole number, without quotes"), unstable.Integer)
	case s.is(reflect.Float64):
		return must(i18n.English("must be a number, without quotes"), unstable.Integer, unstable.Float)
	case s.is(reflect.Slice) && s.Type.Elem().Kind() == reflect.Struct:
		return must(i18n.English("must be a list of tables, each with its name in [[double brackets]]"), unstable.Array)
	case s.is(reflect.Slice):
		return must(i18n.English(`must be a list, such as ["a", "b"]`), unstable.Array)
	case s.is(reflect.Struct), s.is(reflect.Map):
		return must(i18n.English("must be a table, with its name in [single brackets]"), unstable.Table, unstable.ArrayTable, unstable.InlineTable)
	}
	return ""
}

// homesOf returns the tables at the top that have a key of this name.
func (s schema) homesOf(key string) (homes []string) {
	for _, name := range s.fields() {
		if table := s.child(name); table.is(reflect.Struct) && table.child(key).Type != nil {
			homes = append(homes, "["+name+"]")
		}
	}
	return homes
}

// Nearest returns the choice that a word is most likely a misspelling of, or "".
func Nearest(word string, choices []string) (nearest string) {
	word = strings.ToLower(word)
	best := (min(len(word), 24)+2)/3 + 1
	for _, choice := range choices {
		if choice == "" || len(word) > 64 {
			continue
		}
		d := distance(word, choice)
		if len(word) > 2 && strings.Contains(choice, word) {
			d = min(d, 1)
		}
		if d < best {
			nearest, best = choice, d
		}
	}
	return nearest
}

// distance counts the letters to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
