package store

import (
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"suna/internal/protocol"
)

// Triggers returns the owner's triggers.
func (s *Store) Triggers() ([]protocol.Trigger, error) {
	return readJSON[protocol.Trigger](s, stmt(`SELECT body FROM triggers WHERE account = $1 AND member = $2 ORDER BY id`, s.Account, s.Member))
}

const addTrigger = `INSERT INTO triggers (account, member, id, body) VALUES ($1, $2, $3, $4)`

// AddTrigger stores a new trigger.
func (s *Store) AddTrigger(t protocol.Trigger) error {
	return s.writeTrigger(addTrigger, t)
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

// SwapTrigger is UpdateTrigger if nobody else has changed the trigger, and reports whether that is so.
func (s *Store) SwapTrigger(old, changed protocol.Trigger) (bool, error) {
	was, err := json.Marshal(old)
	if err != nil {
		return false, err
	}
	body, err := json.Marshal(changed)
	if err != nil {
		return false, err
	}
	swapped, err := read(s, stmt(`UPDATE triggers SET body = $4 WHERE account = $1 AND member = $2 AND id = $3 AND body = $5 RETURNING id`,
		s.Account, s.Member, old.ID, string(body), string(was)), column[string])
	return len(swapped) > 0, err
}

// A TriggerJob keeps a trigger's schedule on a team server.
type TriggerJob struct {
	Owner
	Trigger string
}

// Kind implements river.JobArgs.
func (TriggerJob) Kind() string { return "trigger" }

// Schedule stores a new trigger together with its job.
func (l *Leased) Schedule(t protocol.Trigger) error {
	body, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return l.Node.commitWith(TriggerJob{l.Owner, t.ID}, l.Node.queue(&pgx.Batch{}, l.Owner, stmt(addTrigger, l.Account, l.Member, t.ID, string(body))))
}
