package store

import (
	"fmt"
	"time"

	"suna/internal/memory"
	"suna/internal/protocol"
)

// micros scans a column of Unix microseconds into a time.
type micros time.Time

func (m *micros) Scan(value any) error {
	n, ok := value.(int64)
	if !ok {
		return fmt.Errorf("%v is not a time", value)
	}
	*m = micros(time.UnixMicro(n).UTC())
	return nil
}

// Memories returns the owner's memories, oldest first.
func (s *Store) Memories() ([]protocol.Memory, error) {
	return read(s, stmt(`SELECT id, text, standing, updated FROM memories WHERE account = $1 AND member = $2 ORDER BY updated`, s.Account, s.Member),
		func(m *protocol.Memory) []any { return []any{&m.ID, &m.Text, &m.Standing, (*micros)(&m.Updated)} })
}

// SaveMemory adds or replaces a memory.
func (s *Store) SaveMemory(m protocol.Memory) error {
	return s.write(stmt(`INSERT INTO memories (account, member, id, text, standing, updated) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (account, member, id) DO UPDATE SET text = excluded.text, standing = excluded.standing, updated = excluded.updated`,
		s.Account, s.Member, m.ID, m.Text, m.Standing, m.Updated.UnixMicro()))
}

// ForgetMemory removes a memory, if there is one with that ID.
func (s *Store) ForgetMemory(id string) error {
	return s.write(stmt(`DELETE FROM memories WHERE account = $1 AND member = $2 AND id = $3`, s.Account, s.Member, id))
}

// AddWords sets a message aside for a model to read.
func (s *Store) AddWords(model string, w memory.Words) error {
	return s.write(stmt(`INSERT INTO words (id, account, member, model, session, text, time) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		w.ID, s.Account, s.Member, model, w.Session, w.Text, w.Time.UnixMicro()))
}

// Words returns the messages that wait for a model, oldest first.
func (s *Store) Words(model string) ([]memory.Words, error) {
	return read(s, stmt(`SELECT id, session, text, time FROM words WHERE account = $1 AND member = $2 AND model = $3 ORDER BY time`, s.Account, s.Member, model),
		func(w *memory.Words) []any { return []any{&w.ID, &w.Session, &w.Text, (*micros)(&w.Time)} })
}

// DropWords removes messages that have been read.
func (s *Store) DropWords(words []memory.Words) error {
	var statements []statement
	for _, w := range words {
		statements = append(statements, stmt(`DELETE FROM words WHERE account = $1 AND member = $2 AND id = $3`, s.Account, s.Member, w.ID))
	}
	return s.write(statements...)
}
