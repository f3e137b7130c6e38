package store

import (
	"encoding/json"

	"suna/internal/protocol"
)

// Triggers returns the owner's triggers.
func (s *Store) Triggers() ([]protocol.Trigger, error) {
	return readJSON[protocol.Trigger](s, stmt(`SELECT body FROM triggers WHERE account = $1 AND member = $2 ORDER BY id`, s.Account, s.Member))
}

// AddTrigger stores a new trigger.
func (s *Store) AddTrigger(t protocol.Trigger) error {
	return s.writeTrigger(`INSERT INTO triggers (account, member, id, body) VALUES ($1, $2, $3, $4)`, t)
}

// UpdateTrigger stores a trigger again, unless it has been removed.
func (s *Store) UpdateTrigger(t protocol.Trigger) error {
	return s.writeTrigger(`UPDATE triggers SET body = $4 WHERE account = $1 AND member = $2 AND id = $3`, t)
}

func (s *Store) writeTrigger(query string, t protocol.Trigger) error {
	body, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return s.write(stmt(query, s.Account, s.Member, t.ID, string(body)))
}

// RemoveTrigger removes a trigger.
func (s *Store) RemoveTrigger(id string) error {
	return s.write(stmt(`DELETE FROM triggers WHERE account = $1 AND member = $2 AND id = $3`, s.Account, s.Member, id))
}
