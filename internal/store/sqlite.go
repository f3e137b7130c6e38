package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

// applicationID marks a SQLite file as ours. It spells "Suna".
const applicationID = 0x53756e61

// OpenSQLite opens or creates the database in a file. A file that is not Suna's,
// or is from a newer release, is left untouched.
func OpenSQLite(path string) (*DB, error) {
	// SQLite would create the file readable by all.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_pragma": {"busy_timeout(5000)", "foreign_keys(1)", "synchronous(NORMAL)", "secure_delete(1)"},
	}.Encode()}
	conn, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	// SQLite has one writer anyway, and each connection has a cache of its own.
	conn.SetMaxOpenConns(1)
	if err := upgrade(conn); err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	return &DB{&sqlite{DB: conn, path: path}}, nil
}

// sqlite is the dialect of a personal machine.
type sqlite struct {
	*sql.DB
	path       string
	statements sync.Map // *sql.Stmt by query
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

func (db *sqlite) write(_ Owner, statements []statement) error {
	prepared := make([]*sql.Stmt, len(statements))
	for i, st := range statements {
		var err error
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

func (db *sqlite) query(_ Owner, st statement, scan func(rows) error) error {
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

func upgrade(conn *sql.DB) error {
	steps, err := fs.Sub(migrations, "migrations/sqlite")
	if err != nil {
		return err
	}
	files, _ := fs.ReadDir(steps, ".")
	var id, version, tables int
	err = conn.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("%w; move it away, or set SUNA_HOME to another folder", err)
	case id != applicationID && (id != 0 || tables > 0):
		return errors.New("it belongs to another program; move it away, or set SUNA_HOME to another folder")
	case version > len(files):
		return errors.New("it was written by a newer Suna; upgrade, or set SUNA_HOME to another folder")
	case version == len(files):
		return nil
	}
	if _, err := conn.Exec(fmt.Sprintf("PRAGMA journal_mode = WAL; PRAGMA application_id = %d", applicationID)); err != nil {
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
	_, err = conn.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(files)))
	return err
}

// sync flushes the write-ahead log without holding up writers, as a
// checkpoint would. SQLite keeps no lock on that file for a close to release.
func (db *sqlite) sync() error {
	file, err := os.OpenFile(db.path+"-wal", os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
