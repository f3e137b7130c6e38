package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"suna/internal/sandbox"
)

// The system calls are made directly, because go-landlock confines every thread
// of a process, and here each thread has rules of its own.

const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_FILE
	// connectRights are for unix sockets that were made outside the sandbox.
	connectRights = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	deviceRights  = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	writeRights   = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM
	// fileRights are those that a rule may give on what is not a folder.
	fileRights = readRights | connectRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// A ruleset is a set of Landlock rules. The zero value restricts nothing.
type ruleset struct {
	fd      int
	handled uint64
	err     error
	listed  []stamp // of the folders whose entries got a rule each
}

func createRuleset(handled, scoped uint64) (*ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled, Scoped: scoped}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return &ruleset{fd: int(fd), handled: handled}, nil
}

// scopeSignals keeps this thread and its descendants from signalling others.
func scopeSignals() error {
	// Some kernels refuse moves between folders unless every layer allows them.
	s, err := createRuleset(unix.LANDLOCK_ACCESS_FS_REFER, unix.LANDLOCK_SCOPE_SIGNAL)
	if err != nil {
		return err
	}
	defer s.close()
	s.allow("/", unix.LANDLOCK_ACCESS_FS_REFER)
	return errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), s.enforce())
}

// newRuleset makes the rules for a view, and tells its broker what they cover.
func newRuleset(j jail, r reach, zones []zone, b *broker) (*ruleset, error) {
	alone := j.Tier.Kind == landlock // no mounts close the inner zones
	if j.Tier.ABI == 0 || j.SealOnly && !alone {
		b.covered = []string{"/"}
		return &ruleset{}, nil
	}
	var handled, scoped uint64 = writeRights, 0
	if alone {
		handled |= readRights
	}
	if j.Tier.ABI < abiTruncate {
		handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if j.Tier.ABI >= abiSockets {
		handled |= connectRights
	}
	if !j.SealOnly {
		handled |= deviceRights
		if j.Tier.ABI >= abiScopes {
			scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
		}
	}
	s, err := createRuleset(handled, scoped)
	if err != nil {
		return nil, err
	}
	if alone {
		s.allowZones(j, r, zones, b)
	} else {
		for _, z := range zones {
			if z.level == writable {
				s.allowWrites(z.path, b.gates, b) // mounts close all the other holes
			}
		}
	}
	s.allowSockets(j, r, zones)
	return s, nil
}

// allowZones lets Landlock do the work of mounts.
func (s *ruleset) allowZones(j jail, r reach, zones []zone, b *broker) {
	unreadable, unwritable := zonesBelow(zones, readable), zonesBelow(zones, writable)
	if !j.SealOnly {
		unreadable = append(unreadable, "/dev") // root could read the disk
	}
	if r.Policy.DotFiles != "" {
		unwritable = append(unwritable, filepath.Join(r.Policy.DotFiles, ".any"))
	}
	for _, z := range zones {
		if z.level >= readable {
			s.around(z.path, unreadable, func(path string) { s.allow(path, readRights) })
		}
		if z.level == writable {
			b.divided = b.divided || z.kind == unix.S_IFDIR && holdsAny(z.path, unwritable)
			s.allowWrites(z.path, unwritable, b)
		}
	}
	for _, path := range b.makeSpares() {
		s.allow(path, readRights|writeRights)
	}
}

func (s *ruleset) allowWrites(tree string, holes []string, b *broker) {
	s.around(tree, holes, func(path string) {
		if s.allow(path, writeRights) {
			b.covered = append(b.covered, path)
		}
	})
}

func (s *ruleset) allowDevices(paths ...string) {
	for _, path := range paths {
		s.allow(path, readRights|unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	}
}

// allowSockets opens the unix sockets in the project and in what was granted.
// Others, such as Docker's or a terminal multiplexer's, run commands for anyone.
func (s *ruleset) allowSockets(j jail, r reach, zones []zone) {
	if s.handled&connectRights == 0 {
		return
	}
	open := slices.Concat(r.Policy.Writable, r.Read, r.Write, []string{"/run/nscd", "/run/systemd/userdb", "/var/lib/sss/pipes"})
	if !j.Offline {
		open = append(open, "/run/systemd/resolve")
	}
	closed := zonesBelow(zones, readable)
	for _, path := range open {
		switch {
		case slices.Contains(j.Temps, path) || !r.canRead(path):
		case !j.SealOnly && sandbox.Within(path, r.Policy.DotFiles): // the home folder has such sockets too
		case j.Tier.Kind == namespaces:
			s.allow(path, connectRights)
		default:
			s.around(path, closed, func(path string) { s.allow(path, connectRights) })
		}
	}
}

// around calls allow on as few paths as make up a tree less its holes. A rule
// on a folder covers all below it, so a folder with a hole gets none, and each
// of its other entries gets one.
func (s *ruleset) around(path string, holes []string, allow func(path string)) {
	if slices.Contains(holes, path) {
		return
	}
	if !holdsAny(path, holes) {
		allow(path)
		return
	}
	s.listed = append(s.listed, stampContent(path))
	var inner []string
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		inner = append(inner, filepath.Join(path, entry.Name()))
	}
	for _, hole := range holes { // for a folder that can be crossed but not listed
		for ; hole != path && sandbox.Within(path, hole); hole = filepath.Dir(hole) {
			if filepath.Dir(hole) == path && !slices.Contains(inner, hole) {
				inner = append(inner, hole)
			}
		}
	}
	for _, entry := range inner {
		s.around(entry, holes, allow)
	}
}

// allow adds a rule, unless the path is missing or a link.
func (s *ruleset) allow(path string, rights uint64) bool {
	if s.handled == 0 {
		return false
	}
	fd, err := openPath(path)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return false
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & s.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(s.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // EBADFD: a file of the kernel's own, which needs no rule
		s.err = fmt.Errorf("adding a Landlock rule for %s: %w", path, errno)
	}
	return errno == 0
}

// enforce confines this thread.
func (s *ruleset) enforce() error {
	if s.handled == 0 || s.err != nil {
		return s.err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(s.fd), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func (s *ruleset) close() {
	if s.handled != 0 {
		unix.Close(s.fd)
	}
}
