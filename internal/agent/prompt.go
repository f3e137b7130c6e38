package agent

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html"
	"regexp"
	"strings"
	"sync"

	"suna/internal/llm"
	"suna/internal/protocol"
)

//go:embed prompts/*.txt
var prompts embed.FS

func prompt(name string) string {
	text, _ := prompts.ReadFile("prompts/" + name + ".txt")
	return strings.TrimSpace(string(text))
}

// Freeze makes a prefix. Style is an agent mode, or "subtask". The place
// describes where the agent works, and facts are what it knows at the start.
func Freeze(role Role, style, place string, facts []protocol.Note, tools []llm.ToolSpec) *protocol.Prefix {
	prefix := &protocol.Prefix{Tools: tools, Knows: map[string]string{}}
	parts := []string{prompt("system")}
	for _, part := range []string{prompt(style), role.Prompt, place} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	for _, fact := range facts {
		if fact.Text != "" {
			parts = append(parts, fact.Text)
			prefix.Knows[fact.Key] = hash(fact.Text)
		}
	}
	prefix.System = strings.Join(parts, "\n\n")
	return prefix
}

// ReviewBrief is the task of the reviewer in multi mode.
func ReviewBrief(request, changes, report string) string {
	return strings.Join([]string{prompt("review"), Tag("request", "", request),
		Tag("changes", "", changes), Tag("report", "", report)}, "\n\n")
}

// Tag wraps data in markup for a prompt. The data cannot close the tag.
func Tag(tag, name, text string) string {
	open := tag
	if name != "" {
		open += ` name="` + html.EscapeString(name) + `"`
	}
	if strings.Contains(text, "</") {
		text = closingTag().ReplaceAllStringFunc(text, func(closing string) string {
			if strings.EqualFold(strings.TrimSpace(closing[2:]), tag) {
				return `<\` + closing[1:]
			}
			return closing
		})
	}
	return "<" + open + ">\n" + strings.TrimRight(text, "\n") + "\n</" + tag + ">"
}

var closingTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</\s*\w+`) })

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
