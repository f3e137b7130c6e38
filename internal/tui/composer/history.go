package composer

import (
	"slices"
	"strings"
)

// history is what was sent before, oldest first.
type history struct {
	entries []string
	back    int    // how far Up has gone; 0 is the draft
	draft   string // kept while an entry shows

	asked   bool   // for the messages of earlier launches
	askedAt string // what showed then
}

func (h *history) add(text string) {
	if h.back = 0; strings.TrimSpace(text) != "" {
		h.entries = slices.Compact(append(h.entries, text))
	}
}

func (h *history) prepend(earlier []string) {
	earlier = slices.DeleteFunc(earlier, func(text string) bool { return slices.Contains(h.entries, text) })
	h.entries = slices.Concat(slices.Compact(earlier), h.entries)
}

func (h *history) shows(text string) bool {
	return h.back > 0 && h.entries[len(h.entries)-h.back] == text
}

// step moves to an older (-1) or newer (1) entry, and past the newest to the draft.
func (h *history) step(by int, current string) (string, bool) {
	back := h.back - by
	if back < 0 || back > len(h.entries) {
		return "", false
	}
	if h.back == 0 {
		h.draft = current
	}
	if h.back = back; back == 0 {
		return h.draft, true
	}
	return h.entries[len(h.entries)-back], true
}
