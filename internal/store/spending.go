package store

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"suna/internal/llm"
	"suna/internal/protocol"
)

func (s *Store) spending(session string, at time.Time, spend *protocol.Spend) statement {
	return stmt(`INSERT INTO spending (account, member, session, time, model, purpose, input, output, cached, cost)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		s.Account, s.Member, session, at.Unix(), spend.Model, spend.Purpose, spend.Usage.Input, spend.Usage.Output, spend.Usage.Cached, spend.Cost)
}

// Spend records the use of a model outside any session.
func (s *Store) Spend(spend protocol.Spend) error { return s.write(s.spending("", time.Now(), &spend)) }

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

// sessionsListed bounds the sessions in a report on spending.
const sessionsListed = 10

// SpendingSince reports what was spent from a time on, by the days of its zone.
func (s *Store) SpendingSince(since time.Time) (protocol.Spending, error) {
	report := protocol.Spending{Days: []protocol.Tally{}, Models: []protocol.Tally{}}
	for day := since; day.Before(time.Now()); day = day.AddDate(0, 0, 1) {
		report.Days = append(report.Days, protocol.Tally{Name: day.Format(time.DateOnly)})
	}
	var quarter int64 // every zone's days begin on a quarter of an hour
	err := each(s, stmt(`SELECT time / 900 * 900, model, `+tallied+` GROUP BY 1, 2`, s.Account, s.Member, since.Unix()),
		func(t *protocol.Tally) []any { return append([]any{&quarter}, tallyFields(t)...) },
		func(t protocol.Tally) bool {
			day := time.Unix(quarter, 0).In(since.Location()).Format(time.DateOnly)
			if i, ok := slices.BinarySearchFunc(report.Days, day, byName); ok {
				add(&report.Days[i], t)
			}
			i, ok := slices.BinarySearchFunc(report.Models, t.Name, byName)
			if !ok {
				report.Models = slices.Insert(report.Models, i, protocol.Tally{Name: t.Name})
			}
			add(&report.Models[i], t)
			add(&report.Total, t)
			return true
		})
	if err != nil {
		return report, err
	}
	slices.SortStableFunc(report.Models, func(a, b protocol.Tally) int { return cmp.Or(cmp.Compare(b.Cost, a.Cost), b.Input-a.Input) })
	report.Sessions, err = read(s, stmt(`SELECT session, `+tallied+` AND session <> '' GROUP BY 1 ORDER BY 6 DESC, 2 DESC LIMIT $4`,
		s.Account, s.Member, since.Unix(), sessionsListed), tallyFields)
	for i, session := range report.Sessions {
		state, _ := s.State(session.Name) // it may have been deleted
		report.Sessions[i].Title = state.Title
	}
	return report, err
}

// tallied follows the name in a query for tallyFields.
const tallied = `sum(input), sum(output), sum(cached), count(*), coalesce(sum(cost), 0), count(*) - count(cost)
	FROM spending WHERE account = $1 AND member = $2 AND time >= $3`

func tallyFields(t *protocol.Tally) []any {
	return []any{&t.Name, &t.Input, &t.Output, &t.Cached, &t.Requests, &t.Cost, &t.Unpriced}
}

func byName(t protocol.Tally, name string) int { return strings.Compare(t.Name, name) }

func add(sum *protocol.Tally, t protocol.Tally) {
	sum.Usage, sum.Cost = sum.Plus(t.Usage), sum.Cost+t.Cost
	sum.Requests, sum.Unpriced = sum.Requests+t.Requests, sum.Unpriced+t.Unpriced
}
