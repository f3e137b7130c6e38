package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// salvage copies every row that can be read of a damaged database, and cuts each
// session's log at its first gap. The search index is made again on first use.
func salvage(damaged, fresh *sql.DB) error {
	tx, err := fresh.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	if _, err := tx.Exec("PRAGMA defer_foreign_keys = 1"); err != nil {
		return err
	}
	tables, err := texts(tx, `SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'
		AND name NOT LIKE 'sqlite%' AND name NOT IN ('goose_db_version', 'passages', 'words')`)
	for _, table := range tables {
		err = cmp.Or(err, copyTable(damaged, tx, table))
	}
	ids, idsErr := texts(tx, `SELECT id FROM sessions UNION SELECT DISTINCT session FROM entries`)
	for _, id := range ids {
		err = cmp.Or(err, mend(tx, id))
	}
	_, triggersErr := tx.Exec(`DELETE FROM triggers WHERE NOT json_valid(body)`)
	if err := cmp.Or(err, idsErr, triggersErr); err != nil {
		return err
	}
	return tx.Commit()
}

func texts(tx *sql.Tx, query string, args ...any) (all []string, _ error) {
	found, err := tx.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	for found.Next() && err == nil {
		var text string
		err = found.Scan(&text)
		all = append(all, text)
	}
	return all, errors.Join(err, found.Err())
}

// copyTable reads on past each damaged place, in ever longer strides.
func copyTable(damaged *sql.DB, tx *sql.Tx, table string) error {
	for after, stride := int64(0), int64(1); stride < 1<<32; after, stride = after+stride, stride*2 {
		last, whole, err := copyRows(damaged, tx, table, after)
		if whole || err != nil {
			return err
		}
		if last > after {
			after, stride = last, 1
		}
	}
	return nil
}

// copyRows fails only if it cannot write. It reports whether it read to the end.
func copyRows(damaged *sql.DB, tx *sql.Tx, table string, after int64) (last int64, whole bool, _ error) {
	found, err := damaged.Query("SELECT rowid, * FROM "+table+" WHERE rowid > ? ORDER BY rowid", after)
	if err != nil {
		return after, false, nil
	}
	defer found.Close()
	columns, _ := found.Columns()
	insert, err := tx.Prepare(fmt.Sprintf(`INSERT OR IGNORE INTO %s ("%s") VALUES (?%s)`, table, strings.Join(columns, `", "`), strings.Repeat(", ?", len(columns)-1)))
	if err != nil {
		return after, true, nil // the table's own definition is garbled
	}
	defer insert.Close()
	values, fields := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		fields[i] = &values[i]
	}
	for last = after; found.Next() && found.Scan(fields...) == nil; {
		if id, _ := values[0].(int64); id > last {
			last = id
		}
		if _, err := insert.Exec(values...); err != nil {
			return last, false, err
		}
	}
	return last, found.Err() == nil, nil
}

// mend makes a session's row agree with what is left of its log.
func mend(tx *sql.Tx, id string) error {
	state := protocol.State{ID: id}
	var seq int64
	_ = tx.QueryRow(`SELECT launched, parent, seq FROM sessions WHERE id = $1`, id).Scan(&state.Launched, &state.Parent, &seq) // the row may be lost
	bodies, err := texts(tx, `SELECT body FROM entries WHERE session = $1 ORDER BY seq`, id)
	if err != nil {
		return err
	}
	for _, body := range bodies {
		var e protocol.Event
		if json.Unmarshal([]byte(body), &e) != nil || e.Seq != state.Seq+1 {
			break
		}
		state.Apply(e)
	}
	statements := []statement{stmt(`DELETE FROM entries WHERE session = $1 AND seq > $2`, id, state.Seq)}
	if state.Seq > 0 && state.Seq < max(seq, int64(len(bodies))) {
		lost := protocol.Event{Type: protocol.Notice, Seq: state.Seq + 1, Time: state.Updated, Text: i18n.English("What followed here was lost when the database was damaged.")}
		state.Apply(lost)
		body, _ := json.Marshal(lost)
		statements = append(statements, stmt(`INSERT INTO entries (session, seq, account, body) VALUES ($1, $2, $3, $4)`, id, lost.Seq, Local.Account, string(body)))
	}
	state.Launched = cmp.Or(state.Launched, state.Settings.Dir)
	body, err := json.Marshal(state)
	statements = append(statements, stmt(`INSERT INTO sessions (id, account, member, parent, launched, dir, updated, live, state, seq)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (id) DO UPDATE SET live = excluded.live, state = excluded.state, seq = excluded.seq, indexed = 0`,
		id, Local.Account, Local.Member, state.Parent, state.Launched, state.Settings.Dir, state.Updated.UnixMicro(), state.Status.Live(), string(body), state.Seq),
		stmt(`DELETE FROM sessions WHERE id = $1 AND seq = 0`, id))
	for _, st := range statements {
		if err == nil {
			_, err = tx.Exec(st.query, st.args...)
		}
	}
	return err
}
