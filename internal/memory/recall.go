package memory

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"suna/internal/protocol"
)

// What memory may add to a conversation at a time, in bytes.
const (
	standingBudget = 2000
	relevantBudget = 1000
)

// Recall returns the notes to go with a message: the standing memories, newest
// first as far as they fit, and those of the rest that share words with it.
func Recall(all []protocol.Memory, message string) []protocol.Note {
	var standing []string
	var rest []protocol.Memory
	budget := standingBudget
	for _, m := range slices.Backward(all) {
		if m.Standing && len(m.Text) <= budget {
			standing, budget = append(standing, "- "+m.Text), budget-len(m.Text)
		} else {
			rest = append(rest, m)
		}
	}
	notes := []protocol.Note{{Key: "the user's preferences", Keep: true}}
	if len(standing) > 0 {
		notes[0].Text = "What the user has said before, newest first. Their present message overrides it.\n" + strings.Join(standing, "\n")
	}
	budget = relevantBudget
	for _, m := range related(rest, message) {
		if budget -= len(m.Text); budget < 0 {
			break
		}
		notes = append(notes, protocol.Note{Key: "memory " + m.ID, Text: "The user has said before: " + m.Text})
	}
	return notes
}

// related returns the memories that share terms with a text, best first. A term
// counts for less the more memories have it.
func related(memories []protocol.Memory, text string) []protocol.Memory {
	if len(memories) == 0 {
		return nil
	}
	holders := map[string][]string{}
	eachTerm(text[:min(len(text), 20_000)], func(term string) {
		if !common(term) {
			holders[term] = nil
		}
	})
	for _, m := range memories {
		eachTerm(m.Text, func(term string) {
			if ids, wanted := holders[term]; wanted && (ids == nil || ids[len(ids)-1] != m.ID) {
				holders[term] = append(ids, m.ID)
			}
		})
	}
	score := map[string]int{}
	for _, ids := range holders {
		for _, id := range ids {
			score[id] += MaxMemories / len(ids)
		}
	}
	found := slices.DeleteFunc(slices.Clone(memories), func(m protocol.Memory) bool { return score[m.ID] == 0 })
	slices.SortStableFunc(found, func(a, b protocol.Memory) int { return score[b.ID] - score[a.ID] })
	return found
}

const commonWords = " a an and are as at be but by can do for from has have how i if in is it me my not of on or please so that the this to use user" +
	" want was we what when with you your 用户 我们 一个 这个 那个 可以 一下 什么 怎么 我的 使用 "

func common(term string) bool { return strings.Contains(commonWords, " "+term+" ") }

// eachTerm visits the words of a text without their commonest endings. Chinese has
// no spaces, and most of its words have two characters, so there each pair counts.
func eachTerm(text string, visit func(term string)) {
	han := func(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) }
	text = strings.ToLower(text)
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return han(r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		for _, ending := range []string{"ing", "ed", "s"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 {
				word = stem
				break
			}
		}
		visit(word)
	}
	previous := -1 // where the character before starts, if it is Chinese
	for i, r := range text {
		if !han(r) {
			previous = -1
			continue
		}
		if previous >= 0 {
			visit(text[previous : i+utf8.RuneLen(r)])
		}
		previous = i
	}
}
