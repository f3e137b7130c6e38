package config

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"suna/internal/i18n"
)

// MaxFileSize is the most bytes that a file of settings or keys may have.
const MaxFileSize = 1 << 20

// readText returns a file's text, "" if it is missing, and the encoding that
// turns the text back into the same bytes.
func readText(path string) (string, encoding.Encoding, error) {
	data, err := readFile(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return "", nil, &Error{File: path, Err: err}
	}
	enc := encoding.Nop
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		enc = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		enc = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		// The decoder for this would replace stray bytes, which an edit must not do.
		return string(data[3:]), unicode.UTF8BOM, nil
	}
	data, err = enc.NewDecoder().Bytes(data)
	return string(data), enc, err
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), path == os.DevNull:
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, i18n.Errorf("is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, tooLarge()
	}
	return data, err
}

func tooLarge() error { return i18n.Errorf("is larger than the limit of 1 MiB") }

// rewrite replaces a file's text with what change makes of it, in the same
// encoding. Readers see the old file or the new one, and writers take turns.
func rewrite(path string, private bool, change func(text string) (string, error)) error {
	target := followLinks(path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return i18n.Errorf("cannot save %s: %w", path, err)
	}
	unlock, err := lock(target + ".lock")
	if err != nil {
		return i18n.Errorf("cannot save %s: %w", path, err)
	}
	defer unlock()

	before, enc, err := readText(path)
	if err != nil {
		return err
	}
	after, err := change(before)
	if err != nil || after == before {
		return err
	}
	data, err := enc.NewEncoder().Bytes([]byte(after))
	if err == nil {
		err = replace(target, data, private)
	}
	if err != nil {
		return i18n.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

// followLinks returns the file that a path leads to, which need not exist yet.
func followLinks(path string) string {
	for range 40 {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			next = filepath.Join(dir, next)
		}
		path = next
	}
	return path
}

// lock waits for its turn at a lock file. The file is removed afterwards, because
// settings are often kept in a repository.
func lock(path string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	for {
		l := flock.New(path)
		if _, err := l.TryLockContext(ctx, 2*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
			return nil, i18n.Errorf("another program holds %s", path)
		} else if err != nil {
			return nil, err
		}
		// The last holder may have removed the file while we waited for it.
		held, heldErr := l.Stat()
		if named, err := os.Stat(path); heldErr == nil && err == nil && os.SameFile(held, named) {
			return func() {
				_ = os.Remove(path) // Windows refuses, which does no harm
				_ = l.Unlock()
			}, nil
		}
		_ = l.Unlock()
	}
}

func replace(path string, data []byte, private bool) error {
	if len(data) > MaxFileSize {
		return tooLarge()
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() || info.Mode()&0o200 == 0 {
			return i18n.Errorf("the file is read-only")
		}
		if !private {
			mode = info.Mode().Perm()
		}
	}
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	// Windows refuses for as long as anyone is reading the file, so this tries again.
	return robustio.Rename(temp.Name(), path)
}
