package store

import (
	"time"

	"suna/internal/llm"
	"suna/internal/protocol"
)

func (s *Store) spending(session string, at time.Time, spend *protocol.Spend) statement {
	return stmt(`INSERT INTO spending (account, member, session, time, model, purpose, input, output, cached, cost)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		s.Account, s.Member, session, at.Unix(), spend.Model, spend.Purpose, spend.Usage.Input, spend.Usage.Output, spend.Usage.Cached, spend.Cost)
}

// UsageSince adds up the tokens spent from a time on.
func (s *Store) UsageSince(since time.Time) (llm.Usage, error) {
	totals, err := read(s, stmt(`SELECT coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(cached), 0)
		FROM spending WHERE account = $1 AND member = $2 AND time >= $3`, s.Account, s.Member, since.Unix()),
		func(u *llm.Usage) []any { return []any{&u.Input, &u.Output, &u.Cached} })
	if err != nil {
		return llm.Usage{}, err
	}
	return totals[0], nil
}
