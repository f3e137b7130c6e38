package dbfile

import (
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"suna/internal/i18n"
)

// A damaged file's name ends in this mark until it has been salvaged, which a
// crash can therefore only delay. Then the time is added.
const mark = ".damaged"

// Check takes the error of a query, notes any damage that it shows, and returns
// it in words for the user.
func (f *File) Check(err error) error {
	if !isDamage(err) {
		return explain(err)
	}
	if !f.damaged.Swap(true) {
		slog.Error("a database is damaged", "file", f.Path, "error", err)
		if f.OnDamage != nil {
			f.OnDamage()
		}
	}
	return errors.New(i18n.English("%s is damaged. The daemon now restarts, keeps that file aside and goes on with a new one; try again in a moment", f.Path))
}

func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return codes.SQLITE_OK
}

func isDamage(err error) bool {
	// SQLite checks a file's structure, but not the content of its rows.
	_, garbled := errors.AsType[*json.SyntaxError](err)
	primary := code(err) & 0xff
	return garbled || primary == codes.SQLITE_CORRUPT || primary == codes.SQLITE_NOTADB
}

func explain(err error) error {
	if code(err) == codes.SQLITE_FULL || code(err) == codes.SQLITE_IOERR_SHMSIZE {
		return ErrFull
	}
	return err
}

// wrote reports whether a file's header, which SQLite may refuse to read, names
// this kind and a version that is known.
func (k Kind) wrote(path string) bool {
	const versionAt, idAt = 60, 68
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var header [100]byte
	_, err = io.ReadFull(file, header[:])
	return err == nil && int(binary.BigEndian.Uint32(header[idAt:])) == k.ID && int64(binary.BigEndian.Uint32(header[versionAt:])) <= int64(k.Version)
}

func setAside(path string) error {
	if err := keep(path); err != nil {
		return err
	}
	return move(path, path+mark)
}

func (k Kind) salvage(path string, fresh *sql.DB) error {
	if _, err := os.Stat(path + mark); err != nil {
		return nil
	}
	if k.Salvage != nil {
		// With writable_schema, SQLite also reads a file that was cut short.
		damaged, err := connect(path+mark, url.Values{"mode": {"ro"}, "_pragma": {"writable_schema(1)"}})
		if err != nil {
			return err
		}
		err = k.Salvage(damaged, fresh)
		if damaged.Close(); err != nil {
			return fmt.Errorf("cannot copy what is left in %s: %w", path+mark, explain(err))
		}
	}
	return keep(path)
}

func keep(path string) error {
	return move(path+mark, path+mark+time.Now().Format("-20060102-150405.000"))
}

// move renames a database, if there is one, with the files that belong to it.
func move(from, to string) error {
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(from+suffix, to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Kept lists the damaged files that are kept in a folder.
func Kept(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); strings.Contains(name, mark) && !strings.HasSuffix(name, "-wal") && !strings.HasSuffix(name, "-shm") {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// endsInsideAPage reports whether a file has been cut short. SQLite would take the
// rest of its last page for zeros, and give the numbers of the lost rows to new ones.
// With a write-ahead log it may be a checkpoint that was cut, which SQLite repeats.
func endsInsideAPage(path string) bool {
	const pageSize = 4096 // SQLite's default, which we never change
	file, err := os.Stat(path)
	if err != nil || file.Size()%pageSize == 0 {
		return false
	}
	log, err := os.Stat(path + "-wal")
	return err != nil || log.Size() == 0
}
