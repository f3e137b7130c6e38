package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A value is ready to be written, in the style of the documentation.
type value struct {
	text   string // on one line
	table  bool
	fields []field
}

type field struct {
	name string
	value
}

// lines returns a table's keys as they follow its header.
func (v value) lines() string {
	var b strings.Builder
	for _, f := range v.fields {
		fmt.Fprintf(&b, "\n%s = %s", dotted([]string{f.name}), f.text)
	}
	return b.String()
}

func encode(v any) (value, error) {
	var b bytes.Buffer
	if err := toml.NewEncoder(&b).SetTablesInline(true).Encode(struct{ V any }{v}); err != nil {
		return value{}, err
	}
	var parser unstable.Parser
	parser.Reset(b.Bytes())
	if !parser.NextExpression() {
		return value{}, fmt.Errorf("%T: %w", v, errors.ErrUnsupported)
	}
	return restyle(parser.Expression().Value()), nil
}

func restyle(node *unstable.Node) value {
	var entries []string
	switch node.Kind {
	case unstable.String:
		return value{text: quote(string(node.Data))}
	case unstable.Array:
		for elements := node.Children(); elements.Next(); {
			entries = append(entries, restyle(elements.Node()).text)
		}
		return value{text: "[" + strings.Join(entries, ", ") + "]"}
	case unstable.InlineTable:
		v := value{text: "{}", table: true}
		for pairs := node.Children(); pairs.Next(); {
			key := pairs.Node().Key()
			key.Next()
			f := field{string(key.Node().Data), restyle(pairs.Node().Value())}
			v.fields = append(v.fields, f)
			entries = append(entries, dotted([]string{f.name})+" = "+f.text)
		}
		if len(entries) > 0 {
			v.text = "{ " + strings.Join(entries, ", ") + " }"
		}
		return v
	}
	return value{text: string(node.Data)}
}

// quote writes a string in double quotes, or in single ones where that spares a
// pattern or a Windows path its escapes.
func quote(s string) string {
	if strings.ContainsAny(s, `\"`) && !strings.Contains(s, "'") && !strings.ContainsFunc(s, unicode.IsControl) {
		return "'" + s + "'"
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// sameValue reports whether two pieces of TOML mean the same.
func sameValue(a, b string) bool {
	var both struct{ A, B any }
	return toml.Unmarshal([]byte("A = "+a+"\nB = "+b), &both) == nil && reflect.DeepEqual(both.A, both.B)
}
