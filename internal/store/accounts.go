package store

import (
	"errors"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
)

// An Account is a tenant of a team server.
type Account struct {
	Name   string `json:"name"`
	Owner  string `json:"owner"`
	Budget Budget `json:"budget"`
	Spent  Amount `json:"spent"` // this month
	First  bool   `json:"-"`     // no account was created before it
}

// A Budget limits what an account spends in a calendar month. Nil is no limit.
type Budget struct {
	Cost   *float64 `json:"cost"` // US dollars
	Tokens *int64   `json:"tokens"`
}

// An Amount is what was spent.
type Amount struct {
	Cost   float64 `json:"cost"`
	Tokens int64   `json:"tokens"`
}

// A User is a member of an account.
type User struct {
	Name    string `json:"name"`
	Removed bool   `json:"removed"`
	Erased  bool   `json:"erased"`
}

func mistake(message string) error { return protocol.Usage(errors.New(message)) }

// Names end up in logins, container names and paths.
func checkName(name string) error {
	if !llm.IsWord(name, 32) || name[0] == '-' {
		return mistake(i18n.English("%q is no good as a name: use up to 32 letters, digits, - and _", name))
	}
	return nil
}

// one runs a statement on the server's own tables, and fails with missing unless it yields a row.
func one[T any](pg *Postgres, st statement, fields func(*T) []any, missing error) (row T, err error) {
	all, err := read(pg.For(operator), st, fields)
	if err != nil {
		return row, err
	} else if len(all) == 0 {
		return row, missing
	}
	return all[0], nil
}

func (pg *Postgres) change(st statement, missing string) error {
	st.query += " RETURNING true"
	_, err := one(pg, st, column[bool], mistake(missing))
	return err
}

// CreateAccount adds an account with its first user. A removed account's name
// stays taken, so that nothing that it left on a sandbox's machine passes to another.
func (pg *Postgres) CreateAccount(name, owner string) error {
	if err := errors.Join(checkName(name), checkName(owner)); err != nil {
		return err
	} else if name == Local.Account {
		// It would be given, and its removal would delete, the operator's personal sandboxes.
		return mistake(i18n.English("the name %s is kept for personal machines; choose another", name))
	}
	return pg.change(stmt(`WITH made AS (INSERT INTO accounts (name, owner, first) VALUES ($1, $2, NOT EXISTS (SELECT FROM accounts))
			ON CONFLICT (name) DO NOTHING RETURNING name, owner)
		INSERT INTO users (account, name) SELECT name, owner FROM made`, name, owner), i18n.English("there already is or was an account %s", name))
}

func noAccount(name string) string {
	return i18n.English("there is no account %s; `suna admin account list` shows those there are", name)
}

func noUser(o Owner) string {
	return i18n.English("the account %s has no user %s", o.Account, o.Member)
}

// AccountNames lists the accounts.
func (pg *Postgres) AccountNames() ([]string, error) {
	return read(pg.For(operator), stmt(`SELECT name FROM accounts WHERE NOT removed ORDER BY name`), column[string])
}

func accountFields(a *Account) []any {
	return []any{&a.Name, &a.Owner, &a.Budget.Cost, &a.Budget.Tokens, &a.First}
}

// Account returns an account with what it has spent.
func (pg *Postgres) Account(name string) (Account, error) {
	account, err := one(pg, stmt(`SELECT name, owner, budget_cost, budget_tokens, first FROM accounts WHERE name = $1 AND NOT removed`, name), accountFields, mistake(noAccount(name)))
	if err == nil {
		account.Spent, err = pg.spent(name)
	}
	return account, err
}

func (pg *Postgres) spent(account string) (sum Amount, err error) {
	err = each(pg.For(Owner{Account: account}), stmt(`SELECT cost, tokens FROM months WHERE account = $1 AND month = this_month()`, account),
		func(a *Amount) []any { return []any{&a.Cost, &a.Tokens} },
		func(a Amount) bool {
			sum = Amount{sum.Cost + a.Cost, sum.Tokens + a.Tokens}
			return true
		})
	return sum, err
}

// Allowance returns the account of a user who has not been removed. What it has
// spent is looked up only if it has a budget.
func (pg *Postgres) Allowance(o Owner) (Account, error) {
	account, err := one(pg, stmt(`SELECT a.name, owner, budget_cost, budget_tokens, first FROM accounts a JOIN users u ON u.account = a.name
		WHERE a.name = $1 AND u.name = $2 AND NOT u.removed`, o.Account, o.Member), accountFields, mistake(noUser(o)))
	if err == nil && account.Budget != (Budget{}) {
		account.Spent, err = pg.spent(o.Account)
	}
	return account, err
}

// SetBudget replaces an account's budget.
func (pg *Postgres) SetBudget(account string, b Budget) error {
	return pg.change(stmt(`UPDATE accounts SET budget_cost = $2, budget_tokens = $3 WHERE name = $1`, account, b.Cost, b.Tokens), noAccount(account))
}

// AddUser adds a user. A removed user's name stays taken, as its sessions do.
func (pg *Postgres) AddUser(o Owner) error {
	if _, err := pg.Account(o.Account); err != nil {
		return err
	}
	if err := checkName(o.Member); err != nil {
		return err
	}
	return pg.change(stmt(`INSERT INTO users (account, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`, o.Account, o.Member),
		i18n.English("the account %s already has or had a user %s", o.Account, o.Member))
}

// RemoveUser locks a user out, and keeps what the user stored.
func (pg *Postgres) RemoveUser(o Owner) error {
	return pg.change(stmt(`WITH revoked AS (UPDATE tokens SET revoked = true WHERE account = $1 AND member = $2)
		UPDATE users SET removed = true WHERE account = $1 AND name = $2`, o.Account, o.Member), noUser(o))
}

// Users lists an account's users.
func (pg *Postgres) Users(account string) ([]User, error) {
	if _, err := pg.Account(account); err != nil {
		return nil, err
	}
	return read(pg.For(operator), stmt(`SELECT name, removed, erased FROM users WHERE account = $1 ORDER BY name`, account),
		func(u *User) []any { return []any{&u.Name, &u.Removed, &u.Erased} })
}
