package store

import "suna/internal/protocol"

// Agents returns the definitions that an account has added on a team server.
func (s *Store) Agents() ([]protocol.AgentFile, error) {
	return read(s, stmt(`SELECT id, text FROM agents WHERE account = $1 ORDER BY id`, s.Account),
		func(f *protocol.AgentFile) []any { return []any{&f.Name, &f.Text} })
}

// SaveAgent adds or replaces a definition.
func (s *Store) SaveAgent(id, text string) error {
	return s.write(stmt(`INSERT INTO agents (account, id, text) VALUES ($1, $2, $3) ON CONFLICT (account, id) DO UPDATE SET text = excluded.text`, s.Account, id, text))
}

// DeleteAgent removes a definition, and reports whether there was one.
func (s *Store) DeleteAgent(id string) (bool, error) {
	deleted, err := read(s, stmt(`DELETE FROM agents WHERE account = $1 AND id = $2 RETURNING id`, s.Account, id), column[string])
	return len(deleted) > 0, err
}
