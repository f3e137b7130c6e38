package undo

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"suna/internal/i18n"
)

// A Request says which turns of a session to take back, or to bring back.
type Request struct {
	// Redo reverses the latest undo.
	Redo bool `json:"redo,omitempty"`
	// From is the earliest turn to undo. With 0, only the latest that wrote is.
	From   int64 `json:"from,omitempty"`
	DryRun bool  `json:"dry_run,omitempty"`
	// Expect, if set, is the Turns of a preview. Nothing is done if they differ now.
	Expect []int64 `json:"expect,omitempty"`
}

// An Outcome is what was done, or with DryRun what would be.
type Outcome struct {
	Turns []int64 `json:"turns"` // none: there was nothing to do
	Files []File  `json:"files"`
	Left  []Left  `json:"left"`
	Coverage
	// Expired says that some of the turns were dropped to keep the store small.
	Expired bool `json:"expired,omitempty"`
}

// Nothing is the outcome when there is nothing to do.
func Nothing() Outcome { return Outcome{Turns: []int64{}, Files: []File{}, Left: []Left{}} }

// A File is a path that is put back. That of a folder ends with a slash.
type File struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
}

// An Action is what is done to a path.
type Action string

// The actions.
const (
	Restore  Action = "restore"
	Recreate Action = "recreate"
	Delete   Action = "delete"
)

// Left is a path that is left alone.
type Left struct {
	Path   string `json:"path"`
	Reason string `json:"reason"` // made by i18n.English
	// Failed marks one that should have been put back. Trying again may help.
	Failed bool `json:"failed,omitempty"`
}

// Failed reports whether anything that should have been put back was not.
func (o Outcome) Failed() bool {
	return slices.ContainsFunc(o.Left, func(l Left) bool { return l.Failed })
}

// ErrStale is the error when Request.Expect no longer holds.
var ErrStale = errors.New(i18n.English("the history has changed since the preview; look at it again"))

// recorded is a turn as stored.
type recorded struct {
	id, number int64
	root       string
	coverage   Coverage
	expired    bool
	changes    []change
}

// turns returns the turns that meet a condition, in the order given with it.
func (s *Store) turns(session, condition string, args ...any) (all []recorded, err error) {
	if !s.exists() {
		return nil, nil
	}
	if err := s.settleAll(); err != nil {
		return nil, err
	}
	err = s.transact(func(tx *transaction) {
		var r recorded
		var coverage []byte
		tx.each([]any{&r.id, &r.number, &r.root, &coverage, &r.expired}, func() {
			r.coverage = Coverage{}
			_ = json.Unmarshal(coverage, &r.coverage)
			all = append(all, r)
		}, "SELECT id, number, root, coverage, expired FROM turns WHERE session = ?1 AND "+wrote+" AND "+condition, append([]any{session}, args...)...)
		for i := range all {
			all[i].changes = readChanges(tx, all[i].id)
		}
	})
	return all, err
}

// wrote leaves out a turn that had changed nothing when the process died.
// The authors are own, mixed and uncovered.
const wrote = `(expired OR coverage ->> 'partial' OR EXISTS (SELECT 1 FROM changes WHERE turn = turns.id AND author IN (0, 1, 3)))`

const latestDone = "NOT undone ORDER BY moved DESC, number DESC LIMIT 1"

// Restore undoes or redoes turns. No turn of the session may be going on.
func (s *Store) Restore(session string, r Request) (Outcome, error) {
	var turns []recorded
	var err error
	switch {
	case r.Redo:
		turns, err = s.turns(session, "undone AND moved = (SELECT max(moved) FROM turns WHERE session = ?1 AND undone) ORDER BY number")
	case r.From == 0:
		turns, err = s.turns(session, latestDone)
	default:
		turns, err = s.turns(session, "NOT undone AND number >= ?2 ORDER BY moved DESC, number DESC", r.From)
	}
	out := Nothing()
	byRoot := map[string][]recorded{}
	for _, t := range turns {
		byRoot[t.root] = append(byRoot[t.root], t)
		out.Turns = append(out.Turns, t.number)
		out.Expired, out.Partial = out.Expired || t.expired, out.Partial || t.coverage.Partial
		if len(out.Ignored) == 0 {
			out.Ignored = t.coverage.Ignored
		}
	}
	slices.Sort(out.Turns)
	if err == nil && r.Expect != nil && !slices.Equal(r.Expect, out.Turns) {
		err = ErrStale
	}
	if err != nil {
		return out, err
	}
	now := time.Now().UnixNano()
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		// Paths are relative unless the session has moved between folders.
		prefix := ""
		if len(byRoot) > 1 {
			prefix = filepath.ToSlash(root) + "/"
		}
		if err := s.restoreIn(root, byRoot[root], r, now, func(st *step) { out.add(prefix, st) }); err != nil {
			return out, err
		}
	}
	return out, nil
}

func (s *Store) restoreIn(root string, turns []recorded, r Request, now int64, report func(*step)) error {
	p := s.acquire(root)
	defer p.release()
	p.mu.Lock()
	defer p.mu.Unlock()
	d, err := openDisk(root)
	if err != nil {
		return errors.New(i18n.English("cannot reach the folder that the turn changed: %s", err))
	}
	defer d.Close()
	plan := newPlan(s, d, turns, r.Redo)
	defer plan.at.close()
	if !r.DryRun {
		plan.apply()
	}
	failed := false
	for _, st := range plan.steps {
		report(st)
		failed = failed || st.failed
	}
	if r.DryRun {
		return nil
	}
	return s.transact(func(tx *transaction) {
		for _, st := range plan.steps {
			for _, turn := range st.turns {
				tx.exec("UPDATE changes SET undone = ? WHERE turn = ? AND path = ?", !r.Redo, turn, st.path)
			}
		}
		for _, t := range turns {
			// After a failure the turn stays where it is, to be tried again.
			if !failed {
				tx.exec("UPDATE turns SET undone = ?, moved = ? WHERE id = ?", !r.Redo, now, t.id)
			}
		}
	})
}

func (o *Outcome) add(prefix string, st *step) {
	shown := st.path
	if !filepath.IsAbs(shown) {
		shown = prefix + shown
	}
	if st.to.kind == folder || st.to.kind == absent && st.now.kind == folder {
		shown = strings.TrimSuffix(shown, "/") + "/"
	}
	switch {
	case !st.changes():
	case st.to.kind == absent:
		o.Files = append(o.Files, File{shown, Delete})
	case st.now.kind == absent:
		o.Files = append(o.Files, File{shown, Recreate})
	default:
		o.Files = append(o.Files, File{shown, Restore})
	}
	if st.reason != "" {
		o.Left = append(o.Left, Left{shown, st.reason, st.failed})
	}
}
