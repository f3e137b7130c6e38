package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A schema is the part of JSON Schema that every provider accepts: plain types,
// with no unions, references or additionalProperties.
type schema struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Properties  properties `json:"properties,omitzero"` // nil in a map, which takes any key
	Required    []string   `json:"required,omitempty"`

	name   string  // as a property
	values *schema // of a map; nil when they are free
}

// properties keep the order of their fields, which models follow: a path should
// arrive before the content that is written to it.
type properties []*schema

func (p properties) MarshalJSON() ([]byte, error) {
	var pairs []string
	for _, s := range p {
		encoded, err := json.Marshal(s)
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, strconv.Quote(s.name)+":"+string(encoded))
	}
	return []byte("{" + strings.Join(pairs, ",") + "}"), nil
}

func schemaOf(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]():
		return &schema{Type: "object"}
	case kind == reflect.Pointer:
		return schemaOf(t.Elem())
	case kind == reflect.String:
		return &schema{Type: "string"}
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}
	case kind == reflect.Int, kind == reflect.Int64:
		return &schema{Type: "integer"}
	case kind == reflect.Float64:
		return &schema{Type: "number"}
	case kind == reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case kind == reflect.Map && t.Elem().Kind() == reflect.Interface:
		return &schema{Type: "object"}
	case kind == reflect.Map:
		return &schema{Type: "object", values: schemaOf(t.Elem())}
	case kind == reflect.Struct:
		return structSchema(t)
	}
	panic("tool: an argument cannot be of type " + t.String())
}

func structSchema(t reflect.Type) *schema {
	s := &schema{Type: "object", Properties: properties{}}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || field.Anonymous || name == "-" {
			continue
		}
		p := schemaOf(field.Type)
		p.name, p.Description = cmp.Or(name, field.Name), field.Tag.Get("jsonschema")
		if enum := field.Tag.Get("enum"); enum != "" {
			p.Enum = strings.Split(enum, ",")
		}
		s.Properties = append(s.Properties, p)
		if !strings.Contains(options, "omit") {
			s.Required = append(s.Required, p.name)
		}
	}
	return s
}

// decode checks a call's arguments and stores them in the struct that in points to.
func (s *schema) decode(arguments string, in any) error {
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(strings.TrimSpace(arguments), "{}")))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return errors.New("the arguments are not valid JSON: there is more after the first value")
	}
	value, err := s.check("", value)
	if err != nil {
		return err
	}
	checked, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(checked, in)
}

// check returns a value in the form that its field decodes. at is its path.
func (s *schema) check(at string, value any) (_ any, err error) {
	got := "null"
	switch v := value.(type) {
	case bool:
		got = "boolean"
	case string:
		got = "string"
		if s.Enum != nil && !slices.Contains(s.Enum, v) {
			return nil, fmt.Errorf("%s must be one of %s, not %.40q", at, strings.Join(s.Enum, ", "), v)
		}
	case json.Number:
		got = "number"
		// Some models write 10 as 10.0.
		if f, _ := v.Float64(); s.Type == "integer" && f == math.Trunc(f) {
			if math.Abs(f) > 1<<53 {
				return nil, fmt.Errorf("%s is too large", at)
			}
			return int64(f), nil
		}
	case []any:
		got = "array"
		for i := 0; s.Items != nil && i < len(v) && err == nil; i++ {
			v[i], err = s.Items.check(fmt.Sprintf("%s[%d]", at, i), v[i])
		}
	case map[string]any:
		if got = "object"; s.Type == got {
			err = s.checkObject(at, v)
		}
	}
	if got != s.Type {
		return nil, fmt.Errorf("%s must be of type %s, not %s", cmp.Or(at, "the arguments"), s.Type, got)
	}
	return value, err
}

func (s *schema) checkObject(at string, object map[string]any) (err error) {
	if at != "" {
		at += "."
	}
	var names []string
	for _, p := range s.Properties {
		names = append(names, p.name)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		member := s.values
		if i := slices.Index(names, key); i >= 0 {
			member = s.Properties[i]
			// Many models send null or "" for an option that they do not use.
			if object[key] == nil || member.Enum != nil && object[key] == "" {
				delete(object, key)
				continue
			}
		} else if s.Properties != nil {
			return fmt.Errorf("unknown argument %.60q; expected: %s", at+key, cmp.Or(strings.Join(names, ", "), "none"))
		}
		if member != nil {
			if object[key], err = member.check(at+key, object[key]); err != nil {
				return err
			}
		}
	}
	for _, name := range s.Required {
		if _, ok := object[name]; !ok {
			return fmt.Errorf("the required argument %s is missing", at+name)
		}
	}
	return nil
}
