// Package dbfile opens Suna's SQLite files. One that is another program's, or a
// newer release's, is left untouched. One of ours that is damaged is kept aside,
// never deleted, and a new one takes its place.
package dbfile

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	_ "modernc.org/sqlite" // the driver

	"suna/internal/i18n"
)

// A Kind describes the databases of one purpose.
type Kind struct {
	ID      int // SQLite's application_id
	Version int // the newest user_version that this release knows
	Pragmas []string
	// Upgrade brings a new or older database to the ID and the Version.
	Upgrade func(*sql.DB) error
	// Salvage, if set, copies what can be read of a damaged database to a new one.
	Salvage func(damaged, fresh *sql.DB) error
}

// A File is an open database, with one connection.
type File struct {
	*sql.DB
	Path string
	// OnDamage, if set, is called once, when the file is found to be damaged.
	// Closing it and opening it again then replaces it.
	OnDamage func()
	damaged  atomic.Bool
}

const wayOut = "move it away, or set SUNA_HOME to another folder"

// Open opens or creates the database in a file.
func Open(path string, kind Kind) (*File, error) {
	if endsInsideAPage(path) && kind.wrote(path) {
		if err := setAside(path); err != nil {
			return nil, i18n.Errorf("cannot use %s: %w", path, explain(err))
		}
	}
	db, err := kind.open(path)
	if errors.Is(explain(err), ErrFull) {
		// With the file to itself, SQLite needs no other for memory to share.
		kind.Pragmas = append([]string{"locking_mode(EXCLUSIVE)"}, kind.Pragmas...)
		db, err = kind.open(path)
	}
	if isDamage(err) && !kind.wrote(path) {
		err = fmt.Errorf("%w; %s", err, wayOut)
	} else if isDamage(err) {
		if err = setAside(path); err == nil {
			db, err = kind.open(path)
		}
	}
	if err == nil {
		if err = kind.salvage(path, db); err != nil {
			db.Close()
		}
	}
	if err != nil {
		return nil, i18n.Errorf("cannot use %s: %w", path, explain(err))
	}
	return &File{DB: db, Path: path}, nil
}

func (k Kind) open(path string) (*sql.DB, error) {
	// SQLite would create the file readable by all.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	db, err := connect(path, url.Values{"_pragma": append([]string{"busy_timeout(5000)", "foreign_keys(1)", "synchronous(NORMAL)"}, k.Pragmas...)})
	if err != nil {
		return nil, err
	}
	var id, version, tables int
	err = db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
	case id != k.ID && (id != 0 || tables > 0):
		err = errors.New("it belongs to another program; " + wayOut)
	case version > k.Version:
		err = i18n.Errorf("it was written by a newer Suna; upgrade, or set SUNA_HOME to another folder")
	case version < k.Version:
		err = k.Upgrade(db)
	}
	if err != nil {
		db.Close()
	}
	return db, err
}

func connect(path string, options url.Values) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err == nil {
		// SQLite has one writer anyway, and each connection has a cache of its own.
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// Close closes the database, and sets it aside if it was found to be damaged.
func (f *File) Close() error {
	if err := f.DB.Close(); !f.damaged.Swap(false) {
		return err
	}
	return setAside(f.Path)
}
