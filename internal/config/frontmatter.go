package config

import (
	"cmp"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v4"

	"suna/internal/i18n"
)

// ReadText returns the StrictText of a regular file of at most MaxFileSize, or "" if
// there is no such file.
func ReadText(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", &Error{File: path, Err: err}
	}
	text, err := StrictText(data)
	if err != nil {
		return "", &Error{File: path, Err: err}
	}
	return text, nil
}

var (
	frontMatter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)`) })
	// A field with the lines that belong to it.
	topField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([\w-]+):(.*(?:\n+(?:[ \t]|- ).*)*)`) })
)

// FrontMatter decodes the YAML at the top of a Markdown text into fields, and
// returns the rest. It forgives what YAML forbids and people write anyway, such as
// a colon in an unquoted value.
func FrontMatter(text string, fields any) (body string, err error) {
	match := frontMatter().FindStringSubmatch(text)
	if match == nil {
		return "", i18n.Errorf("it does not start with front matter between two --- lines")
	}
	// The newline stands for the opening line, so that errors count lines as the file does.
	head := respell("\n"+match[1], reflect.TypeOf(fields).Elem())
	if err = yaml.Unmarshal([]byte(head), fields); err != nil {
		if yaml.Unmarshal([]byte(repair(head)), fields) != nil {
			return "", i18n.Errorf("its front matter is not valid: %s", err)
		}
	}
	return strings.TrimSpace(text[len(match[0]):]), nil
}

// respell writes each field of a struct as its tag does. Otherwise "Read-Only: true"
// would be passed over, and leave an agent free to write.
func respell(head string, fields reflect.Type) string {
	if fields.Kind() != reflect.Struct {
		return head
	}
	letters := strings.NewReplacer("-", "", "_", "").Replace
	return topField().ReplaceAllStringFunc(head, func(written string) string {
		key, value, _ := strings.Cut(written, ":")
		for field := range fields.Fields() {
			if name := cmp.Or(field.Tag.Get("yaml"), strings.ToLower(field.Name)); strings.EqualFold(letters(key), letters(name)) {
				return name + ":" + value
			}
		}
		return written
	})
}

// repair takes each value that is not valid YAML as text, and drops repeated fields.
func repair(head string) string {
	seen := map[string]bool{}
	return topField().ReplaceAllStringFunc(head, func(field string) string {
		key, value, _ := strings.Cut(field, ":")
		var parsed map[string]yaml.Node
		if seen[key] {
			return ""
		} else if seen[key] = true; yaml.Unmarshal([]byte(field), &parsed) == nil {
			return field
		}
		return key + ": " + strconv.Quote(strings.Join(strings.Fields(value), " "))
	})
}

// Names is a list in front matter, written as YAML or as words between commas or spaces.
type Names []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (n *Names) UnmarshalYAML(node *yaml.Node) error {
	*n = Names{}
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(n))
	}
	*n = append(*n, strings.FieldsFunc(node.Value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
	return nil
}
