package store

import (
	"fmt"
	"log/slog"
)

// A Preference is one of a member's own settings on a team server, where there
// is no file for them. An empty Value stands for none.
type Preference struct {
	Kind, Name, Value string
	Secret            bool // its Value is stored sealed
}

func (s *Store) placeOf(p Preference) string {
	return fmt.Sprintf("%q", []string{s.Account, s.Member, p.Kind, p.Name})
}

func (s *Store) storedPreferences() ([]Preference, error) {
	return read(s, stmt(`SELECT kind, name, value, sealed FROM preferences WHERE account = $1 AND member = $2 ORDER BY kind, name`, s.Account, s.Member),
		func(p *Preference) []any { return []any{&p.Kind, &p.Name, &p.Value, &p.Secret} })
}

// Preferences returns the member's settings. A secret that no key opens is left
// out rather than have every call fail, and so can be given again.
func (s *Store) Preferences() (all []Preference, err error) {
	stored, err := s.storedPreferences()
	for _, p := range stored {
		if p.Secret {
			var ok bool
			if p.Value, ok = s.db.keys.open(p.Value, s.placeOf(p)); !ok {
				slog.Warn("no key opens a member's secret", "account", s.Account, "member", s.Member)
				continue
			}
		}
		all = append(all, p)
	}
	return all, err
}

// Prefer saves or removes settings.
func (s *Store) Prefer(preferences ...Preference) (err error) {
	var statements []statement
	for _, p := range preferences {
		if p.Value == "" {
			statements = append(statements, stmt(`DELETE FROM preferences WHERE account = $1 AND member = $2 AND kind = $3 AND name = $4`, s.Account, s.Member, p.Kind, p.Name))
			continue
		}
		if p.Secret {
			if p.Value, err = s.db.keys.seal(p.Value, s.placeOf(p)); err != nil {
				return err
			}
		}
		statements = append(statements, stmt(`INSERT INTO preferences (account, member, kind, name, value, sealed) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (account, member, kind, name) DO UPDATE SET value = excluded.value, sealed = excluded.sealed`, s.Account, s.Member, p.Kind, p.Name, p.Value, p.Secret))
	}
	return s.write(statements...)
}
