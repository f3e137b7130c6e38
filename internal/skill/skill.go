// Package skill reads, vets, lists and delivers Agent Skills: folders that hold a
// SKILL.md of instructions, and any files that those refer to.
package skill

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// A Skill is what is known of a skill without holding its files. They may be in
// a folder, in the program or in a database.
type Skill struct {
	protocol.Skill
	open  func() (*Bundle, error)
	check func() []protocol.SkillFinding
}

// ErrChanged says that a skill's files are no longer those that were listed.
var ErrChanged = errors.New("the skill has just changed")

// New makes a skill whose files open can get.
func New(about protocol.Skill, open func() (*Bundle, error)) Skill {
	s := Skill{Skill: about, open: open}
	s.check = sync.OnceValue(func() []protocol.SkillFinding {
		if about.State == protocol.SkillBroken {
			return nil
		}
		b, err := s.Open()
		if err != nil {
			return []protocol.SkillFinding{{Level: protocol.SkillDanger, Text: i18n.English("could not be checked: %s", err)}}
		}
		return b.Check()
	})
	return s
}

// Open returns the files, if they still have the skill's Hash.
func (s Skill) Open() (*Bundle, error) {
	b, err := s.open()
	if err == nil && b.About.Hash != s.Hash {
		return nil, ErrChanged
	}
	return b, err
}

// Checked describes the skill with its findings, which are worked out only once.
func (s Skill) Checked() protocol.Skill {
	s.Findings = s.check()
	return s.Skill
}

// Set changes the state.
func (s *Skill) Set(state protocol.SkillState) {
	s.State, s.Enabled = state, state == protocol.SkillOn
}

// Settle decides between skills of one name, of which the first takes precedence,
// and switches some off. One that is not confirmed overrides nothing.
func Settle(skills []Skill, off func(name string) bool) {
	used := make(map[string]int, len(skills))
	for i := range skills {
		s := &skills[i]
		if s.State == protocol.SkillBroken {
			continue
		}
		if first, ok := used[s.Name]; ok {
			s.Set(protocol.SkillShadowed)
			s.Problem = i18n.English("the skill in %s has the same name, and is used instead", skills[first].Path)
			continue
		}
		if s.Enabled {
			used[s.Name] = i
		}
		if off(s.Name) {
			s.Set(protocol.SkillOff)
		}
	}
}

// Find returns the skill of a name that takes precedence, or would once confirmed.
func Find(skills []Skill, ref protocol.SkillRef) (found Skill, ok bool) {
	name := Slug(ref.Name)
	for _, s := range skills {
		if s.Name == name && cmp.Or(ref.Hash, s.Hash) == s.Hash && cmp.Or(ref.Path, s.Path) == s.Path {
			if found, ok = s, true; s.State != protocol.SkillBroken {
				break
			}
		}
	}
	return found, ok
}

// InUse refers to the skill of a name that is switched on, if there is one.
func InUse(skills []Skill, name string) protocol.SkillRef {
	if i := slices.IndexFunc(skills, func(s Skill) bool { return s.Enabled && s.Name == name }); i >= 0 {
		return skills[i].Ref()
	}
	return protocol.SkillRef{Name: name}
}

// Allowed reports whether a list of patterns, such as an agent's, lets a skill
// through. A nil list lets all through.
func Allowed(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if matched, _ := path.Match(strings.ToLower(pattern), name); matched || Slug(pattern) == name {
			return true
		}
	}
	return patterns == nil
}

func modeOf(f protocol.SkillFile) fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}
