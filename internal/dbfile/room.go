package dbfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"

	"suna/internal/i18n"
)

// ErrFull is the error of a write for which there was no room.
var ErrFull = errors.New(i18n.English("the disk is full; free some space where Suna's data folder is"))

// Even deleting takes room, since each change goes to the write-ahead log first.
// So a file beside the database holds as much as SQLite lets that log grow to.
const (
	reserveSuffix = "-reserve"
	reserveSize   = 4 << 20
)

// Reserve sets room aside for MakeRoom, if the disk has it.
func (f *File) Reserve() {
	path := f.Path + reserveSuffix
	if info, err := os.Stat(path); err == nil && info.Size() == reserveSize {
		return
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return
	}
	// Some file systems would store zeros in no room at all.
	if _, err := io.CopyN(file, rand.Reader, reserveSize); errors.Join(err, file.Close()) != nil {
		os.Remove(path)
	}
}

// MakeRoom frees what it can for a write that has failed with ErrFull.
func (f *File) MakeRoom() {
	os.Remove(f.Path + reserveSuffix)
	_ = f.emptyLog() // the write will tell whether there is room
}

func (f *File) emptyLog() error {
	_, err := f.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return f.Check(err)
}

// InSteps repeats a write for as long as that has more to do. On a full disk it
// makes room, and asks for smaller steps.
func (f *File) InSteps(write func(size int) (more bool, err error)) error {
	for size, stuck := 200, false; ; {
		more, err := write(size)
		switch err = f.Check(err); {
		case errors.Is(err, ErrFull) && (size > 1 || !stuck):
			if f.MakeRoom(); stuck {
				size /= 2
			}
			stuck = true
		case err != nil || !more:
			return err
		default:
			stuck = false
		}
	}
}

// Shrink gives the room of what was deleted back to the disk, and empties the
// write-ahead log, which may still have copies of it.
func (f *File) Shrink() error {
	free := -1
	if err := f.InSteps(func(pages int) (bool, error) {
		before := free
		if _, err := f.Exec(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", pages)); err != nil {
			return false, err
		}
		err := f.QueryRow("PRAGMA freelist_count").Scan(&free)
		return free > 0 && free != before, err
	}); err != nil {
		return err
	}
	return f.emptyLog()
}
