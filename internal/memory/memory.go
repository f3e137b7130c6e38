// Package memory keeps a small profile of the user: lasting preferences, habits,
// constraints and corrections. It is made only of what the user typed.
package memory

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// The limits of a profile.
const (
	MaxMemories = 500
	MaxLength   = 500 // characters
)

// A Store holds one user's memories, and their words that are yet to be read for more.
type Store interface {
	Memories() ([]protocol.Memory, error) // oldest first
	SaveMemory(protocol.Memory) error
	ForgetMemory(id string) error

	// Words wait by model, so that they never go to another than they were meant for.
	AddWords(model string, words Words) error
	Words(model string) ([]Words, error) // oldest first
	DropWords([]Words) error
}

// Words are one message of the user's.
type Words struct {
	ID      string
	Session string
	Text    string
	Time    time.Time
}

// A Profile is one user's memory.
type Profile struct {
	Store
	// Keys are the secrets that Suna knows, which must not be remembered.
	Keys []string
}

// Save adds a memory or, given an ID, rewrites one. What users state themselves is standing.
func (p Profile) Save(id, text string) (protocol.Memory, error) {
	return p.save(protocol.Memory{ID: id, Text: text, Standing: true})
}

func (p Profile) save(m protocol.Memory) (protocol.Memory, error) {
	m.Text, m.Updated = plain.Line(m.Text), time.Now()
	all, err := p.Memories()
	same := slices.IndexFunc(all, func(old protocol.Memory) bool { return strings.EqualFold(old.Text, m.Text) })
	switch {
	case err != nil:
		return m, err
	case m.Text == "" || utf8.RuneCountInString(m.Text) > MaxLength:
		return m, usage(i18n.English("a memory must have from 1 to %d characters; longer instructions belong in AGENTS.md", MaxLength))
	case p.secret(m.Text):
		return m, usage(i18n.English("that looks like a secret, and memory keeps none"))
	case m.ID != "" && !has(all, m.ID):
		return m, errNoMemory(m.ID)
	case m.ID != "":
	case same >= 0:
		m.ID, m.Standing = all[same].ID, m.Standing || all[same].Standing
	case len(all) >= MaxMemories:
		return m, usage(i18n.English("memory is full at %d entries; forget some first", MaxMemories))
	default:
		m.ID = newID()
	}
	return m, p.SaveMemory(m)
}

// Forget removes a memory.
func (p Profile) Forget(id string) error {
	all, err := p.Memories()
	if err != nil {
		return err
	}
	if !has(all, id) {
		return errNoMemory(id)
	}
	return p.ForgetMemory(id)
}

func (p Profile) secret(text string) bool {
	return guard.LooksSecret(text) || guard.Redact(text, p.Keys) != text
}

func has(all []protocol.Memory, id string) bool {
	return slices.ContainsFunc(all, func(m protocol.Memory) bool { return m.ID == id })
}

func newID() string { return strings.ToLower(rand.Text()[:8]) }

func usage(message string) error { return protocol.Usage(errors.New(message)) }

func errNoMemory(id string) error {
	return usage(i18n.English("there is no memory %s; `suna memory list` shows them", id))
}
