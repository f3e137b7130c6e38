package store

import (
	"sync"

	"suna/internal/protocol"
)

// A trustCache saves reading a row for each skill with each message. Trust is in
// things on one machine, so no other daemon changes it.
type trustCache struct {
	mu     sync.Mutex
	hashes map[Owner]map[string]string // by subject
}

func trustSubject(e protocol.Extension) string { return string(appendSubject(nil, e)) }

func appendSubject(b []byte, e protocol.Extension) []byte {
	b = append(append(b, e.Kind...), '\n')
	b = append(append(b, e.Path...), '\n')
	return append(b, e.Name...)
}

// MarkTrusted sets Trusted on each extension that a person has trusted as it now is.
func (s *Store) MarkTrusted(extensions []protocol.Extension) error {
	if len(extensions) == 0 {
		return nil
	}
	cache := &s.db.trust
	cache.mu.Lock()
	defer cache.mu.Unlock()
	hashes, ok := cache.hashes[s.Owner]
	if !ok {
		rows, err := read(s, stmt(`SELECT subject, hash FROM trust WHERE account = $1 AND member = $2`, s.Account, s.Member),
			func(row *[2]string) []any { return []any{&row[0], &row[1]} })
		if err != nil {
			return err
		}
		hashes = make(map[string]string, len(rows))
		for _, row := range rows {
			hashes[row[0]] = row[1]
		}
		cache.hashes = map[Owner]map[string]string{s.Owner: hashes}
	}
	var subject []byte
	for i, e := range extensions {
		subject = appendSubject(subject[:0], e)
		hash, ok := hashes[string(subject)]
		extensions[i].Trusted = ok && hash == e.Hash
	}
	return nil
}

// SetTrust grants or revokes trust in extensions.
func (s *Store) SetTrust(extensions []protocol.Extension, trusted bool) error {
	var statements []statement
	for _, e := range extensions {
		statements = append(statements, stmt(`DELETE FROM trust WHERE account = $1 AND member = $2 AND subject = $3`, s.Account, s.Member, trustSubject(e)))
		if trusted {
			statements = append(statements, stmt(`INSERT INTO trust (account, member, subject, hash) VALUES ($1, $2, $3, $4)`, s.Account, s.Member, trustSubject(e), e.Hash))
		}
	}
	s.db.trust.mu.Lock()
	defer s.db.trust.mu.Unlock()
	s.db.trust.hashes = nil
	return s.write(statements...)
}
