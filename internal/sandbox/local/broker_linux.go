package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"suna/internal/sandbox"
)

// A broker handles the rules that go by a name, which neither mounts nor
// Landlock can express: a granted file that is yet to be made or is to be
// removed, a new dot-file, and under Landlock alone a new entry beside something
// closed. Such a folder stays closed to commands, and the broker makes the
// allowed changes for them. Under Landlock alone it also keeps commands from the
// attributes of other files, and from other terminals.
type broker struct {
	reach
	jail    jail
	covered []string // where commands can write by themselves
	divided bool     // some writable folder is covered only entry by entry
	gates   []string // closed folders with a granted path in them
	scratch []string // files that were made beside a granted one

	// Landlock's rules are fixed before a command starts. So some empty files and
	// folders get theirs in advance, and are moved into place when needed.
	store                 string
	spareFiles, spareDirs []string
}

func newBroker(j jail, r reach) *broker {
	b := &broker{reach: r, jail: j}
	for _, path := range r.Write {
		gate := filepath.Dir(path)
		for !exists(gate) {
			gate = filepath.Dir(gate)
		}
		if r.canWrite(path) && !r.canWrite(gate) && gate != "/dev" {
			b.gates = append(b.gates, gate)
		}
	}
	return b
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (b *broker) tendsFolders() bool { return b.divided || len(b.gates) > 0 || b.Policy.DotFiles != "" }

func (b *broker) standsInForMounts() bool { return b.jail.Tier.Kind == landlock && !b.jail.SealOnly }

// rules says which calls the broker needs to see. The first rule for a call decides.
func (b *broker) rules() (rules filter) {
	if b.tendsFolders() {
		rules = folderRules()
	}
	if b.standsInForMounts() {
		rules = slices.Concat(rules, attributeRules(), terminalRules())
	}
	return rules
}

// widened is the reach for mounts, under which a program can set the mode and
// times of what the broker made. Landlock still keeps the gates closed.
func (b *broker) widened() reach {
	r := b.reach
	r.Write = slices.Concat(r.Write, slices.DeleteFunc(slices.Clone(b.gates), func(gate string) bool { return !b.canRead(gate) }))
	return r
}

// decide makes a change, refuses it with an errno, or returns errCarryOn.
func (b *broker) decide(c change) (*os.File, error) {
	switch {
	case c.op == opAttribute:
		return nil, b.checkAttributes(c)
	case c.op == opOpen && isTerminal(c.path) && b.standsInForMounts():
		return openTerminal(c)
	case !b.tendsFolders() || isTerminal(c.path):
		return nil, errCarryOn
	}
	if !b.allows(c, c.path) {
		// What exists is guarded by its own rule, which also gives the usual error.
		dir := filepath.Dir(c.path)
		if (dir == b.Policy.DotFiles || slices.Contains(b.gates, dir)) && c.op != opUnlink && c.op != opRmdir && !exists(c.path) {
			return nil, unix.EACCES
		}
		return nil, errCarryOn
	}
	moves := c.op == opRename || c.op == opLink
	if moves && (c.from == "" || !b.allows(c, c.from)) {
		return nil, errCarryOn
	}
	byItself := func(path string) bool { return sandbox.WithinAny(b.covered, filepath.Dir(path)) }
	if byItself(c.path) && (!moves || byItself(c.from)) {
		return nil, errCarryOn
	}
	if c.op == opOpen {
		return b.open(c)
	}
	return nil, b.alter(c)
}

// checkAttributes leaves an allowed change to the kernel, so that it is made with
// the caller's own rights. A program could swap the path meanwhile.
func (b *broker) checkAttributes(c change) error {
	path := c.path
	if b.canWrite(path) || slices.Contains(b.scratch, path) || path == "/dev/null" || !exists(path) || isTerminal(path) && holdsTerminal(c) {
		return errCarryOn
	}
	return unix.EPERM
}

func (b *broker) allows(c change, path string) bool {
	switch {
	case slices.Contains(b.scratch, path):
		return true
	case c.op == opOpen:
		return b.canWrite(path) || b.isScratch(c)
	case c.op == opMkdir:
		return b.canWrite(path) || b.leadsToGrant(path)
	case c.op == opLink && path == c.from:
		return b.canWrite(path)
	}
	return b.checkTree(path) == nil
}

// isScratch reports whether a call makes a new file beside a granted one, as sed
// and git do in order to replace it.
func (b *broker) isScratch(c change) bool {
	dir, name := filepath.Split(c.path)
	return c.flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL && b.canRead(c.path) && !exists(c.path) &&
		slices.ContainsFunc(b.Write, func(grant string) bool {
			grantDir, grantName := filepath.Split(grant)
			info, err := os.Lstat(grant)
			// A hidden one must be named after it, as .gitconfig.lock is.
			named := name[0] != '.' || strings.HasPrefix(name, grantName+".") || strings.HasPrefix(name, "."+grantName+".")
			return grantDir == dir && (err != nil || !info.IsDir()) && named
		})
}

func (b *broker) open(c change) (*os.File, error) {
	const passed = unix.O_ACCMODE | unix.O_APPEND | unix.O_TRUNC | unix.O_CREAT | unix.O_EXCL | unix.O_SYNC
	flags := c.flags & passed
	info, err := os.Lstat(c.path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return nil, errCarryOn
	case err == nil || flags&unix.O_CREAT == 0:
		return openExact(c.path, flags, 0o600)
	case takeSpare(&b.spareFiles, c.path):
		flags &^= unix.O_CREAT | unix.O_EXCL
	}
	file, err := openExact(c.path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	if !b.canWrite(c.path) {
		b.scratch = append(b.scratch, c.path)
	}
	_ = file.Chmod(c.permissions()) // some file systems have no modes
	return file, nil
}

// alter makes a change other than opening a file.
func (b *broker) alter(c change) error {
	dir, err := openPath(filepath.Dir(c.path))
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	name := filepath.Base(c.path)
	switch c.op {
	case opMkdir:
		return b.mkdir(c, dir)
	case opUnlink:
		return unix.Unlinkat(dir, name, 0)
	case opRmdir:
		return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
	case opSymlink:
		return unix.Symlinkat(c.from, dir, name)
	case opMknod:
		if c.mode&unix.S_IFMT != unix.S_IFIFO {
			return errCarryOn
		}
		return unix.Mkfifoat(dir, name, uint32(c.permissions()))
	}
	fromDir, err := openPath(filepath.Dir(c.from))
	if err != nil {
		return err
	}
	defer unix.Close(fromDir)
	if c.op == opLink {
		return unix.Linkat(fromDir, filepath.Base(c.from), dir, name, 0)
	}
	return unix.Renameat2(fromDir, filepath.Base(c.from), dir, name, uint(c.flags)&^unix.RENAME_WHITEOUT)
}

func (b *broker) mkdir(c change, parent int) error {
	// A folder that only leads to a granted path must not come with rights.
	if b.canWrite(c.path) && takeSpare(&b.spareDirs, c.path) {
		b.covered = append(b.covered, c.path)
	} else if err := unix.Mkdirat(parent, filepath.Base(c.path), 0o700); err != nil {
		return err
	}
	dir, err := openFolder(c.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	_ = dir.Chmod(c.permissions()) // some file systems have no modes
	return nil
}

// makeSpares returns the paths of new spares, if the view can use any.
func (b *broker) makeSpares() []string {
	const spareFiles, spareDirs = 64, 16
	if !b.tendsFolders() || b.jail.Spares == "" || os.MkdirAll(sparesOf(b.jail), 0o700) != nil {
		return nil
	}
	var err error
	if b.store, err = os.MkdirTemp(sparesOf(b.jail), ""); err != nil {
		return nil
	}
	for i := range spareFiles + spareDirs {
		path := filepath.Join(b.store, strconv.Itoa(i))
		if i < spareFiles && unix.Mknod(path, unix.S_IFREG|0o600, 0) == nil {
			b.spareFiles = append(b.spareFiles, path)
		} else if i >= spareFiles && unix.Mkdir(path, 0o700) == nil {
			b.spareDirs = append(b.spareDirs, path)
		}
	}
	return slices.Concat(b.spareFiles, b.spareDirs)
}

// takeSpare moves a spare to a path where nothing is yet.
func takeSpare(spares *[]string, path string) bool {
	if len(*spares) == 0 {
		return false
	}
	dir, err := openPath(filepath.Dir(path))
	if err != nil {
		return false
	}
	defer unix.Close(dir)
	spare := (*spares)[0]
	now := []unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}} // or make would think it old
	_ = unix.UtimesNanoAt(unix.AT_FDCWD, spare, now, unix.AT_SYMLINK_NOFOLLOW)
	if unix.Renameat2(unix.AT_FDCWD, spare, dir, filepath.Base(path), unix.RENAME_NOREPLACE) != nil {
		return false
	}
	*spares = (*spares)[1:]
	return true
}

func (b *broker) discard() {
	if b.store != "" {
		os.RemoveAll(b.store)
	}
}

func sparesOf(j jail) string { return filepath.Join(j.Spares, fmt.Sprintf("spares-%x", j.Mark>>32)) }

func removeSpares(j jail) {
	if j.Spares != "" && j.Tier.Kind == landlock {
		os.RemoveAll(sparesOf(j))
	}
}
