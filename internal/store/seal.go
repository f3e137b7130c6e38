package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
	"unicode"

	"suna/internal/i18n"
)

// KeyVar holds the operator's keys, with commas between them. The first seals,
// and each opens.
const KeyVar = "SUNA_SECRET_KEY"

// shortestKey keeps out passwords, which could be guessed from a copy of the database.
const shortestKey = 32

// A keyring seals members' secrets, so that the database alone does not give them away.
type keyring []cipher.AEAD

func newKeyring(keys string) (ring keyring, _ error) {
	for text := range strings.FieldsFuncSeq(keys, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if len(text) < shortestKey {
			return nil, mistake(i18n.English("a key in %s must have at least %d random characters; `openssl rand -hex 32` makes one", KeyVar, shortestKey))
		}
		key, err := hkdf.Key(sha256.New, []byte(text), nil, "suna secrets", 32)
		if err != nil {
			return nil, err
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		ring = append(ring, aead)
	}
	return ring, nil
}

// seal returns a text in a form that opens only for the same place, so that a
// secret is of no use to a member whose row it is copied to.
func (ring keyring) seal(text, place string) (string, error) {
	if len(ring) == 0 {
		return "", errors.New(i18n.English("the server keeps no secrets until its operator sets %s", KeyVar))
	}
	return base64.StdEncoding.EncodeToString(ring[0].Seal(nil, nil, []byte(text), []byte(place))), nil
}

func (ring keyring) open(sealed, place string) (string, bool) {
	data, _ := base64.StdEncoding.DecodeString(sealed) // what is garbled does not open
	for _, key := range ring {
		if text, err := key.Open(nil, nil, data, []byte(place)); err == nil {
			return string(text), true
		}
	}
	return "", false
}

// UseKeys has secrets sealed with the keys from KeyVar. It fails unless they are
// those of the other nodes. Given several, it seals everything anew with the first.
func (pg *Postgres) UseKeys(keys string) (err error) {
	const place = "key check"
	if pg.keys, err = newKeyring(keys); err != nil {
		return err
	}
	sample, noKey := pg.keys.seal("", place)
	if noKey == nil {
		if err := pg.For(operator).write(stmt(`INSERT INTO key_check (sealed) VALUES ($1) ON CONFLICT DO NOTHING`, sample)); err != nil {
			return err
		}
	}
	stored, err := one(pg, stmt(`SELECT sealed FROM key_check`), column[string], nil)
	if err != nil || stored == "" {
		return err
	}
	if _, ok := pg.keys.open(stored, place); !ok {
		return mistake(i18n.English("%s lacks the key that this database's secrets are sealed with. If that is lost, `suna admin key reset` deletes them", KeyVar))
	}
	if len(pg.keys) == 1 {
		return nil
	}
	if err := pg.forEveryUser((*Store).reseal); err != nil {
		return err
	}
	return pg.For(operator).write(stmt(`UPDATE key_check SET sealed = $1`, sample))
}

// ResetKey deletes every sealed secret, after which any key will do.
func (pg *Postgres) ResetKey() error {
	if err := pg.forEveryUser(func(s *Store) error {
		return s.write(stmt(`DELETE FROM preferences WHERE account = $1 AND member = $2 AND sealed`, s.Account, s.Member))
	}); err != nil {
		return err
	}
	return pg.For(operator).write(stmt(`DELETE FROM key_check`))
}

// forEveryUser is how the operator gets past row-level security: by being each in turn.
func (pg *Postgres) forEveryUser(do func(*Store) error) error {
	owners, err := read(pg.For(operator), stmt(`SELECT account, name FROM users`), ownerFields)
	for i := 0; i < len(owners) && err == nil; i++ {
		err = do(pg.For(owners[i]))
	}
	return err
}

func (s *Store) reseal() error {
	stored, err := s.storedPreferences()
	for _, p := range stored {
		text, ok := s.db.keys.open(p.Value, s.placeOf(p))
		if !p.Secret || !ok || err != nil {
			continue
		}
		var sealed string
		if sealed, err = s.db.keys.seal(text, s.placeOf(p)); err == nil {
			// Its member may have changed it meanwhile.
			err = s.write(stmt(`UPDATE preferences SET value = $4 WHERE account = $1 AND member = $2 AND value = $3`, s.Account, s.Member, p.Value, sealed))
		}
	}
	return err
}
