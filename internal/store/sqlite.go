package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations
var migrations embed.FS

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
	return &DB{sql: conn, candidates: trigramCandidates, sync: func() error { return syncFile(path + "-wal") }}, nil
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

// syncFile flushes the write-ahead log without holding up writers, as a
// checkpoint would. SQLite keeps no lock on that file for a close to release.
func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
