package undo

import (
	"encoding/binary"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A watcher says which paths may have changed, which saves scanning the rest.
// The kernel queues an event before the write that caused it returns, and the
// queue is read only on request: so unlike fsnotify, it is never behind.
type watcher struct {
	fd     int
	buffer [16 << 10]byte

	mu   sync.Mutex
	dirs map[int32]string
	full bool // a folder could not be watched
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd, dirs: map[int32]string{}}
}

// add watches a folder, which must be listed afterwards, not before.
func (w *watcher) add(absolute, dir string) {
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB
	id, err := unix.InotifyAddWatch(w.fd, absolute, events|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW|unix.IN_EXCL_UNLINK)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil {
		w.dirs[int32(id)] = dir
	} else if !errors.Is(err, unix.ENOENT) {
		w.full = true
	}
}

// drain returns the paths touched since the last time, unless it has missed some.
func (w *watcher) drain() (touched map[string]bool, complete bool) {
	touched, complete = map[string]bool{}, !w.full
	for {
		n, err := unix.Read(w.fd, w.buffer[:])
		if err != nil {
			return touched, complete && errors.Is(err, unix.EAGAIN)
		}
		for b := w.buffer[:n]; len(b) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(b)), binary.NativeEndian.Uint32(b[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(b[12:]))
			if name := strings.TrimRight(string(b[unix.SizeofInotifyEvent:end]), "\x00"); name != "" {
				touched[join(w.dirs[id], name)] = true
			}
			complete = complete && mask&unix.IN_Q_OVERFLOW == 0
			b = b[end:]
		}
	}
}

// close takes the kernel some milliseconds.
func (w *watcher) close() { _ = unix.Close(w.fd) }
