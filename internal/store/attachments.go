package store

import "io/fs"

// Attach records that a session, which has come as far as an entry, uses a stored file.
func (s *Store) Attach(session string, seq int64, name string) error {
	return s.write(stmt(`INSERT INTO attached (account, member, session, name, seq) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		s.Account, s.Member, session, name, seq))
}

// Inherit gives a fork the files that its original used within the runs that were copied.
func (s *Store) Inherit(original, fork string) error {
	return s.write(stmt(`INSERT INTO attached (account, member, session, name, seq)
		SELECT account, member, $4, name, seq FROM attached WHERE account = $1 AND member = $2 AND session = $3
		AND seq < (SELECT seq FROM entries WHERE session = $4 AND body LIKE '{"type":"run_end"%' ORDER BY seq DESC LIMIT 1)`,
		s.Account, s.Member, original, fork))
}

// family is a query for the IDs of the session $3, which need not exist, and of its subtasks.
const family = `SELECT CAST($3 AS TEXT) UNION ALL SELECT id FROM sessions WHERE account = $1 AND member = $2 AND parent = $3`

const onlyIn = `SELECT DISTINCT name FROM attached a WHERE session IN (` + family + `) AND account = $1 AND member = $2
	AND NOT EXISTS (SELECT 1 FROM attached WHERE account = $1 AND member = $2 AND name = a.name AND session NOT IN (` + family + `))`

// OnlyIn returns the files that no session uses but one and its subtasks.
func (s *Store) OnlyIn(session string) ([]string, error) {
	return read(s, stmt(onlyIn, s.Account, s.Member, session), column[string])
}

// lockFiles orders a delete and a Put on any nodes. Either the delete sees the Attach
// that came before the Put, or the Put finds the file gone and stores it again.
func (s *Store) lockFiles() statement {
	return stmt(`SELECT pg_advisory_xact_lock(hashtext('suna files'), hashtext($1))`, s.Account+"/"+s.Member)
}

// Attachments are a member's files on a team server. They are an attachment.Storage.
type Attachments struct{ *Store }

// Put stores a file, whose name is made from its content.
func (a Attachments) Put(name string, data []byte) error {
	return a.write(a.lockFiles(), stmt(`INSERT INTO attachments (account, member, name, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, a.Account, a.Member, name, append([]byte{}, data...)))
}

// Get returns a file.
func (a Attachments) Get(name string) ([]byte, error) {
	found, err := read(a.Store, stmt(`SELECT data FROM attachments WHERE account = $1 AND member = $2 AND name = $3`, a.Account, a.Member, name), column[[]byte])
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return found[0], nil
}

// Remove leaves a file to the transaction that deletes its last session.
func (Attachments) Remove(string) error { return nil }

// Size returns how many files there are, and their bytes.
func (a Attachments) Size() (files int, bytes int64) {
	_ = each(a.Store, stmt(`SELECT count(*), coalesce(sum(length(data)), 0) FROM attachments WHERE account = $1 AND member = $2`, a.Account, a.Member),
		func(*struct{}) []any { return []any{&files, &bytes} }, func(struct{}) bool { return false })
	return files, bytes
}
