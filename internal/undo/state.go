package undo

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"
)

type kind uint8

const (
	absent kind = iota
	file
	link
	folder
	opaque // something that is not covered: an ignored folder, .git, a socket
)

type hash = [sha256.Size]byte

// A state is what is at a path.
type state struct {
	kind kind
	perm fs.FileMode
	hash hash // zero while there is no copy of the content
	stamp
	shared bool // it has other hard links
	racy   bool // it was so new that another write might leave the same stamp
}

// A stamp changes when content does.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

const permBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

func stateOf(info fs.FileInfo) state {
	s := state{kind: opaque, perm: info.Mode() & permBits}
	switch info.Mode().Type() {
	case 0:
		s.kind = file
	case fs.ModeSymlink:
		s.kind, s.perm = link, 0
	case fs.ModeDir:
		s.kind = folder
	}
	s.size, s.modified = info.Size(), info.ModTime().UnixNano()
	s.changed, s.inode, s.shared = identity(info)
	s.shared = s.shared && s.kind == file
	s.racy = time.Now().UnixNano()-s.changed < int64(s.tick())
	return s
}

// tick is generous to the clock of the file system, some of which count seconds.
func (s stamp) tick() time.Duration {
	if s.changed%int64(10*time.Millisecond) == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

func (s state) hasContent() bool { return s.kind == file || s.kind == link }

// lost reports whether a state could not be brought back.
func (s state) lost() bool { return s.kind == opaque || s.hasContent() && s.hash == hash{} }

func (s state) same(other state) bool {
	switch {
	case s.kind != other.kind:
		return false
	case s.kind == absent || s.kind == opaque:
		return true
	case s.hasContent() && (s.lost() || other.lost()):
		return s.stamp == other.stamp
	}
	return s.perm == other.perm && s.hash == other.hash
}

const encodedState = 2 + 4 + 4*8 + sha256.Size

var errDamaged = errors.New("the undo history is damaged")

func (s state) append(b []byte) []byte {
	var flags byte
	if s.shared {
		flags |= 1
	}
	if s.racy {
		flags |= 2
	}
	b = binary.LittleEndian.AppendUint32(append(b, byte(s.kind), flags), uint32(s.perm))
	for _, n := range [...]uint64{uint64(s.size), uint64(s.modified), uint64(s.changed), s.inode} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return append(b, s.hash[:]...)
}

func decodeState(b []byte) state {
	number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[6+8*i:])) }
	return state{
		kind: kind(b[0]), shared: b[1]&1 != 0, racy: b[1]&2 != 0,
		perm:  fs.FileMode(binary.LittleEndian.Uint32(b[2:])),
		stamp: stamp{number(0), number(1), number(2), uint64(number(3))},
		hash:  hash(b[encodedState-sha256.Size:]),
	}
}

// Scan implements sql.Scanner.
func (s *state) Scan(value any) error {
	b, _ := value.([]byte)
	if len(b) != encodedState {
		return errDamaged
	}
	*s = decodeState(b)
	return nil
}

// A listing has a folder's entries by name.
type listing map[string]state

func (l listing) encode() []byte {
	b := make([]byte, 0, len(l)*(encodedState+16))
	for name, s := range l {
		b = append(binary.LittleEndian.AppendUint16(s.append(b), uint16(len(name))), name...)
	}
	return b
}

// Scan implements sql.Scanner.
func (l *listing) Scan(value any) error {
	b, _ := value.([]byte)
	*l = make(listing, len(b)/(encodedState+12))
	for len(b) > 0 {
		const header = encodedState + 2
		if len(b) < header {
			return errDamaged
		}
		end := header + int(binary.LittleEndian.Uint16(b[encodedState:]))
		if len(b) < end {
			return errDamaged
		}
		(*l)[string(b[header:end])], b = decodeState(b), b[end:]
	}
	return nil
}

// A tree has listings by folder. The root is ".".
type tree map[string]listing

func (t tree) at(p string) state { return t[path.Dir(p)][path.Base(p)] }

func (t tree) set(p string, s state) {
	dir := path.Dir(p)
	if s.kind == absent {
		delete(t[dir], path.Base(p))
		return
	}
	if t[dir] == nil {
		t[dir] = listing{}
	}
	t[dir][path.Base(p)] = s
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// within reports whether p is dir or lies below it.
func within(dir, p string) bool {
	rest, ok := strings.CutPrefix(p, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}
