package store

import "suna/internal/protocol"

func trustSubject(e protocol.Extension) string { return e.Kind + "\n" + e.Path + "\n" + e.Name }

// MarkTrusted sets Trusted on each extension that a person has trusted as it now is.
func (s *Store) MarkTrusted(extensions []protocol.Extension) error {
	if len(extensions) == 0 {
		return nil
	}
	rows, err := read(s, stmt(`SELECT subject, hash FROM trust WHERE account = $1 AND member = $2`, s.Account, s.Member),
		func(row *[2]string) []any { return []any{&row[0], &row[1]} })
	trusted := make(map[[2]string]bool, len(rows))
	for _, row := range rows {
		trusted[row] = true
	}
	for i, e := range extensions {
		extensions[i].Trusted = trusted[[2]string{trustSubject(e), e.Hash}]
	}
	return err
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
	return s.write(statements...)
}
