package chat

import (
	"strings"

	"suna/internal/llm"
)

const (
	openTag  = "<think>"
	closeTag = "</think>"
	space    = " \t\r\n"
)

// A tagSplitter separates the reasoning that some models write at the start of
// their content, between think tags. Tags further on are only text.
type tagSplitter struct {
	draft  *llm.Draft
	state  tagState
	held   string // may turn out to be part of a tag, or the space around one
	opened bool
}

type tagState int

const (
	beforeTags tagState = iota
	betweenTags
	afterTags
	inText
)

func (s *tagSplitter) write(text string) {
	text, s.held = s.held+text, ""
	switch s.state {
	case beforeTags:
		start := strings.TrimLeft(text, space)
		if rest, ok := strings.CutPrefix(start, openTag); ok {
			s.state, s.opened = betweenTags, true
			s.write(rest)
		} else if strings.HasPrefix(openTag, start) {
			s.held = text
		} else {
			s.state = inText
			s.write(text)
		}
	case betweenTags:
		if s.draft.Reasoning.Len() == 0 {
			text = strings.TrimLeft(text, space)
		}
		thought, rest, closed := strings.Cut(text, closeTag)
		if i := strings.LastIndexByte(thought, '<'); !closed && i >= 0 && strings.HasPrefix(closeTag, thought[i:]) {
			thought = thought[:i]
		}
		thought = strings.TrimRight(thought, space)
		s.draft.Think(thought)
		if closed {
			s.state = afterTags
			s.write(rest)
		} else {
			s.held = text[len(thought):]
		}
	case afterTags:
		if text = strings.TrimLeft(text, space); text != "" {
			s.state = inText
			s.write(text)
		}
	case inText:
		s.draft.Say(text)
	}
}

// end passes on what was held back, and reports whether there was reasoning in tags.
func (s *tagSplitter) end() bool {
	if s.opened {
		s.draft.Think(strings.TrimRight(s.held, space))
		return s.draft.Reasoning.Len() > 0
	}
	s.draft.Say(s.held)

	// A template may put the opening tag in the prompt, which shows only when the
	// closing one arrives. That counts if it ends a line and is not being quoted.
	thought, text, closed := strings.Cut(s.draft.Text.String(), closeTag)
	if !closed || s.draft.Reasoning.Len() > 0 || text != "" && text[0] != '\n' ||
		strings.Contains(thought, openTag) || strings.Count(thought, "```")%2 == 1 {
		return false
	}
	s.draft.Text.Reset()
	s.draft.Text.WriteString(strings.TrimLeft(text, space))
	s.draft.Reasoning.WriteString(strings.Trim(thought, space))
	return s.draft.Reasoning.Len() > 0
}
