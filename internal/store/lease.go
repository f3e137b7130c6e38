package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
)

// The SQLSTATEs that the functions fence and admit raise.
const (
	leaseLost   = "SU001"
	tooManyRuns = "SU002"
)

// HeldError says which other node has the lease on a session.
type HeldError struct{ Node int64 }

func (e HeldError) Error() string { return fmt.Sprint("the session is held by node ", e.Node) }

// A RunJob exists from a run's first entry until its last, and sees to it that
// some node carries the run out.
type RunJob struct {
	Owner
	Session string
}

// Kind implements river.JobArgs.
func (RunJob) Kind() string { return "run" }

// A Leased is an owner's store as one node writes to it: only under a lease.
type Leased struct {
	*Store
	Node *Node
	// MaxRuns returns how many runs the account may have at once.
	MaxRuns func() int
}

// Leased returns an owner's view.
func (n *Node) Leased(owner Owner, maxRuns func() int) *Leased {
	return &Leased{n.For(owner), n, maxRuns}
}

// Claim takes the lease on one of the owner's sessions, unless a live node has
// it. A subtask stays with the node that has its parent.
func (l *Leased) Claim(id string) error {
	parents, err := read(l.Store, stmt(`SELECT parent FROM sessions WHERE account = $1 AND member = $2 AND id = $3`, l.Account, l.Member, id), column[string])
	if err != nil {
		return err
	} else if len(parents) == 0 {
		return errNoSession(id)
	}
	held := stmt(`SELECT node FROM leases WHERE session IN ($1, $2) AND alive(node) ORDER BY session = $1 DESC LIMIT 1`, id, parents[0])
	holder, err := one(l.Node.Postgres, held, column[int64], nil)
	if err == nil && (holder == 0 || holder == l.Node.ID) {
		holder, err = one(l.Node.Postgres, stmt(`INSERT INTO leases VALUES ($1, $2) ON CONFLICT (session)
			DO UPDATE SET node = CASE WHEN alive(leases.node) THEN leases.node ELSE $2 END RETURNING node`, id, l.Node.ID), column[int64], session.ErrMoved)
	}
	if err == nil && holder != l.Node.ID {
		return HeldError{holder}
	}
	return err
}

// Free gives a lease up. If that fails, calls just keep coming to this node.
func (l *Leased) Free(id string) {
	if err := l.Node.write(operator, []statement{stmt(`DELETE FROM leases WHERE session = $1 AND node = $2`, id, l.Node.ID)}); err != nil {
		slog.Warn("cannot give up a lease", "session", id, "error", err)
	}
}

// Append commits entries if this node still has the lease, which a session's
// first entries take. A run's start and its job are committed together, if the
// account may have one more run.
func (l *Leased) Append(state protocol.State, entries []protocol.Event) error {
	statements, err := l.appending(state, entries)
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	if entries[0].Seq == 1 {
		batch.Queue(`INSERT INTO leases VALUES ($1, $2)`, state.ID, l.Node.ID)
	}
	batch.Queue(`SELECT fence($1, $2)`, state.ID, l.Node.ID)
	l.Node.queue(batch, l.Owner, statements...)
	if state.Parent != "" || !state.Status.Live() || !slices.ContainsFunc(entries, startsRun) {
		err = l.Node.Pool.SendBatch(context.Background(), batch).Close()
	} else {
		most := l.MaxRuns()
		batch.Queue(`SELECT admit($1, $2, $3)`, state.ID, l.Account, most)
		if err = l.Node.commitWith(RunJob{l.Owner, state.ID}, batch); raised(err, tooManyRuns) {
			return mistake(i18n.English("the account %s may have %d runs at once; wait for one to end, or ask the operator to raise server.max_runs", l.Account, most))
		}
	}
	if raised(err, leaseLost) {
		return session.ErrMoved
	}
	return err
}

func raised(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}

// Running reports whether a session's last run has no end.
func (s *Store) Running(id string) (bool, error) {
	found, err := read(s, stmt(`SELECT live FROM sessions WHERE account = $1 AND member = $2 AND id = $3`, s.Account, s.Member, id), column[bool])
	return len(found) > 0 && found[0], err
}

const liveSessions = `FROM sessions WHERE account = $1 AND member = $2 AND live AND parent = ''`

// Live returns the stored state of each session that has a run, subtasks aside, the most recent first.
func (s *Store) Live() ([]protocol.State, error) {
	return readJSON[protocol.State](s, stmt(`SELECT state `+liveSessions+` ORDER BY updated DESC`, s.Account, s.Member))
}

// CountLive counts those sessions.
func (s *Store) CountLive() (n int, err error) {
	err = each(s, stmt(`SELECT count(*) `+liveSessions, s.Account, s.Member), func(*int) []any { return []any{&n} }, func(int) bool { return false })
	return n, err
}
