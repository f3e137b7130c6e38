package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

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
}

// A Token is the record of a secret with which a user connects.
type Token struct {
	ID      string    `json:"id"`
	Account string    `json:"account"`
	User    string    `json:"user"`
	Created time.Time `json:"created"`
	Revoked bool      `json:"revoked"`
}

// ErrBadToken is the error for a token that is unknown or revoked.
var ErrBadToken = errors.New("the token is unknown or revoked")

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

// CreateAccount adds an account with its first user.
func (pg *Postgres) CreateAccount(name, owner string) error {
	if err := errors.Join(checkName(name), checkName(owner)); err != nil {
		return err
	}
	return pg.change(stmt(`WITH made AS (INSERT INTO accounts (name, owner) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING name, owner)
		INSERT INTO users (account, name) SELECT name, owner FROM made`, name, owner), i18n.English("there already is an account %s", name))
}

func noAccount(name string) string {
	return i18n.English("there is no account %s; `suna admin account list` shows those there are", name)
}

func noUser(o Owner) string {
	return i18n.English("the account %s has no user %s", o.Account, o.Member)
}

// AccountNames lists the accounts.
func (pg *Postgres) AccountNames() ([]string, error) {
	return read(pg.For(operator), stmt(`SELECT name FROM accounts ORDER BY name`), column[string])
}

func accountFields(a *Account) []any {
	return []any{&a.Name, &a.Owner, &a.Budget.Cost, &a.Budget.Tokens}
}

// Account returns an account with what it has spent.
func (pg *Postgres) Account(name string) (Account, error) {
	account, err := one(pg, stmt(`SELECT name, owner, budget_cost, budget_tokens FROM accounts WHERE name = $1`, name), accountFields, mistake(noAccount(name)))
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
	account, err := one(pg, stmt(`SELECT a.name, owner, budget_cost, budget_tokens FROM accounts a JOIN users u ON u.account = a.name
		WHERE a.name = $1 AND u.name = $2 AND NOT removed`, o.Account, o.Member), accountFields, mistake(noUser(o)))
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
	return read(pg.For(operator), stmt(`SELECT name, removed FROM users WHERE account = $1 ORDER BY name`, account),
		func(u *User) []any { return []any{&u.Name, &u.Removed} })
}

// CreateToken returns a new secret for a user. Only its hash is kept, which for
// 130 random bits need not be a slow one.
func (pg *Postgres) CreateToken(o Owner) (id, secret string, err error) {
	secret = "suna_" + rand.Text()
	hash := sha256.Sum256([]byte(secret))
	id = hex.EncodeToString(hash[:6])
	return id, secret, pg.change(stmt(`INSERT INTO tokens (id, hash, account, member, created)
		SELECT $1, $2, account, name, $3 FROM users WHERE account = $4 AND name = $5 AND NOT removed FOR SHARE`,
		id, hash[:], time.Now().UnixMicro(), o.Account, o.Member), noUser(o))
}

const tokenColumns = `id, account, member, created, revoked`

func tokenFields(t *Token) []any {
	return []any{&t.ID, &t.Account, &t.User, (*micros)(&t.Created), &t.Revoked}
}

// Authenticate returns the record of a secret that is good.
func (pg *Postgres) Authenticate(secret string) (Token, error) {
	hash := sha256.Sum256([]byte(secret))
	return one(pg, stmt(`SELECT `+tokenColumns+` FROM tokens WHERE hash = $1 AND NOT revoked`, hash[:]), tokenFields, ErrBadToken)
}

// Tokens lists the tokens of an account, or with "" of all.
func (pg *Postgres) Tokens(account string) ([]Token, error) {
	return read(pg.For(operator), stmt(`SELECT `+tokenColumns+` FROM tokens WHERE $1 IN (account, '') ORDER BY created`, account), tokenFields)
}

// RevokeToken makes a token useless for good.
func (pg *Postgres) RevokeToken(id string) error {
	return pg.change(stmt(`UPDATE tokens SET revoked = true WHERE id = $1`, id), i18n.English("there is no token %s; `suna admin token list` shows their IDs", id))
}

// Revoked returns those of some tokens that are no longer good.
func (pg *Postgres) Revoked(ids []string) ([]string, error) {
	return read(pg.For(operator), stmt(`SELECT id FROM tokens WHERE id = ANY ($1) AND revoked`, ids), column[string])
}
