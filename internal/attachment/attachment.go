// Package attachment handles the files that come with messages and tool results:
// it stores each once, fits images to what providers take, and gives the rest to
// the model by path.
package attachment

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// MaxSize bounds the files of one message, in bytes.
const MaxSize = 32 << 20

// A Store keeps files under names that are made from their content.
type Store interface {
	Put(name string, data []byte) error
	Get(name string) ([]byte, error)
}

// Save stores content, and returns its name.
func Save(store Store, data []byte, extension string) (string, error) {
	if !llm.IsWord(strings.TrimPrefix(extension, "."), 10) {
		extension = ""
	}
	sum := sha256.Sum256(data)
	name := fmt.Sprintf("%x%s", sum[:12], strings.ToLower(extension))
	return name, store.Put(name, data)
}

// take turns the Data of an attachment into its Text, its Image or a stored File.
func take(store Store, a protocol.Attachment) (protocol.Attachment, error) {
	data, extension := a.Data, filepath.Ext(a.Name)
	if a.Name, a.Data = plain.Short(a.Name, 200), nil; data == nil {
		return a, nil
	}
	if len(data) > MaxSize {
		return a, errTooLarge(a.Name)
	}
	if IsImage(data) || HasImageName(a.Name) {
		image, err := SaveImage(store, data)
		if err != nil {
			return a, protocol.Usage(fmt.Errorf("%s: %w", a.Name, err))
		}
		a.Image = &image
		return a, nil
	}
	if text, ok := AsText(data); ok {
		a.Text = text
		return a, nil
	}
	var err error
	a.File, err = Save(store, data, extension)
	a.Text = fmt.Sprintf("%s, %d bytes.", http.DetectContentType(data), len(data))
	return a, err
}

// AsText decodes data that is UTF-8 or UTF-16 text.
func AsText(data []byte) (string, bool) {
	text := config.Text(data)
	return text, !strings.HasPrefix(text, "%PDF-") && !strings.ContainsRune(text, 0) && strings.Count(text, "\uFFFD") <= len(text)/100
}

// Extension returns the usual ending of a file with a media type.
func Extension(mediaType string) string {
	_, subtype, _ := strings.Cut(mediaType, "/")
	if known, _ := mime.ExtensionsByType(mediaType); len(known) > 0 && !slices.Contains(known, "."+subtype) {
		return known[0]
	}
	return "." + subtype
}

func errTooLarge(name string) error {
	return protocol.Usage(errors.New(i18n.English("%s: a message can bring at most %d MB of files", name, MaxSize>>20)))
}

// A Folder is Storage on disk.
type Folder string

// Put implements Store.
func (f Folder) Put(name string, data []byte) error {
	path := filepath.Join(string(f), name)
	if info, err := os.Stat(path); err == nil && info.Size() == int64(len(data)) {
		return nil
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	// A reader must never meet half of the file.
	temp, err := os.CreateTemp(string(f), ".new")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// Get implements Store.
func (f Folder) Get(name string) ([]byte, error) { return fs.ReadFile(os.DirFS(string(f)), name) }

// Remove implements Storage. A client can make up a name, but none leads out of the folder.
func (f Folder) Remove(name string) error {
	if name != filepath.Base(name) || !filepath.IsLocal(name) || name == "." {
		return nil
	}
	if err := os.Remove(filepath.Join(string(f), name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Size returns how many files the folder has, and their bytes.
func (f Folder) Size() (files int, bytes int64) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files, bytes = files+1, bytes+info.Size()
		}
	}
	return files, bytes
}
