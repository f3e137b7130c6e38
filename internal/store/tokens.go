package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"suna/internal/i18n"
)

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
