package composer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"suna/internal/tui/look"
)

// A paste with more than this folds into a label.
const (
	foldLines = 8
	foldChars = 1000
)

// pastes are the folded pastes of a draft.
type pastes []paste

type paste struct{ label, text string }

// fold returns what stands in the draft for pasted text.
func (p *pastes) fold(l look.Look, text string) string {
	var label string
	switch lines, chars := strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, utf8.RuneCountInString(text); {
	case lines > foldLines:
		label = l.T("[paste %d: %d lines]", len(*p)+1, lines)
	case chars > foldChars:
		label = l.T("[paste %d: %d characters]", len(*p)+1, chars)
	default:
		return text
	}
	*p = append(*p, paste{label, text})
	return label
}

func (p pastes) replacer(with func(label, text string) string) func(string) string {
	var pairs []string
	for _, paste := range p {
		pairs = append(pairs, paste.label, with(paste.label, paste.text))
	}
	return strings.NewReplacer(pairs...).Replace
}

func (p pastes) unfold(draft string) string {
	return p.replacer(func(_, text string) string { return text })(draft)
}

func (p pastes) painter(l look.Look) func(string) string {
	return p.replacer(func(label, _ string) string { return l.Accent(label) })
}

// ending returns the label that a text ends with, or "".
func (p pastes) ending(text string) string {
	for _, paste := range p {
		if strings.HasSuffix(text, paste.label) {
			return paste.label
		}
	}
	return ""
}

func (p pastes) starts(text string) bool {
	return slices.ContainsFunc(p, func(one paste) bool { return strings.HasPrefix(text, one.label) })
}
