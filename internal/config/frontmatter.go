package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// ReadText returns the Text of a regular file of at most MaxFileSize, or "" if
// there is no such file.
func ReadText(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", &Error{File: path, Err: err}
	}
	return Text(data), nil
}

var (
	frontMatter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)`) })
	plainValue  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^([ \t]*[\w-]+:[ \t]+)([^"'|>\[{\s].*:(?:[ \t].*)?)$`)
	})
)

// FrontMatter decodes the YAML at the top of a Markdown text into fields, and
// returns the rest. A value with an unquoted colon, which YAML forbids and
// people write anyway, is taken as text.
func FrontMatter(text string, fields any) (body string, err error) {
	match := frontMatter().FindStringSubmatch(text)
	if match == nil {
		return "", errors.New("it does not start with front matter between two --- lines")
	}
	// The newline stands for the opening line, so that errors count lines as the file does.
	head := "\n" + match[1]
	if err = yaml.Unmarshal([]byte(head), fields); err != nil {
		repaired := plainValue().ReplaceAllStringFunc(head, func(line string) string {
			parts := plainValue().FindStringSubmatch(line)
			return parts[1] + strconv.Quote(strings.TrimSpace(parts[2]))
		})
		if yaml.Unmarshal([]byte(repaired), fields) != nil {
			return "", fmt.Errorf("its front matter is not valid: %w", err)
		}
	}
	return strings.TrimSpace(text[len(match[0]):]), nil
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
