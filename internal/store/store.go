// Package store keeps sessions and spending in a SQL database. Every row belongs
// to an account, and every query is made on behalf of one owner.
package store

import (
	"embed"
	"errors"
	"fmt"

	fastjson "github.com/segmentio/encoding/json"
)

//go:embed migrations
var migrations embed.FS

// A DB is an open database.
type DB struct {
	dialect
	trust trustCache
	keys  keyring
}

// A dialect is all that differs between SQLite and PostgreSQL. The queries do not.
type dialect interface {
	write(Owner, []statement) error
	query(o Owner, st statement, scan func(rows) error) error
	// candidates is a query for the session and text of the passages that may
	// have all the words, newest first.
	candidates(s *Store, words []string) (statement, error)
	// delete removes a session and its subtasks.
	delete(s *Store, id string) error
	sync() error
	Close() error
}

type rows interface {
	Next() bool
	Scan(fields ...any) error
	Err() error
}

// An Owner is a member of an account.
type Owner struct{ Account, Member string }

// Local is the only owner on a personal machine.
var Local = Owner{Account: "local", Member: "local"}

// A Store is one owner's view of the database.
type Store struct {
	db *DB
	Owner
}

// For returns an owner's view.
func (db *DB) For(owner Owner) *Store { return &Store{db, owner} }

// Sync makes what was committed safe from a power cut, and searchable.
func (s *Store) Sync() error { return errors.Join(s.db.sync(), s.index(false)) }

// A statement is a query with its arguments.
type statement struct {
	query string
	args  []any
}

func stmt(query string, args ...any) statement { return statement{query, args} }

// write runs the statements, all or none.
func (s *Store) write(statements ...statement) error { return s.db.write(s.Owner, statements) }

// each scans the rows of a query into the fields of a T, and yields them until
// yield returns false. The connection is busy meanwhile, so yield must not query.
func each[T any](s *Store, st statement, fields func(*T) []any, yield func(T) bool) error {
	return s.db.query(s.Owner, st, func(rows rows) error {
		for rows.Next() {
			var row T
			if err := rows.Scan(fields(&row)...); err != nil || !yield(row) {
				return err
			}
		}
		return rows.Err()
	})
}

// read returns all the rows of a query.
func read[T any](s *Store, st statement, fields func(*T) []any) ([]T, error) {
	all := []T{}
	err := each(s, st, fields, func(row T) bool {
		all = append(all, row)
		return true
	})
	return all, err
}

// column is the fields function for a query of one column.
func column[T any](value *T) []any { return []any{value} }

// readJSON returns the values of a query for one column of JSON. Decoding is most
// of the cost of reading a log, so it waits until the connection is free again.
func readJSON[T any](s *Store, st statement) ([]T, error) {
	bodies, err := read(s, st, column[[]byte])
	values := make([]T, len(bodies))
	for i, body := range bodies {
		if err := fastjson.Unmarshal(body, &values[i]); err != nil {
			return nil, s.db.check(fmt.Errorf("a stored record is damaged: %w", err))
		}
	}
	return values, err
}
