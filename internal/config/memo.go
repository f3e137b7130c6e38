package config

import (
	"reflect"
	"sync"
)

// A memo keeps what was last made of each file's text. A file is read for every
// request, so that an edit takes effect at once, but parsed only when it differs.
type memo[T any] struct {
	mu    sync.Mutex
	files map[string]parsed[T]
}

type parsed[T any] struct {
	text  string
	value T
}

// get returns what parse makes of a text, as a copy that the caller may change.
func (m *memo[T]) get(path, text string, parse func(path, text string) (T, error)) (value T, err error) {
	const mostFiles = 16
	m.mu.Lock()
	defer m.mu.Unlock()
	last, ok := m.files[path]
	if !ok || last.text != text {
		if last.value, err = parse(path, text); err != nil {
			return value, err
		}
		if m.files == nil || len(m.files) == mostFiles {
			m.files = map[string]parsed[T]{}
		}
		m.files[path] = parsed[T]{text, last.value}
	}
	value = last.value
	unshare(reflect.ValueOf(&value).Elem())
	return value, nil
}

// unshare replaces all that a value's exported parts refer to with copies.
func unshare(v reflect.Value) {
	copyOf := func(original reflect.Value) reflect.Value {
		own := reflect.New(original.Type()).Elem()
		own.Set(original)
		unshare(own)
		return own
	}
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(copyOf(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(copyOf(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case reflect.Map:
		own := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, element := range v.Seq2() {
			own.SetMapIndex(key, copyOf(element))
		}
		v.Set(own)
	}
}
