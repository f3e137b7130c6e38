package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"suna/internal/dbfile"
)

// Delete removes a session with its subtasks. Only what they spent stays on record.
func (s *Store) Delete(id string) error {
	if id == "" {
		return errNoSession(id) // it is the parent of all
	}
	return s.db.delete(s, id)
}

// deleting returns the statements for a delete, given the start of the one for the sessions' own rows.
func (s *Store) deleting(id, change string) []statement {
	const where = ` IN (` + family + `) AND account = $1 AND member = $2`
	return []statement{
		stmt(`DELETE FROM attached WHERE session`+where, s.Account, s.Member, id),
		stmt(change+` WHERE id`+where, s.Account, s.Member, id),
	}
}

// delete takes the sessions' files with them, since another node may be attaching the same.
func (*Postgres) delete(s *Store, id string) error {
	return s.write(append([]statement{s.lockFiles(),
		stmt(`DELETE FROM attachments WHERE account = $1 AND member = $2 AND name IN (`+onlyIn+`)`, s.Account, s.Member, id),
	}, s.deleting(id, `DELETE FROM sessions`)...)...)
}

// delete takes the sessions from their owner, all at once. The rest takes as long as
// the search index is large, and so goes on in the background.
func (db *sqlite) delete(s *Store, id string) error {
	disown := func() error { return s.write(s.deleting(id, `UPDATE sessions SET member = '', live = false`)...) }
	err := disown()
	if errors.Is(err, dbfile.ErrFull) {
		db.MakeRoom()
		err = disown()
	}
	if err == nil {
		db.startPurge(s.Account)
	}
	return err
}

// Tidy finishes any delete that was cut short, and sets room aside for the next.
func (db *DB) Tidy() {
	file, ok := db.dialect.(*sqlite)
	if !ok {
		return
	}
	// If this fails, so will whatever a client asks for.
	if left, _ := read(db.For(Local), stmt(disowned+` LIMIT 1`, Local.Account), column[string]); len(left) > 0 {
		file.startPurge(Local.Account)
	} else {
		file.Reserve()
	}
}

const disowned = `SELECT id FROM sessions WHERE account = $1 AND member = ''`

func (db *sqlite) startPurge(account string) {
	db.purges.Go(func() {
		db.purging.Lock()
		defer db.purging.Unlock()
		if err := db.purge(account); err != nil {
			slog.Warn("cannot finish deleting a session; the next start will", "error", err)
		}
	})
}

// purge deletes the sessions that have no owner, leaving no trace of them in the
// files. Its steps need little room, and leave turns to other sessions.
func (db *sqlite) purge(account string) error {
	// One that loses its owner from here on is left to the next purge, which takes all the steps for it.
	ids, err := read((&DB{dialect: db}).For(Local), stmt(disowned, account), column[string])
	if len(ids) == 0 {
		return err
	}
	for _, step := range []func(size int) (more bool, err error){
		db.deleteSome(ids, `passages`, `session`),
		db.deleteSome(ids, `entries`, `session`),
		db.rewriteIndex(),
		db.deleteSome(ids, `sessions`, `id`), // last, since they are what tells Tidy
	} {
		if err := db.InSteps(step); err != nil {
			return err
		}
	}
	return db.Shrink()
}

func (db *sqlite) deleteSome(sessions []string, table, sessionColumn string) func(rows int) (bool, error) {
	query := fmt.Sprintf(`DELETE FROM %s WHERE rowid IN (SELECT rowid FROM %[1]s WHERE %s IN (SELECT value FROM json_each($1)) LIMIT $2)`, table, sessionColumn)
	list, _ := json.Marshal(sessions)
	return func(rows int) (bool, error) {
		result, err := db.Exec(query, string(list), rows)
		if err != nil {
			return false, err
		}
		deleted, err := result.RowsAffected()
		return deleted == int64(rows), err
	}
}

// rewriteIndex merges the search index, which until then only marks trigrams as
// gone. Its secure-delete option would take a hundred times as long for each passage.
func (db *sqlite) rewriteIndex() func(pages int) (bool, error) {
	sign := -1 // which starts a merge of everything; the other goes on with it
	return func(pages int) (bool, error) {
		tx, err := db.Begin()
		if err != nil {
			return false, err
		}
		defer tx.Rollback() //nolint:errcheck // does nothing after Commit
		var before, after int64
		err = tx.QueryRow(`SELECT total_changes()`).Scan(&before)
		if err == nil {
			_, err = tx.Exec(`INSERT INTO trigrams (trigrams, rank) VALUES ('merge', $1)`, sign*pages)
		}
		if err == nil {
			err = cmp.Or(tx.QueryRow(`SELECT total_changes()`).Scan(&after), tx.Commit())
		}
		if err == nil {
			sign = 1
		}
		return after-before >= 2, err // as FTS5 says to tell that there was work
	}
}

// Close gives a purge some time to end.
func (db *sqlite) Close() error {
	const patience = 5 * time.Second
	giveUp := time.AfterFunc(patience, func() { db.DB.Close() })
	db.purges.Wait()
	giveUp.Stop()
	return db.File.Close()
}
