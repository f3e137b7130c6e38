package store

import (
	"slices"

	"suna/internal/protocol"
)

// Prompts returns what the user last sent in a directory's recent sessions,
// oldest first.
func (s *Store) Prompts(dir string, limit int) ([]string, error) {
	const recent = 50
	sessions, err := s.Sessions(dir, recent)
	if err != nil {
		return nil, err
	}
	prompts := []string{}
	for _, session := range sessions {
		if len(prompts) >= limit {
			break
		}
		entries, err := readJSON[protocol.Event](s, stmt(`SELECT body FROM entries WHERE account = $1 AND session = $2
			AND (body LIKE '{"type":"run_start"%' OR body LIKE '{"type":"queued"%') ORDER BY seq DESC LIMIT $3`, s.Account, session.ID, limit-len(prompts)))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Input != nil && !e.Input.Auto && e.Input.Text != "" {
				prompts = append(prompts, e.Input.Text)
			}
		}
	}
	slices.Reverse(prompts)
	return prompts, nil
}
