package store

import "io/fs"

// Attachments are a member's files on a team server. They are an attachment.Store.
type Attachments struct{ *Store }

// Put stores a file, whose name is made from its content.
func (a Attachments) Put(name string, data []byte) error {
	return a.write(stmt(`INSERT INTO attachments (account, member, name, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, a.Account, a.Member, name, append([]byte{}, data...)))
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

// Size returns how many files there are, and their bytes.
func (a Attachments) Size() (files int, bytes int64) {
	_ = each(a.Store, stmt(`SELECT count(*), coalesce(sum(length(data)), 0) FROM attachments WHERE account = $1 AND member = $2`, a.Account, a.Member),
		func(*struct{}) []any { return []any{&files, &bytes} }, func(struct{}) bool { return false })
	return files, bytes
}
