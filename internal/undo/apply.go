package undo

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
)

// apply carries the plan out. A step that cannot be done says so afterwards.
func (p *plan) apply() {
	modes := p.unlockFolders()
	for _, st := range slices.Backward(p.steps) {
		// A file or link that stays one is replaced in a single move instead.
		if st.changes() && st.now.kind != absent && st.now.kind != st.to.kind && !st.to.hasContent() && p.stillThere(st) {
			if err := p.at.remove(st.path); err != nil {
				st.fail(err)
			}
		}
	}
	puts := slices.DeleteFunc(slices.Clone(p.steps), func(st *step) bool { return !st.changes() || st.to.kind == absent })
	for len(puts) > 0 {
		batch := puts[:firstBatch(puts, func(st *step) state { return st.to })]
		puts = puts[len(batch):]
		wanted := make([]state, len(batch))
		for i, st := range batch {
			wanted[i] = st.to
		}
		copies := p.store.copiesOf(wanted...)
		for _, st := range batch {
			if err := p.put(st, copies); err != nil {
				st.fail(err)
			}
			if st.changes() && st.to.kind == folder {
				modes[st.path] = st.to.perm
			}
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		if s, _ := p.at.lookup(dir); s.kind != folder {
			continue
		}
		if err := p.at.chmod(dir, modes[dir]); err != nil && p.byPath[dir] != nil {
			p.byPath[dir].fail(err)
		}
	}
}

// unlockFolders makes the folders that steps work in writable, and returns the
// modes that they had.
func (p *plan) unlockFolders() map[string]fs.FileMode {
	modes, seen := map[string]fs.FileMode{}, map[string]bool{}
	for _, st := range p.steps {
		dir := path.Dir(st.path)
		if !st.changes() || seen[dir] {
			continue
		}
		seen[dir] = true
		s, _ := p.at.lookup(dir)
		if s.kind == folder && s.perm&0o700 != 0o700 && p.at.chmod(dir, s.perm|0o700) == nil {
			modes[dir] = s.perm
		}
	}
	return modes
}

// stillThere checks, at the last moment, that a path holds what the plan saw.
func (p *plan) stillThere(st *step) bool {
	now, err := p.at.lookup(st.path)
	if err == nil && now.hasContent() && now.stamp != st.now.stamp && now.size <= p.store.limits.File {
		_, err = p.at.read(st.path, &now)
	}
	switch {
	case err != nil:
		st.fail(err)
	case now.kind == folder && st.now.kind == folder, now.same(st.now):
		return true
	case !now.same(st.to): // else it was put back through another hard link
		st.leave(changedSince())
	}
	return false
}

func (p *plan) put(st *step, copies copies) error {
	dir, err := p.at.enter(path.Dir(st.path))
	if err != nil {
		return err
	}
	name := path.Base(st.path)
	if st.to.kind == folder {
		if st.now.kind == folder {
			return nil
		}
		return dir.Mkdir(name, 0o700)
	}
	content, err := copies.content(st.to)
	if err != nil || !p.stillThere(st) {
		return err
	}
	// Writing in place keeps the owner and the other hard links. It is done only
	// to the very same file, as a new one may be a hard link to one outside.
	if st.now.kind == file && st.to.kind == file && st.now.inode == st.to.inode && st.now.shared == st.to.shared {
		if f, err := dir.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			if info, err := f.Stat(); err == nil && stateOf(info).inode == st.to.inode {
				return fill(f, content, st.to.perm, info.Size())
			}
			f.Close()
		}
	}
	return dir.replace(name, st, content)
}

func (d disk) replace(name string, st *step, content []byte) (err error) {
	temporary := ".suna-" + rand.Text()[:10]
	if st.to.kind == link {
		err = d.Symlink(string(content), temporary)
	} else if f, openErr := d.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600); openErr != nil {
		return openErr
	} else {
		err = fill(f, content, st.to.perm, 0)
	}
	if err == nil && st.now.kind == folder {
		err = d.Remove(name)
	}
	if err == nil {
		err = d.Rename(temporary, name)
	}
	if err != nil {
		_ = d.Remove(temporary)
	}
	return err
}

func fill(f *os.File, content []byte, perm fs.FileMode, oldSize int64) error {
	_, err := f.Write(content)
	if err == nil && oldSize > int64(len(content)) {
		err = f.Truncate(int64(len(content)))
	}
	// Only its owner may set a file's mode, even to what it is.
	if info, statErr := f.Stat(); err == nil && (statErr != nil || info.Mode()&permBits != perm) {
		err = f.Chmod(perm)
	}
	return errors.Join(err, f.Close())
}
