package skill

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
)

// A stamp tells whether a file or folder has changed, without reading it.
type stamp struct {
	path string
	info fs.FileInfo // nil if there was nothing
	// fresh marks what was written so lately that another write could leave its time as it is.
	fresh bool
}

func stampOf(path string) stamp {
	const clockTick = 20 * time.Millisecond
	info, _ := os.Stat(path)
	return stamp{path, info, info != nil && time.Since(info.ModTime()).Abs() < clockTick}
}

func (s stamp) changed() bool {
	now, _ := os.Stat(s.path)
	if now == nil || s.info == nil {
		return now != s.info
	}
	return s.fresh || now.Size() != s.info.Size() || now.Mode() != s.info.Mode() || !now.ModTime().Equal(s.info.ModTime()) || !os.SameFile(now, s.info)
}

func anyChanged(stamps []stamp) bool {
	const batch = 128 // enough to be worth a goroutine
	if len(stamps) <= batch {
		return slices.ContainsFunc(stamps, stamp.changed)
	}
	var changed atomic.Bool
	var group sync.WaitGroup
	for part := range slices.Chunk(stamps, batch) {
		group.Go(func() { changed.CompareAndSwap(false, anyChanged(part)) })
	}
	group.Wait()
	return changed.Load()
}

// A place is where a skill lies.
type place struct {
	named    string // the folder in which its SKILL.md was found
	manifest string // that file, with all links followed
}

// folder returns where the skill's other files are. A link to another folder's
// SKILL.md stands for that folder.
func (p place) folder() (string, error) {
	if filepath.Base(p.manifest) == Manifest {
		return filepath.Dir(p.manifest), nil
	}
	return filepath.EvalSymlinks(p.named)
}

// A reader gathers a skill's files. A link that stays inside becomes a copy, and
// one that leaves is omitted.
type reader struct {
	place
	root    string
	content protocol.SkillBundle
	bytes   int64
	stamps  []stamp
}

// read returns a skill's bundle, and the stamps of all that it looked at.
func (p place) read() (b *Bundle, stamps []stamp, err error) {
	r := &reader{place: p, content: protocol.SkillBundle{Folder: filepath.Base(p.named)}}
	if r.root, err = p.folder(); err == nil {
		err = r.addFolder(r.root, "", nil)
	}
	if err == nil {
		err = r.addFile(r.stamp(p.manifest), Manifest)
	}
	if err == nil {
		b, err = Parse(r.content)
	}
	return b, r.stamps, err
}

func (r *reader) stamp(path string) stamp {
	r.stamps = append(r.stamps, stampOf(path))
	return r.stamps[len(r.stamps)-1]
}

func (r *reader) addFolder(dir, prefix string, above []string) error {
	r.stamp(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	above = append(above, dir)
	for _, entry := range entries {
		name, real := path.Join(prefix, entry.Name()), filepath.Join(dir, entry.Name())
		if name == Manifest || ignored(entry.Name()) {
			continue
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			real, _ = filepath.EvalSymlinks(real)
		}
		if len(r.stamps)+len(r.content.Omitted) > 3*MaxFiles {
			return errTooLarge()
		}
		if !validPath(name) || !sandbox.Within(r.root, real) || slices.Contains(above, real) {
			r.content.Omitted = append(r.content.Omitted, name)
			continue
		}
		switch found := r.stamp(real); {
		case found.info != nil && found.info.IsDir():
			err = r.addFolder(real, name, above)
		case found.info != nil && found.info.Mode().IsRegular():
			err = r.addFile(found, name)
		default:
			r.content.Omitted = append(r.content.Omitted, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addFile(found stamp, name string) error {
	if found.info == nil || !found.info.Mode().IsRegular() {
		return errors.New(i18n.English("its SKILL.md is not a file, or is a link to nothing"))
	}
	if r.bytes += found.info.Size(); r.bytes > MaxBytes || len(r.content.Files) == MaxFiles {
		return errTooLarge()
	}
	file, err := os.Open(found.path)
	if err != nil {
		return err
	}
	defer file.Close()
	data := make([]byte, found.info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return &fs.PathError{Op: "read", Path: found.path, Err: err}
	}
	r.content.Files = append(r.content.Files, protocol.SkillFile{Path: name, Data: data, Executable: found.info.Mode()&0o100 != 0})
	return nil
}
