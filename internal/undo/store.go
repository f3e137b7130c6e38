// Package undo records what each turn changes in a folder, and puts it back.
//
// It keeps an index of the folder, and copies of its files by content. Just
// before and after each writing call the index is brought up to date: what
// differs afterwards is the call's doing, and what differed before is someone
// else's. Sessions and turns are only names here.
package undo

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// Limits bound what undo costs.
type Limits struct {
	File    int64 // the bytes of the largest file that is copied
	Entries int   // in a folder with more, only declared paths are covered
	Tree    int64 // the bytes copied of one folder; the largest files drop out
	Store   int64 // the bytes on disk, above which the oldest turns are dropped
}

// DefaultLimits are the limits that the docs state.
func DefaultLimits() Limits {
	return Limits{File: 16 << 20, Entries: 100_000, Tree: 512 << 20, Store: 2 << 30}
}

// A Store holds the undo history of one data folder. Only one process may use it.
type Store struct {
	folder string
	limits Limits
	// watch starts a watcher, or returns nil where there is none.
	watch func() *watcher
	work  sync.WaitGroup

	opening sync.Mutex
	db      *sql.DB

	mu       sync.Mutex
	projects map[string]*project
}

// New returns the store in a data folder, which is itself never covered. It
// touches the disk only once a turn writes.
func New(dataFolder string, limits Limits) *Store {
	return &Store{folder: dataFolder, limits: limits, watch: newWatcher, projects: map[string]*project{}}
}

// Close waits for background work. Every turn must have been closed.
func (s *Store) Close() error {
	s.work.Wait()
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

func (s *Store) path() string { return filepath.Join(s.folder, "undo.db") }

func (s *Store) exists() bool {
	_, err := os.Stat(s.path())
	return err == nil
}

//go:embed schema.sql
var schema string

const schemaVersion = 1

func (s *Store) open() (*sql.DB, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.db != nil {
		return s.db, nil
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path()), "/")}
	db, err := sql.Open("sqlite", address.String()+"?_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)"+
		"&_pragma=synchronous(NORMAL)&_pragma=journal_size_limit(4194304)&_pragma=secure_delete(FAST)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := s.create(db); err != nil {
		db.Close()
		return nil, fmt.Errorf("cannot use %s: %w", s.path(), err)
	}
	s.db = db
	return db, nil
}

func (s *Store) create(db *sql.DB) error {
	// SQLite would make the file readable by all, and it holds copies of secrets.
	file, err := os.OpenFile(s.path(), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	file.Close()
	var version int
	switch err := db.QueryRow("PRAGMA user_version").Scan(&version); {
	case err != nil:
		return err
	case version > schemaVersion:
		return errors.New("it was written by a newer Suna")
	case version == 0:
		_, err = db.Exec(schema)
		return err
	}
	return nil
}

// transaction keeps its first error, after which it does nothing.
type transaction struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

// transact commits what do did, or nothing of it.
func (s *Store) transact(do func(*transaction)) error {
	db, err := s.open()
	if err != nil {
		return err
	}
	tx, err := db.BeginTx(context.Background(), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	t := &transaction{tx: tx, prepared: map[string]*sql.Stmt{}}
	if do(t); t.err != nil {
		return t.err
	}
	return tx.Commit()
}

// exec returns the ID of the row that it inserted, if any.
func (t *transaction) exec(statement string, args ...any) (id int64) {
	if t.err == nil && t.prepared[statement] == nil {
		t.prepared[statement], t.err = t.tx.Prepare(statement)
	}
	if t.err != nil {
		return 0
	}
	result, err := t.prepared[statement].Exec(args...)
	if t.err = err; err == nil {
		id, t.err = result.LastInsertId()
	}
	return id
}

// each scans every row of a query into the given places, and calls visit.
func (t *transaction) each(into []any, visit func(), query string, args ...any) {
	if t.err != nil {
		return
	}
	rows, err := t.tx.Query(query, args...)
	if t.err = err; err != nil {
		return
	}
	defer rows.Close()
	for rows.Next() {
		if t.err = rows.Scan(into...); t.err != nil {
			return
		}
		visit()
	}
	t.err = rows.Err()
}

// get scans the one value of a query, if it has a row.
func (t *transaction) get(into any, query string, args ...any) {
	t.each([]any{into}, func() {}, query, args...)
}
