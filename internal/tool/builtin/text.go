package builtin

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
	case bytes >= 1<<10:
		return fmt.Sprintf("%.1f KB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%d B", bytes)
}

// count writes a number of things for the model.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// fileName keeps a name with a newline in it from passing for several results.
func fileName(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// mediaType names the type of content from its first bytes.
func mediaType(head []byte) string {
	kind, _, _ := strings.Cut(http.DetectContentType(head), ";")
	return kind
}

// withNotes ends a result with remarks about it, each on a line in brackets.
func withNotes(text string, notes ...string) string {
	text = strings.TrimSuffix(text, "\n")
	for _, note := range notes {
		if note == "" {
			continue
		}
		if text != "" {
			text += "\n"
		}
		text += "[" + note + "]"
	}
	return text
}

// names counts the files that a call passed over, and remembers the first few.
type names struct {
	count int
	first []string
}

func (n *names) add(name string) {
	if n.count++; len(n.first) < 5 {
		n.first = append(n.first, fileName(name))
	}
}

// note lists them after a heading, or is empty when there are none.
func (n *names) note(heading string) string {
	if n.count == 0 {
		return ""
	}
	list := strings.Join(n.first, ", ")
	if more := n.count - len(n.first); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return heading + ": " + list
}
