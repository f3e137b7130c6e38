package shelf

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/skill"
)

// Folders is the Shelf of a personal machine. A skill's confirmation is kept as
// trust in it, wherever it lies.
type Folders struct {
	Library    *skill.Library
	Trust      Trust
	Project    []skill.Skill // from InProject
	Own        string        // the folder to which skills are added
	Home       string
	Config     *config.Config
	ConfigFile string
}

// Trust records what a person has confirmed.
type Trust interface {
	MarkTrusted([]protocol.Extension) error
	SetTrust(extensions []protocol.Extension, trusted bool) error
}

// installing lets one skill at a time into a folder.
var installing sync.Mutex

// InProject returns the skills under a project's roots, the last root's first.
func InProject(library *skill.Library, roots []string) []skill.Skill {
	var folders [][]skill.Skill
	for _, root := range slices.Backward(roots) {
		folders = append(folders, under(library, root)...)
	}
	return distinct(slices.Concat(folders...))
}

// under returns the skills in each of the folders that agents share.
func under(library *skill.Library, root string) [][]skill.Skill {
	return [][]skill.Skill{library.In(filepath.Join(root, ".agents", "skills")), library.In(filepath.Join(root, ".claude", "skills"))}
}

// Kind is that of a skill as an extension.
const Kind = "skill"

// Extension returns a skill as a thing to trust.
func Extension(s protocol.Skill) protocol.Extension {
	return protocol.Extension{Kind: Kind, Name: s.Name, Path: s.Path, Hash: s.Hash}
}

func extensionsOf(skills []skill.Skill) []protocol.Extension {
	extensions := make([]protocol.Extension, len(skills))
	for i, s := range skills {
		extensions[i] = Extension(s.Skill)
	}
	return extensions
}

// distinct drops the copies and links that people keep for several agents.
func distinct(skills []skill.Skill) []skill.Skill {
	seen := make(map[string]bool, len(skills))
	return slices.DeleteFunc(skills, func(s skill.Skill) bool {
		repeated := seen[s.Hash]
		seen[s.Hash] = s.Hash != ""
		return repeated
	})
}

// List implements Shelf.
func (f Folders) List() ([]skill.Skill, error) {
	folders := [][]skill.Skill{f.Project, f.Library.In(f.Own)}
	if filepath.IsAbs(f.Home) {
		folders = append(folders, under(f.Library, f.Home)...)
	}
	all, inProject := slices.Concat(folders...), len(f.Project)
	all = all[:inProject+len(distinct(all[inProject:]))]

	extensions := extensionsOf(all)
	err := f.Trust.MarkTrusted(extensions)
	for i := range all {
		if all[i].Source = protocol.FromUser; i < inProject {
			all[i].Source = protocol.FromProject
		}
		if extensions[i].Trusted {
			all[i].Set(protocol.SkillOn)
		}
	}
	all = append(all, skill.Builtin()...)
	Settle(all, f.Config)
	return all, err
}

// Enable implements Shelf.
func (f Folders) Enable(skills []skill.Skill, on bool) (err error) {
	off := switchedOff(f.Config)
	for _, s := range skills {
		if key := off[s.Name]; on && key != "" {
			err = errors.Join(err, config.Set(f.ConfigFile, []string{"skills", key, "enabled"}, true))
		} else if !on && key == "" {
			err = errors.Join(err, config.Set(f.ConfigFile, []string{"skills", s.Name, "enabled"}, false))
		}
	}
	if err != nil || !on {
		return err
	}
	return f.Trust.SetTrust(extensionsOf(skills), true)
}

// Replaced implements Shelf.
func (f Folders) Replaced(name string) (skill.Skill, bool) {
	return f.Library.Named(f.Own, name)
}

// Add implements Shelf.
func (f Folders) Add(bundle *skill.Bundle) (_ protocol.Skill, err error) {
	installing.Lock()
	defer installing.Unlock()
	added, _ := f.Replaced(bundle.About.Name)
	if added.Hash != bundle.About.Hash {
		if added, err = bundle.Install(f.Own, added.Path); err != nil {
			return added.Skill, err
		}
	}
	added.Source = protocol.FromUser
	added.Set(protocol.SkillOn)
	return added.Skill, f.Enable([]skill.Skill{added}, true)
}

// Remove deletes only what lies in the data folder: of a link, the link.
func (f Folders) Remove(name, path string) error {
	root, _ := filepath.EvalSymlinks(f.Own)
	for _, s := range f.Library.In(f.Own) {
		if s.Name != name || path != "" && s.Path != path {
			continue
		}
		if parent, _ := filepath.EvalSymlinks(filepath.Dir(s.Path)); sandbox.Within(root, parent) {
			if err := os.RemoveAll(s.Path); err != nil {
				return err
			}
			return f.Trust.SetTrust([]protocol.Extension{Extension(s.Skill)}, false)
		}
	}
	if all, err := f.List(); err != nil {
		return err
	} else if _, ok := skill.Find(all, protocol.SkillRef{Name: name}); !ok {
		return ErrNoSkill(name)
	}
	return protocol.Usage(errors.New(i18n.English("the skill %s is not in Suna's own folder of skills, so it can only be disabled", name)))
}
