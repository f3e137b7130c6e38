package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"suna/internal/i18n"
)

// Folder is the absolute path of a data folder. Each has its own daemon.
type Folder string

// FindFolder returns the data folder that an environment selects.
func FindFolder(env Env) (Folder, error) {
	path := strings.TrimSpace(env.Get("SUNA_HOME"))
	if path == "" {
		path = "~/.suna"
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		if env.Home() == "" {
			return "", i18n.Errorf("cannot find your home folder: set SUNA_HOME to where Suna should keep its data")
		}
		path = filepath.Join(env.Home(), rest)
	}
	path, err := filepath.Abs(path)
	return Folder(path), err
}

// Create makes the folder, private to the user.
func (f Folder) Create() error {
	for _, dir := range []string{string(f), f.Run(), filepath.Dir(f.Socket())} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return i18n.Errorf("cannot create the data folder: %w", err)
		}
		// This fails on a folder that another user put there first.
		if err := makePrivate(dir); err != nil {
			return i18n.Errorf("cannot make the data folder private: %w", err)
		}
	}
	return nil
}

// Join returns a path inside the folder.
func (f Folder) Join(elem ...string) string {
	return filepath.Join(string(f), filepath.Join(elem...))
}

// Config is the default settings file.
func (f Folder) Config() string { return f.Join("config.toml") }

// Credentials is the file of API keys.
func (f Folder) Credentials() string { return f.Join("credentials.toml") }

// Database holds sessions, memory and usage.
func (f Folder) Database() string { return f.Join("memory.db") }

// Log is the daemon's log.
func (f Folder) Log() string { return f.Join("logs", "app.log") }

// Run holds the daemon's lock and, usually, its socket.
func (f Folder) Run() string { return f.Join("run") }

// Lock is the file that a running daemon holds a lock on.
func (f Folder) Lock() string { return f.Join("run", "daemon.lock") }

// Shared lists the parts of the folder that tools may read. All the rest is out
// of their reach.
func (f Folder) Shared() []string {
	return []string{f.Config(), f.Join("AGENTS.md"), f.Join("agents"), f.Join("attachments"), f.Join("logs"), f.Join("skills")}
}

// CheckSocket makes sure that the socket is the user's own before a client
// sends its environment there: in /tmp, anyone could have made its folder.
func (f Folder) CheckSocket() error {
	dir := filepath.Dir(f.Socket())
	if info, err := os.Lstat(dir); err == nil && dir != f.Run() && !private(info) {
		return i18n.Errorf("%s is not private to you; remove it, or set SUNA_HOME to a shorter path", dir)
	}
	return nil
}

// Socket is where the daemon listens.
func (f Folder) Socket() string {
	// A socket's path holds about 100 bytes on every system, so a deep folder
	// gets a private one in /tmp, which unlike TMPDIR is the same for all clients.
	const longest = 100
	path := filepath.Join(f.Run(), "daemon.sock")
	if len(path) <= longest {
		return path
	}
	temp := "/tmp"
	if filepath.Separator != '/' {
		temp = os.TempDir()
	}
	sum := sha256.Sum256([]byte(f))
	return filepath.Join(temp, fmt.Sprintf("suna-%d-%x", os.Getuid(), sum[:8]), "daemon.sock")
}
