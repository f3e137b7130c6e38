package attachment

import (
	"errors"
	"sync"

	"suna/internal/protocol"
	"suna/internal/session"
)

// Storage is a Store that can be tidied.
type Storage interface {
	Store
	// Remove deletes a file, if it is there and Uses.Delete will not.
	Remove(name string) error
	Size() (files int, bytes int64)
}

// Uses records which sessions use which files.
type Uses interface {
	Attach(session string, seq int64, name string) error
	// OnlyIn returns the files that no session uses but one and its subtasks.
	OnlyIn(session string) ([]string, error)
	// Delete removes a session and its subtasks, with the record of their files.
	Delete(session string) error
}

// A Library has one person's files. Each is stored once, for as long as a session uses it.
type Library struct {
	Storage Storage
	Uses    Uses
	// Folder is where tools on this machine find the files.
	Folder Folder

	// removing keeps a file from going just as another session comes to use it.
	removing sync.RWMutex
}

// sessionFiles is a library as the Store of one session.
type sessionFiles struct {
	*Library
	session *session.Session
}

func (f sessionFiles) Get(name string) ([]byte, error) { return f.Storage.Get(name) }

func (f sessionFiles) Put(name string, data []byte) error {
	if err := f.use(name); err != nil {
		return err
	}
	return f.Storage.Put(name, data)
}

func (f sessionFiles) use(name string) error {
	seq := f.session.State().Seq
	f.removing.RLock()
	defer f.removing.RUnlock()
	return f.Uses.Attach(f.session.ID(), seq, name)
}

// Take stores what a message to a session brings, or refuses the message.
func (l *Library) Take(s *session.Session, in *protocol.Input) (err error) {
	files := sessionFiles{l, s}
	for i, a := range in.Attachments {
		// One that was withdrawn from another session is stored already.
		if name := storedName(a); name != "" {
			if err := files.use(name); err != nil {
				return err
			}
		}
		if in.Attachments[i], err = take(files, a); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a session and the files that no other uses. Those go first,
// since nothing could find them afterwards.
func (l *Library) Delete(session string) error {
	l.removing.Lock()
	defer l.removing.Unlock()
	names, err := l.Uses.OnlyIn(session)
	for _, name := range names {
		err = errors.Join(err, l.Storage.Remove(name))
	}
	if err != nil {
		return err
	}
	return l.Uses.Delete(session)
}
