// Package store keeps sessions and spending in a SQL database. Every row belongs
// to an account, and every query is made on behalf of one owner.
package store

import (
	"database/sql"
	"errors"
	"sync"
)

// A DB is an open database.
type DB struct {
	sql        *sql.DB
	sync       func() error
	candidates func(s *Store, words []string) (statement, error)
	statements sync.Map // *sql.Stmt by query
}

// Close closes the database.
func (db *DB) Close() error { return db.sql.Close() }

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

// prepare parses each query once, which is much of the cost of a small write.
func (db *DB) prepare(query string) (*sql.Stmt, error) {
	if prepared, ok := db.statements.Load(query); ok {
		return prepared.(*sql.Stmt), nil
	}
	prepared, err := db.sql.Prepare(query)
	if err == nil {
		db.statements.Store(query, prepared)
	}
	return prepared, err
}

// write runs the statements, all or none.
func (s *Store) write(statements ...statement) error {
	prepared := make([]*sql.Stmt, len(statements))
	for i, st := range statements {
		var err error
		if prepared[i], err = s.db.prepare(st.query); err != nil {
			return err
		}
	}
	if len(statements) == 1 {
		_, err := prepared[0].Exec(statements[0].args...)
		return err
	}
	tx, err := s.db.sql.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	for i, st := range statements {
		if _, err := tx.Stmt(prepared[i]).Exec(st.args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// each scans the rows of a query into the fields of a T, and yields them until
// yield returns false. The connection is busy meanwhile, so yield must not query.
func each[T any](s *Store, st statement, fields func(*T) []any, yield func(T) bool) error {
	prepared, err := s.db.prepare(st.query)
	if err != nil {
		return err
	}
	rows, err := prepared.Query(st.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil || !yield(row) {
			return err
		}
	}
	return rows.Err()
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
