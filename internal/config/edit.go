package config

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"suna/internal/i18n"
)

// Set gives a key a value in a settings file, as [Editor.Set] does.
func Set(path string, key []string, value any) error {
	return Edit(path, func(_ *Config, e *Editor) error { return e.Set(key, value) })
}

// SetText is Set for a value that a user typed, which is read as the key's type.
// An empty one removes the key.
func SetText(path string, key []string, text string) error {
	root := schema{reflect.TypeFor[Config]()}
	var value any = text
	var err error
	switch expected, text := root.at(key), strings.TrimSpace(text); {
	case text == "":
		value = nil
	case expected.is(reflect.Bool):
		value, err = strconv.ParseBool(strings.ToLower(text))
	case expected.is(reflect.Int):
		value, err = strconv.Atoi(text)
	case expected.is(reflect.Float64):
		value, err = strconv.ParseFloat(text, 64)
	case expected.is(reflect.Slice):
		value = tidy(strings.Split(text, ","))
	}
	if err != nil {
		return &Error{File: path, Key: root.name(key), Err: errors.New(root.at(key).mismatch(unstable.Invalid))}
	}
	return Set(path, key, value)
}

// Allow adds the rules that are new to [[guard.allowed]].
func Allow(path string, rules ...Rule) error {
	return Edit(path, func(c *Config, e *Editor) error {
		for _, rule := range rules {
			if slices.ContainsFunc(c.Guard.Allowed, func(r Rule) bool { r.Reason = rule.Reason; return r == rule }) {
				continue
			}
			c.Guard.Allowed = append(c.Guard.Allowed, rule)
			if err := e.Append([]string{"guard", "allowed"}, rule); err != nil {
				return err
			}
		}
		return nil
	})
}

// Edit makes several changes to a settings file, all or none, while other writers
// wait. The function is given the settings as they were. A file that has a mistake
// is left alone, and so is one that the changes would give a mistake or a warning.
func Edit(path string, change func(*Config, *Editor) error) error {
	return rewrite(path, false, func(text string) (string, error) {
		before, err := settingsMemo.get(path, text, parse)
		if err != nil {
			return "", err
		}
		e := newEditor(text, before.source.root)
		if err := change(before, e); err != nil {
			return "", err
		}
		_, err = settingsMemo.get(path, e.text, parse)
		if mistake, ok := errors.AsType[*Error](err); ok {
			mistake.Line = 0 // of a text that nobody will see
		}
		return e.text, err
	})
}

// An Editor changes TOML text in place, in the style that each table is written
// in: with a header, with dotted keys or inline. Lines that a change is not about
// stay as they are.
//
// A key is a path, in which a number selects an element of an array:
// {"models", "0", "base_url"}.
type Editor struct {
	*document
	root    schema
	newline string
}

func newEditor(text string, root schema) *Editor {
	e := &Editor{root: root, newline: "\n"}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		e.newline = "\r\n"
	}
	e.document, _ = scan(text, root)
	return e
}

// Set gives a key a value, which may be a struct or a map for a table. A table
// that exists is changed key by key, which keeps the comments in it, and the keys
// that Suna does not know. A nil value removes the key and all that is under it.
func (e *Editor) Set(key []string, value any) error {
	if err := e.checkKey(key); err != nil {
		return err
	}
	if value == nil {
		e.remove(key)
		return nil
	}
	v, err := encode(value)
	if err != nil {
		return err
	}
	e.set(key, v, v.table && !e.inArray(key))
	return nil
}

// Append adds an element to an array, which it makes if need be.
func (e *Editor) Append(key []string, value any) error {
	if err := e.checkKey(key); err != nil {
		return err
	}
	v, err := encode(value)
	if err != nil {
		return err
	}
	e.append(key, v)
	return nil
}

func (e *Editor) checkKey(key []string) error {
	if len(key) == 0 || e.root.at(key).Type == nil {
		return &Error{Key: dotted(key), Err: i18n.Errorf("there is no such setting")}
	}
	for i, part := range key {
		if e.root.at(key[:i]).is(reflect.Slice) && !slices.Contains(e.keys(key[:i]), part) {
			return &Error{Key: dotted(key[:i]), Err: i18n.Errorf("has no element %s", part)}
		}
	}
	return nil
}

func (e *Editor) inArray(key []string) bool { return e.root.name(key) != dotted(key) }

// set writes a value. If it is a new table, section says that it gets a header.
func (e *Editor) set(key []string, v value, section bool) {
	old := e.find(key)
	written := old != nil && !old.isHeader()
	switch {
	case v.table && e.isTable(key):
		stale := slices.DeleteFunc(e.keys(key), func(name string) bool {
			return e.root.at(key).child(name).Type == nil || slices.ContainsFunc(v.fields, func(f field) bool { return f.name == name })
		})
		for _, f := range v.fields {
			e.set(join(key, f.name), f.value, false)
		}
		for _, name := range stale {
			e.remove(join(key, name))
		}
		// A table that dotted keys made is gone with the last of them.
		if !e.isTable(key) {
			e.insert(key, v, section)
		}
	case written && sameValue(e.text[old.value:old.end], v.text):
	case written:
		e.splice(old.value, old.end, v.text)
	default:
		e.remove(key)
		e.insert(key, v, section)
	}
}

func (e *Editor) isTable(key []string) bool {
	it := e.last(func(it *item) bool { return it.isUnder(key) })
	return it != nil && isTable(kindAt(it, len(key)-1))
}

// insert writes a key that is not in the text.
func (e *Editor) insert(key []string, v value, section bool) {
	table := key[:len(key)-1]
	holder := e.holder(key)
	var depth int
	if holder != nil {
		depth = len(holder.path)
	}
	pair := dotted(key[depth:]) + " = " + v.text
	// TOML gives no header to a table that dotted keys have made.
	sibling := e.last(func(it *item) bool { return it.parent == holder && !it.isHeader() && shared(it.path, key) > depth })
	switch {
	case holder != nil && !holder.isHeader():
		e.insertInline(holder, pair)
	case sibling != nil:
		e.insertAfter(sibling, pair)
	case section:
		e.insertSection(key, "["+e.root.name(key)+"]"+v.lines())
	case depth < len(table):
		e.insertSection(table, "["+e.root.name(table)+"]\n"+dotted(key[len(table):])+" = "+v.text)
	default:
		e.insertAfter(e.last(func(it *item) bool { return it == holder || it.parent == holder && !it.isHeader() }), pair)
	}
}

// holder returns the innermost header or inline table around a key, or nil.
func (e *Editor) holder(key []string) *item {
	for n := len(key) - 1; n > 0; n-- {
		if it := e.find(key[:n]); it != nil {
			return it
		}
	}
	return nil
}

func (e *Editor) append(key []string, v value) {
	array, holder := e.find(key), e.holder(key)
	switch {
	case array != nil:
		e.insertInline(array, v.text)
	case v.table && (holder == nil || holder.isHeader()):
		e.insertSection(key, "[["+e.root.name(key)+"]]"+v.lines())
	default:
		e.insert(key, value{text: "[" + v.text + "]"}, false)
	}
}

// remove deletes what is at or under key.
func (e *Editor) remove(key []string) {
	var doomed []*item
	for _, it := range e.items {
		if it.isUnder(key) && (!it.isInline() || !it.parent.isUnder(key)) {
			doomed = append(doomed, it)
		}
	}
	// From the end, so that the offsets of the rest still hold.
	for _, it := range slices.Backward(doomed) {
		if it.isInline() {
			e.cutInline(it)
		} else {
			e.cutLines(it)
		}
	}
	e.document, _ = scan(e.text, e.root)
}
