package skill

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/plain"
)

// The limits of an archive or a repository, once unpacked.
const (
	maxArchiveBytes   = 512 << 20
	maxArchiveEntries = 50_000
)

func errArchiveTooLarge() error {
	return errors.New(i18n.English("it holds more than %d files or %d MB", maxArchiveEntries, maxArchiveBytes>>20))
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) })
}

func isArchive(name string) bool { return hasSuffix(name, ".zip", ".skill", ".tar", ".tar.gz", ".tgz") }

// extract unpacks an archive, whose name tells its format, into a new folder.
func extract(archive, name, dir string) error {
	return unpackInto(dir, func(u *unpacker) error {
		if hasSuffix(name, ".zip", ".skill") {
			return u.zip(archive)
		}
		file, err := os.Open(archive)
		if err != nil {
			return err
		}
		defer file.Close()
		if hasSuffix(name, ".tar") {
			return u.tar(file)
		}
		stream, err := gzip.NewReader(file)
		if err != nil {
			return err
		}
		return u.tar(stream)
	})
}

// An unpacker writes an archive's entries through an os.Root, so that no name
// and no link can lead a write outside it.
type unpacker struct {
	root    *os.Root
	entries int
	bytes   uint64
}

func unpackInto(dir string, unpack func(*unpacker) error) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return unpack(&unpacker{root: root})
}

func (u *unpacker) tar(stream io.Reader) error {
	// Headers take room too, and a stream of nothing else is as good a bomb.
	archive := tar.NewReader(io.LimitReader(stream, 2*maxArchiveBytes))
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name, err := u.admit(entry.Name, uint64(entry.Size))
		switch {
		case err != nil || name == "":
		case entry.Typeflag == tar.TypeReg:
			err = u.file(name, entry.FileInfo().Mode(), archive)
		case entry.Typeflag == tar.TypeSymlink:
			err = u.link(name, entry.Linkname)
		case entry.Typeflag == tar.TypeLink: // its target is named from the archive's top
			err = u.link(name, strings.Repeat("../", strings.Count(name, "/"))+entry.Linkname)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) zip(file string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	// The sizes are known beforehand, and the reader holds each entry to its own.
	names := make([]string, len(archive.File))
	for i, entry := range archive.File {
		if names[i], err = u.admit(entry.Name, entry.UncompressedSize64); err != nil {
			return err
		}
	}
	for i, entry := range archive.File {
		if names[i] != "" && !entry.Mode().IsDir() && !strings.HasSuffix(entry.Name, `\`) {
			if err := u.zipEntry(names[i], entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *unpacker) zipEntry(name string, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if entry.Mode()&fs.ModeSymlink == 0 {
		return u.file(name, entry.Mode(), content)
	}
	target, err := io.ReadAll(io.LimitReader(content, 4096))
	if err != nil {
		return err
	}
	return u.link(name, string(target))
}

// admit counts an entry, and returns its clean name, or "" if it is not wanted.
func (u *unpacker) admit(name string, size uint64) (string, error) {
	u.entries, u.bytes = u.entries+1, u.bytes+min(size, maxArchiveBytes+1)
	if u.entries > maxArchiveEntries || u.bytes > maxArchiveBytes {
		return "", errArchiveTooLarge()
	}
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/")) // as some Windows programs write it
	parts := strings.Split(clean, "/")
	if !filepath.IsLocal(clean) || len(parts) > 32 {
		return "", errors.New(i18n.English("its entry %s leads outside it, or too deep", plain.Visible(name[:min(len(name), 200)])))
	}
	if clean == "." || slices.ContainsFunc(parts, ignored) || strings.HasPrefix(path.Base(clean), "._") { // macOS's metadata
		return "", nil
	}
	return clean, nil
}

func (u *unpacker) file(name string, mode fs.FileMode, content io.Reader) error {
	if err := u.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|mode&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// link makes any link: those that leave their skill are omitted when it is read.
func (u *unpacker) link(name, target string) error {
	if err := u.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	return u.root.Symlink(target, name)
}
