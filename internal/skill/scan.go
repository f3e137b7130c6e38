package skill

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
)

// How far a search for skills goes.
const (
	maxDepth   = 6
	maxFolders = 20_000
)

// fewStamps is how many files can be checked before each message unnoticed.
const fewStamps = 500

// A Library finds the skills in folders, and remembers them while they stay as
// they are. Its zero value is ready for use.
type Library struct {
	mu    sync.Mutex
	scans map[string]*scan
}

// A scan is what one folder of skills was found to hold.
type scan struct {
	skills []Skill
	read   map[place]*reading
	// stamps are checked each time. In a large collection they cover only each
	// SKILL.md and the folders between skills: Open notices any other change.
	stamps []stamp
	stale  bool
}

type reading struct {
	skill  Skill
	stamps []stamp
}

// In returns the skills in and below a folder, shallow ones first, broken ones
// too. The caller must not change the slice.
func (l *Library) In(root string) []Skill {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.scans[root]
	if last != nil && !last.stale && !anyChanged(last.stamps) {
		return last.skills
	}
	if _, err := os.Lstat(root); err != nil {
		delete(l.scans, root)
		return nil
	}
	if l.scans == nil {
		l.scans = map[string]*scan{}
	}
	l.scans[root] = rescan(root, "", cmp.Or(last, &scan{}))
	return l.scans[root].skills
}

// Named returns the skill of a name that lies directly in a folder and loads. It
// does not scan the folder again, which would make adding many skills quadratic.
func (l *Library) Named(root, name string) (Skill, bool) {
	l.mu.Lock()
	last := l.scans[root]
	l.mu.Unlock()
	var known []Skill
	if last != nil {
		known = last.skills
	} else {
		known = l.In(root)
	}
	var dirs []string
	for _, s := range known {
		if s.Name == name && filepath.Dir(s.Path) == root {
			dirs = append(dirs, s.Path)
		}
	}
	taken, _ := numbered(filepath.Join(root, name))
	for _, dir := range append(dirs, taken...) {
		if s := skillAt(dir); s.State != protocol.SkillBroken && s.Name == name {
			return s, true
		}
	}
	return Skill{}, false
}

// Recheck has the next look at each folder check every file in it.
func (l *Library) Recheck() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.scans {
		s.stale = true
	}
}

// rescan reads what is new or has changed. With a boundary, links are followed
// only within it.
func rescan(root, boundary string, last *scan) *scan {
	search := discover(root, boundary)
	readings := make([]*reading, len(search.places))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range search.places {
		group.Go(func() error {
			if readings[i] = last.read[p]; readings[i] == nil || anyChanged(readings[i].stamps) {
				readings[i] = readAt(p)
			}
			return nil
		})
	}
	_ = group.Wait() // a failure makes a broken skill

	next := &scan{read: make(map[place]*reading, len(readings)), stamps: search.stamps}
	var rest []stamp
	for i, r := range readings {
		next.read[search.places[i]] = r
		next.skills = append(next.skills, r.skill)
		rest = append(rest, r.stamps...)
	}
	if len(rest) <= fewStamps {
		next.stamps = append(next.stamps, rest...)
	}
	next.skills = append(next.skills, search.broken...)
	return next
}

func skillAt(dir string) Skill {
	manifest, err := filepath.EvalSymlinks(filepath.Join(dir, Manifest))
	if err != nil {
		return broken(dir, err)
	}
	return readAt(place{dir, manifest}).skill
}

func readAt(p place) *reading {
	b, stamps, err := p.read()
	if err != nil {
		return &reading{broken(p.named, err), stamps}
	}
	about := b.About
	about.Path = p.named
	return &reading{New(about, func() (*Bundle, error) {
		b, _, err := p.read()
		return b, err
	}), stamps}
}

func broken(dir string, err error) Skill {
	about := protocol.Skill{Name: Slug(filepath.Base(dir)), Path: dir, State: protocol.SkillBroken, Problem: err.Error()}
	return New(about, func() (*Bundle, error) { return nil, err })
}

// A search goes through folders breadth first, looking for SKILL.md files.
type search struct {
	boundary string
	places   []place
	broken   []Skill
	stamps   []stamp
	seen     map[string]bool // folders and manifests, by their real paths
	// links wait until the plain folders are done, so that a skill is known by
	// its own place rather than by an alias.
	queue, links []visit
}

type visit struct {
	named, real string
	depth       int
	inSkill     bool
	manifest    bool // it is a link to a SKILL.md, not a folder
}

func discover(root, boundary string) *search {
	s := &search{boundary: boundary, seen: map[string]bool{}, links: []visit{{named: root}}}
	for len(s.queue)+len(s.links) > 0 {
		if len(s.seen) > maxFolders {
			s.broken = append(s.broken, broken(root, errors.New(i18n.English("the search for skills stopped after %d folders", maxFolders))))
			break
		}
		if len(s.queue) > 0 {
			next := s.queue[0]
			s.queue = s.queue[1:]
			s.enter(next)
		} else {
			next := s.links[0]
			s.links = s.links[1:]
			s.follow(next)
		}
	}
	return s
}

func (s *search) follow(link visit) {
	found := stampOf(link.named)
	s.stamps = append(s.stamps, found)
	dir := link.named
	if link.manifest {
		dir = filepath.Dir(dir)
	}
	link.real, _ = filepath.EvalSymlinks(link.named)
	switch {
	case found.info == nil:
		s.broken = append(s.broken, broken(dir, errors.New(i18n.English("it is a link to nothing"))))
	case !link.manifest && !found.info.IsDir():
	case s.boundary != "" && !sandbox.Within(s.boundary, link.real):
		s.broken = append(s.broken, broken(dir, errors.New(i18n.English("it is a link that leads outside"))))
	case link.manifest:
		s.add(place{dir, link.real})
	default:
		s.enter(link)
	}
}

func (s *search) add(p place) {
	if !s.seen[p.manifest] {
		s.seen[p.manifest] = true
		s.places = append(s.places, p)
	}
}

func (s *search) enter(at visit) {
	if s.seen[at.real] {
		return
	}
	s.seen[at.real] = true
	folder := stampOf(at.named)
	entries, err := os.ReadDir(at.real)
	if err != nil && !at.inSkill {
		s.broken = append(s.broken, broken(at.named, err))
	}
	manifest := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == Manifest })
	switch file := filepath.Join(at.named, Manifest); {
	case manifest >= 0 && entries[manifest].Type()&fs.ModeSymlink != 0:
		s.links = append(s.links, visit{named: file, manifest: true})
	case manifest >= 0:
		s.stamps = append(s.stamps, stampOf(file))
		s.add(place{at.named, filepath.Join(at.real, Manifest)})
	case !at.inSkill:
		s.stamps = append(s.stamps, folder)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
			return e.Name() == "skill.md" || e.Name() == "Skill.md" || e.Name() == "SKILL.MD"
		}) {
			s.broken = append(s.broken, broken(at.named, errors.New(i18n.English("its file must be named SKILL.md, in those capitals"))))
		}
	}
	for _, entry := range entries {
		if at.depth == maxDepth || ignored(entry.Name()) {
			continue
		}
		next := visit{named: filepath.Join(at.named, entry.Name()), depth: at.depth + 1, inSkill: at.inSkill || manifest >= 0}
		if entry.IsDir() {
			next.real = filepath.Join(at.real, entry.Name())
			s.queue = append(s.queue, next)
		} else if entry.Type()&fs.ModeSymlink != 0 && !next.inSkill {
			s.links = append(s.links, next)
		}
	}
}
