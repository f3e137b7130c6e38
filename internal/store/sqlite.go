package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/pressly/goose/v3"

	"suna/internal/dbfile"
)

// applicationID marks a SQLite file as ours. It spells "Suna".
const applicationID = 0x53756e61

// OpenSQLite opens or creates the database in a file, as dbfile does.
func OpenSQLite(path string) (*DB, error) {
	steps, err := fs.Sub(migrations, "migrations/sqlite")
	if err != nil {
		return nil, err
	}
	files, _ := fs.ReadDir(steps, ".")
	file, err := dbfile.Open(path, dbfile.Kind{ID: applicationID, Version: len(files), Pragmas: []string{"secure_delete(1)"}, Salvage: salvage,
		Upgrade: func(conn *sql.DB) error { return upgrade(conn, steps, len(files)) }})
	if err != nil {
		return nil, err
	}
	return &DB{dialect: &sqlite{File: file}}, nil
}

// OnDamage has a function called when a SQLite file turns out to be damaged.
// Closing it and opening it again then replaces it with what can be read.
func (db *DB) OnDamage(found func()) {
	if file, ok := db.dialect.(*sqlite); ok {
		file.OnDamage = found
	}
}

// check takes an error about what a query returned, which may show such damage.
func (db *DB) check(err error) error {
	if file, ok := db.dialect.(*sqlite); ok {
		return file.Check(err)
	}
	return err
}

// sqlite is the dialect of a personal machine.
type sqlite struct {
	*dbfile.File
	statements sync.Map // *sql.Stmt by query
	purges     sync.WaitGroup
	purging    sync.Mutex
}

// prepare parses each query once, which is much of the cost of a small write.
func (db *sqlite) prepare(query string) (*sql.Stmt, error) {
	if prepared, ok := db.statements.Load(query); ok {
		return prepared.(*sql.Stmt), nil
	}
	prepared, err := db.Prepare(query)
	if err == nil {
		db.statements.Store(query, prepared)
	}
	return prepared, err
}

func (db *sqlite) write(_ Owner, statements []statement) (err error) {
	defer func() { err = db.Check(err) }()
	prepared := make([]*sql.Stmt, len(statements))
	for i, st := range statements {
		if prepared[i], err = db.prepare(st.query); err != nil {
			return err
		}
	}
	if len(statements) == 1 {
		_, err := prepared[0].Exec(statements[0].args...)
		return err
	}
	tx, err := db.Begin()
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

func (db *sqlite) query(_ Owner, st statement, scan func(rows) error) (err error) {
	defer func() { err = db.Check(err) }()
	prepared, err := db.prepare(st.query)
	if err != nil {
		return err
	}
	found, err := prepared.Query(st.args...)
	if err != nil {
		return err
	}
	defer found.Close()
	return scan(found)
}

func upgrade(conn *sql.DB, steps fs.FS, version int) error {
	if _, err := conn.Exec(fmt.Sprintf("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA application_id = %d", applicationID)); err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, conn, steps, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.Up(context.Background()); err != nil {
		return err
	}
	// The header's copy of the version lets every other start skip the above.
	_, err = conn.Exec(fmt.Sprintf("PRAGMA user_version = %d", version))
	return err
}

// sync flushes the write-ahead log without holding up writers, as a
// checkpoint would. SQLite keeps no lock on that file for a close to release.
func (db *sqlite) sync() error {
	file, err := os.OpenFile(db.Path+"-wal", os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
