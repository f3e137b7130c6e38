package store

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// Append commits entries, all or none. State is what the log then adds up to.
func (s *Store) Append(state protocol.State, entries []protocol.Event) error {
	statements, err := s.appending(state, entries)
	if err != nil {
		return err
	}
	return s.write(statements...)
}

func startsRun(e protocol.Event) bool { return e.Type == protocol.RunStarted }

func (s *Store) appending(state protocol.State, entries []protocol.Event) (statements []statement, err error) {
	// Within a run the saved state may lag, since State catches it up.
	if !state.Status.Live() || slices.ContainsFunc(entries, startsRun) {
		body, err := json.Marshal(state)
		if err != nil {
			return nil, err
		}
		// A cost that is logged after a run does not make its session the latest.
		used := entries[0].Type != protocol.Spent
		statements = append(statements, stmt(`INSERT INTO sessions (id, account, member, parent, launched, dir, updated, live, state, seq)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (id) DO UPDATE
			SET dir = excluded.dir, live = excluded.live, state = excluded.state, seq = excluded.seq,
				updated = CASE WHEN $11 THEN excluded.updated ELSE sessions.updated END`,
			state.ID, s.Account, s.Member, state.Parent, state.Launched, state.Settings.Dir, time.Now().UnixMicro(), state.Status.Live(), string(body), state.Seq, used))
	}
	for _, e := range entries {
		body, err := json.Marshal(e)
		if err != nil {
			return nil, err
		}
		statements = append(statements, stmt(`INSERT INTO entries (session, seq, account, body) VALUES ($1, $2, $3, $4)`,
			state.ID, e.Seq, s.Account, string(body)))
		// A subtask's spending is logged again by its parent.
		if spend := e.Spending(); spend != nil && state.Parent == "" && spend.Usage.Input+spend.Usage.Output > 0 {
			statements = append(statements, s.spending(state.ID, e.Time, spend))
		}
	}
	return statements, nil
}

// State returns the state of a session, given its whole ID.
func (s *Store) State(id string) (protocol.State, error) {
	states, err := readJSON[protocol.State](s, stmt(`SELECT state FROM sessions WHERE account = $1 AND member = $2 AND id = $3`, s.Account, s.Member, id))
	if err != nil {
		return protocol.State{}, err
	}
	if len(states) == 0 {
		return protocol.State{}, errNoSession(id)
	}
	later, err := s.Entries(id, states[0].Seq, math.MaxInt32)
	for _, e := range later {
		states[0].Apply(e)
	}
	return states[0], err
}

// Entries returns up to limit entries that come after a number.
func (s *Store) Entries(id string, after int64, limit int) ([]protocol.Event, error) {
	return readJSON[protocol.Event](s, stmt(`SELECT body FROM entries WHERE account = $1 AND session = $2 AND seq > $3 ORDER BY seq LIMIT $4`,
		s.Account, id, after, limit))
}

// Unfinished lists the sessions whose last run has no end.
func (s *Store) Unfinished() ([]string, error) {
	return read(s, stmt(`SELECT id FROM sessions WHERE account = $1 AND member = $2 AND live`, s.Account, s.Member), column[string])
}

// Sessions lists the most recent sessions, but for subtasks and those that never
// ran: those that work in dir or were launched there, or all if dir is empty.
func (s *Store) Sessions(dir string, limit int) ([]protocol.State, error) {
	const listed = `FROM sessions WHERE account = $1 AND member = $2 AND parent = '' AND state NOT LIKE '%"status":""%' `
	const recent = ` ORDER BY updated DESC LIMIT $3`
	if dir == "" {
		return readJSON[protocol.State](s, stmt(`SELECT state `+listed+recent, s.Account, s.Member, limit))
	}
	// Each half has an index, which an OR could not use.
	return readJSON[protocol.State](s, stmt(`SELECT state FROM (
		SELECT * FROM (SELECT state, updated `+listed+`AND dir = $4`+recent+`) working UNION ALL
		SELECT * FROM (SELECT state, updated `+listed+`AND launched = $4 AND launched <> dir`+recent+`) moved) here`+recent, s.Account, s.Member, limit, dir))
}

// Find returns the whole ID that a prefix stands for. A subtask's must be whole.
func (s *Store) Find(prefix string) (string, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	ids, err := read(s, stmt(`SELECT id FROM sessions WHERE id >= $1 AND id < $2 AND account = $3 AND member = $4 AND (parent = '' OR id = $1) LIMIT 2`,
		prefix, prefix+"~", s.Account, s.Member), column[string])
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", errNoSession(prefix)
	case len(ids) > 1:
		return "", protocol.Usage(errors.New(i18n.English("several sessions start with %s; give more of the ID", prefix)))
	}
	return ids[0], nil
}

func errNoSession(id string) error {
	return protocol.Usage(errors.New(i18n.English("there is no session %s; `suna sessions` lists them", id)))
}
