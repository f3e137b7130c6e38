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
	switch {
	case s.is(reflect.String) && kind != unstable.String:
		return i18n.English("must be text in quotes")
	case s.is(reflect.Bool) && kind != unstable.Bool:
		return i18n.English("must be true or false, without quotes")
	case s.is(reflect.Int) && kind != unstable.Integer:
		return i18n.English("must be a whole number, without quotes")
	case s.is(reflect.Float64) && kind != unstable.Integer && kind != unstable.Float:
		return i18n.English("must be a number, without quotes")
	case s.is(reflect.Slice) && kind != unstable.Array && s.Type.Elem().Kind() == reflect.Struct:
		return i18n.English("must be a list of tables, each with its name in [[double brackets]]")
	case s.is(reflect.Slice) && kind != unstable.Array:
		return i18n.English(`must be a list, such as ["a", "b"]`)
	case (s.is(reflect.Struct) || s.is(reflect.Map)) && !isTable(kind):
		return i18n.English("must be a table, with its name in [single brackets]")
	}
	return ""
}

func isTable(kind unstable.Kind) bool {
	return kind == unstable.Table || kind == unstable.ArrayTable || kind == unstable.InlineTable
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
