package i18n

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Translate returns a message made by English in the language. Any other text
// comes back unchanged.
func (l Lang) Translate(message string) string {
	if l != Zh {
		return message
	}
	if whole, ok := chinese()[message]; ok {
		return whole
	}
	for _, t := range templates() {
		if !strings.Contains(message, t.longestWords) {
			continue
		}
		if match := t.english().FindStringSubmatch(message); match != nil {
			var args []any
			for _, text := range match[1:] {
				args = append(args, argument(text))
			}
			return fmt.Sprintf(t.chinese, args...)
		}
	}
	// A message often comes after its place, as in "config.toml:3: ui.theme: …".
	if place, rest, ok := strings.Cut(message, ": "); ok && len(message) < 1000 {
		return place + ": " + l.Translate(rest)
	}
	return message
}

// TranslateLines is Translate for each line of a list, keeping its indentation.
func (l Lang) TranslateLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		message := strings.TrimLeft(line, " ")
		lines[i] = line[:len(line)-len(message)] + l.Translate(message)
	}
	return strings.Join(lines, "\n")
}

// A template recognises the messages that one format makes.
type template struct {
	longestWords string
	english      func() *regexp.Regexp
	chinese      string // with the verbs of an argument
}

// An argument is a part of a message. It is formatted as it is by %s, and as a
// message of its own by %m, or by %l as a list of them.
type argument string

func (a argument) Format(w fmt.State, verb rune) {
	text := string(a)
	switch {
	case !strings.Contains(text, " "): // a name, even if the catalogue has that word
	case verb == 'm':
		text = Zh.Translate(text)
	case verb == 'l':
		text = Zh.TranslateLines(text)
	}
	_, _ = io.WriteString(w, text)
}

// templates has the formats with most words first, since a short one such as
// "reads %s" would also match the message of a longer one.
var templates = sync.OnceValue(func() (all []template) {
	verb := regexp.MustCompile(`%(\[\d\])?[.\d]*[a-z]`)
	// What follows a colon may be a message itself, and so may a reason in brackets.
	nested := strings.NewReplacer("：%s", "：%m", "（%s）", "（%m）", "：\n%s", "：\n%l")
	byLength := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	formats := slices.DeleteFunc(slices.Collect(maps.Keys(chinese())), func(text string) bool { return !strings.Contains(text, "%") })
	slices.SortFunc(formats, byLength)
	for _, format := range slices.Backward(formats) {
		words := verb.Split(format, -1)
		all = append(all, template{
			longestWords: slices.MaxFunc(words, byLength),
			chinese:      nested.Replace(verb.ReplaceAllString(chinese()[format], "%${1}s")),
			english: sync.OnceValue(func() *regexp.Regexp {
				parts := []string{"(?s)^", regexp.QuoteMeta(words[0])}
				for i, each := range verb.FindAllString(format, -1) {
					group := "(.*?)"
					if strings.HasSuffix(each, "d") { // or "%d lines" would match whatever ends in that word
						group = `(-?\d+)`
					}
					parts = append(parts, group, regexp.QuoteMeta(words[i+1]))
				}
				return regexp.MustCompile(strings.Join(parts, "") + "$")
			}),
		})
	}
	return all
})
