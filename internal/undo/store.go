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
	"os"
	"path/filepath"
	"sync"

	"suna/internal/dbfile"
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
	return Limits{File: 16 << 20, Entries: 250_000, Tree: 512 << 20, Store: 2 << 30}
}

// A Store holds the undo history of one data folder. Only one process may use it.
type Store struct {
	// OnDamage, if set, is called when the history turns out to be damaged. The
	// next Store of the folder starts a new one.
	OnDamage func()

	folder string
	limits Limits
	// watch starts a watcher, or returns nil where there is none.
	watch func() *watcher
	work  sync.WaitGroup

	opening sync.Mutex
	db      *dbfile.File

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

func (s *Store) open() (_ *dbfile.File, err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.db != nil {
		return s.db, nil
	}
	// The ID spells "SunU". It and the version are also in the schema.
	s.db, err = dbfile.Open(s.path(), dbfile.Kind{ID: 0x53756e55, Version: 1, Pragmas: []string{"journal_size_limit(4194304)", "secure_delete(FAST)"},
		Upgrade: func(db *sql.DB) error {
			_, err := db.Exec(schema)
			return err
		}})
	if err == nil {
		s.db.OnDamage = s.OnDamage
	}
	return s.db, err
}

// transaction keeps its first error, after which it does nothing.
type transaction struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

// transact commits what do did, or nothing of it.
func (s *Store) transact(do func(*transaction)) (err error) {
	db, err := s.open()
	if err != nil {
		return err
	}
	defer func() { err = db.Check(err) }()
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

// prepare reports whether a statement is ready, and nothing has failed.
func (t *transaction) prepare(statement string) bool {
	if t.err == nil && t.prepared[statement] == nil {
		t.prepared[statement], t.err = t.tx.Prepare(statement)
	}
	return t.err == nil
}

// exec returns the ID of the row that it inserted, if any.
func (t *transaction) exec(statement string, args ...any) (id int64) {
	if !t.prepare(statement) {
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
	if !t.prepare(query) {
		return
	}
	rows, err := t.prepared[query].Query(args...)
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
