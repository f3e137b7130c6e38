package memory

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"suna/internal/agent"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// A batch is worth a model call at so many messages, so many that sound like a
// preference, or when one of those has waited so long.
const (
	batchMessages = 8
	batchCues     = 3
	batchWait     = 15 * time.Minute

	wordsKept = 600 // tokens of each message
	batchMost = 16  // messages
)

//go:embed extract.txt
var extractPrompt string

var request = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(?:(?:please,? )?remember(?: that| this)?[:,\s]|(?:请|帮我)?记住[:：,，\s]*)\s*([^?？]*[^?？吗])$`)
})

// soundsLasting spots the words with which people state a preference or correct one.
func soundsLasting(text string) bool {
	text = " " + strings.ToLower(text)
	return slices.ContainsFunc([]string{
		" always ", " never ", " prefer", " from now on", " in future", " i like ", " i hate ", " i use ", " we use ", " i usually ", " call me ", " no longer ",
		"以后", "今后", "总是", "始终", "永远", "一律", "每次", "喜欢", "习惯", "偏好", "别再", "不再", "叫我",
	}, func(cue string) bool { return strings.Contains(text, cue) })
}

// Requested returns what a message asks to have remembered, if it does.
func Requested(message string) string {
	if lower := strings.ToLower(message[:min(len(message), 40)]); !strings.Contains(lower, "remember") && !strings.Contains(lower, "记住") {
		return ""
	}
	match := request().FindStringSubmatch(strings.TrimSpace(message))
	// "Remember to run the tests" is part of a task.
	if match == nil || strings.HasPrefix(strings.ToLower(match[1]), "to ") && !soundsLasting(match[1]) {
		return ""
	}
	return match[1]
}

// Hear sets a message aside to be read later, and reports whether it is time to
// Learn. A session's first message is passed over unless it sounds like a
// preference, so a plain one-shot never costs a model call.
func (p Profile) Hear(model, session, message string, first bool) (due bool, err error) {
	if message = agent.Clip(message, wordsKept); first && !soundsLasting(message) || p.secret(message) {
		return false, nil
	}
	if err := p.AddWords(model, Words{ID: newID(), Session: session, Text: message, Time: time.Now()}); err != nil {
		return false, err
	}
	waiting, err := p.Words(model)
	// Learn reads only the latest, and the rest must not pile up while it keeps failing.
	if old := len(waiting) - batchMost; old > 0 && err == nil {
		err = p.DropWords(waiting[:old])
	}
	cued := slices.DeleteFunc(slices.Clone(waiting), func(w Words) bool { return !soundsLasting(w.Text) })
	return len(waiting) >= batchMessages || len(cued) >= batchCues || len(cued) > 0 && time.Since(cued[0].Time) > batchWait, err
}

// Conflicts reports whether a new memory may contradict an older one, which only
// a model can settle.
func Conflicts(all []protocol.Memory, added protocol.Memory) bool {
	return slices.ContainsFunc(related(all, added.Text), func(m protocol.Memory) bool { return m.ID != added.ID })
}

// A change is one thing that the model proposes.
type change struct {
	Quote    string   `json:"quote"`
	Text     string   `json:"text"`
	Standing bool     `json:"standing"`
	Replaces []string `json:"replaces"`
}

// Learn has a model read the waiting messages. Each change that it proposes must
// quote them, so that nothing is remembered or forgotten on its word alone.
func (p Profile) Learn(ctx context.Context, model string, ask llm.Ask) error {
	waiting, err := p.Words(model)
	if err != nil || len(waiting) == 0 {
		return err
	}
	all, err := p.Memories()
	if err != nil {
		return err
	}
	var known, said strings.Builder
	for _, w := range waiting[max(0, len(waiting)-batchMost):] {
		fmt.Fprintln(&said, agent.Tag("message", "", w.Text))
	}
	for _, m := range slices.Backward(all) {
		fmt.Fprintf(&known, "%s: %s\n", m.ID, m.Text)
	}
	answer, err := ask(ctx, extractPrompt, agent.Tag("profile", "", agent.Clip(known.String(), 4000))+"\n"+said.String())
	if err != nil {
		return err
	}
	var changes []change
	// Models like to put a fence or a sentence around their JSON.
	unreadable := json.NewDecoder(strings.NewReader(answer[max(0, strings.IndexByte(answer, '[')):])).Decode(&changes)
	for _, c := range changes {
		quote := plain.Line(c.Quote)
		if len(quote) >= 4 && slices.ContainsFunc(waiting, func(w Words) bool { return strings.Contains(plain.Line(w.Text), quote) }) {
			err = errors.Join(err, p.apply(c))
		}
	}
	// The batch goes even if the answer was unreadable, or it would be paid for again and again.
	return errors.Join(err, unreadable, p.DropWords(waiting))
}

func (p Profile) apply(c change) (err error) {
	var saved protocol.Memory
	if c.Text != "" {
		if saved, err = p.save(protocol.Memory{Text: c.Text, Standing: c.Standing}); err != nil {
			return err
		}
	}
	for _, id := range c.Replaces {
		if id != saved.ID {
			err = errors.Join(err, p.ForgetMemory(id))
		}
	}
	return err
}
