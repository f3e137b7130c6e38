package store

import "suna/internal/protocol"

// A Preference is one of a member's own settings on a team server, where there
// is no file for them. An empty Value stands for none.
type Preference struct{ Kind, Name, Value string }

// Preferences returns the member's settings.
func (s *Store) Preferences() ([]Preference, error) {
	return read(s, stmt(`SELECT kind, name, value FROM preferences WHERE account = $1 AND member = $2 ORDER BY kind, name`, s.Account, s.Member),
		func(p *Preference) []any { return []any{&p.Kind, &p.Name, &p.Value} })
}

// Prefer saves or removes settings.
func (s *Store) Prefer(preferences ...Preference) error {
	var statements []statement
	for _, p := range preferences {
		if p.Value == "" {
			statements = append(statements, stmt(`DELETE FROM preferences WHERE account = $1 AND member = $2 AND kind = $3 AND name = $4`, s.Account, s.Member, p.Kind, p.Name))
		} else {
			statements = append(statements, stmt(`INSERT INTO preferences (account, member, kind, name, value) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (account, member, kind, name) DO UPDATE SET value = excluded.value`, s.Account, s.Member, p.Kind, p.Name, p.Value))
		}
	}
	return s.write(statements...)
}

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
