package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/skill"
)

// skillFolders is the skillShelf of a personal machine. A skill's confirmation
// is kept as trust in it, wherever it lies.
type skillFolders struct{ *setup }

const skillKind = "skill"

func skillExtension(s protocol.Skill) protocol.Extension {
	return protocol.Extension{Kind: skillKind, Name: s.Name, Path: s.Path, Hash: s.Hash}
}

func skillExtensions(skills []skill.Skill) []protocol.Extension {
	extensions := make([]protocol.Extension, len(skills))
	for i, s := range skills {
		extensions[i] = skillExtension(s.Skill)
	}
	return extensions
}

func (s *setup) ownSkillFolder() string { return s.folder.Join("skills") }

// skillsUnder returns the skills in each of the folders that agents share.
func (s *setup) skillsUnder(root string) [][]skill.Skill {
	return [][]skill.Skill{s.library.In(filepath.Join(root, ".agents", "skills")), s.library.In(filepath.Join(root, ".claude", "skills"))}
}

// loadProjectSkills lists the project's skills for trusting, the nearest first.
func (s *setup) loadProjectSkills() {
	s.project.skills = s.projectSkills()
	s.project.extensions = slices.Grow(s.project.extensions, len(s.project.skills))
	for _, each := range s.project.skills {
		if each.State != protocol.SkillBroken {
			s.project.extensions = append(s.project.extensions, skillExtension(each.Skill))
		}
	}
}

func (s *setup) projectSkills() []skill.Skill {
	var folders [][]skill.Skill
	for _, root := range slices.Backward(s.roots()) {
		folders = append(folders, s.skillsUnder(root)...)
	}
	return distinctSkills(slices.Concat(folders...))
}

// distinctSkills drops the copies and links that people keep for several agents.
func distinctSkills(skills []skill.Skill) []skill.Skill {
	seen := make(map[string]bool, len(skills))
	return slices.DeleteFunc(skills, func(s skill.Skill) bool {
		repeated := seen[s.Hash]
		seen[s.Hash] = s.Hash != ""
		return repeated
	})
}

// withSkillFindings fills in the findings of the skills among some extensions,
// which are worked out only when a person is to see them.
func (p *project) withSkillFindings(extensions []protocol.Extension) []protocol.Extension {
	for i, e := range extensions {
		if found, ok := skill.Find(p.skills, protocol.SkillRef{Name: e.Name, Hash: e.Hash}); ok && e.Kind == skillKind {
			extensions[i].Findings = found.Checked().Summary()
		}
	}
	return extensions
}

func (f skillFolders) list() ([]skill.Skill, error) {
	folders := [][]skill.Skill{f.project.skills, f.library.In(f.ownSkillFolder())}
	if home := f.Env.Home(); filepath.IsAbs(home) {
		folders = append(folders, f.skillsUnder(home)...)
	}
	all, inProject := slices.Concat(folders...), len(f.project.skills)
	all = all[:inProject+len(distinctSkills(all[inProject:]))]

	extensions := skillExtensions(all)
	err := f.store.MarkTrusted(extensions)
	for i := range all {
		if all[i].Source = protocol.FromUser; i < inProject {
			all[i].Source = protocol.FromProject
		}
		if extensions[i].Trusted {
			all[i].Set(protocol.SkillOn)
		}
	}
	all = append(all, skill.Builtin()...)
	off := f.switchedOff()
	skill.Settle(all, func(name string) bool { return off[name] != "" })
	return all, err
}

// switchedOff maps the names of the skills that the settings switch off to their keys there.
func (f skillFolders) switchedOff() map[string]string {
	off := map[string]string{}
	for key, setting := range f.config.Skills {
		if setting.Enabled != nil && !*setting.Enabled {
			off[skill.Slug(key)] = key
		}
	}
	return off
}

func (f skillFolders) enable(skills []skill.Skill, on bool) (err error) {
	off := f.switchedOff()
	for _, s := range skills {
		if key := off[s.Name]; on && key != "" {
			err = errors.Join(err, config.Set(f.configPath(), []string{"skills", key, "enabled"}, true))
		} else if !on && key == "" {
			err = errors.Join(err, config.Set(f.configPath(), []string{"skills", s.Name, "enabled"}, false))
		}
	}
	if err != nil || !on {
		return err
	}
	return f.store.SetTrust(skillExtensions(skills), true)
}

func (f skillFolders) replaced(name string) (skill.Skill, bool) {
	return f.library.Named(f.ownSkillFolder(), name)
}

func (f skillFolders) add(bundle *skill.Bundle) (_ protocol.Skill, err error) {
	f.installing.Lock()
	defer f.installing.Unlock()
	added, _ := f.replaced(bundle.About.Name)
	if added.Hash != bundle.About.Hash {
		if added, err = bundle.Install(f.ownSkillFolder(), added.Path); err != nil {
			return added.Skill, err
		}
	}
	added.Source = protocol.FromUser
	added.Set(protocol.SkillOn)
	return added.Skill, f.enable([]skill.Skill{added}, true)
}

func (f skillFolders) remove(name string) error { return f.removeAt(name, "") }

// removeAt deletes only what lies in the data folder: of a link, the link.
func (f skillFolders) removeAt(name, path string) error {
	root, _ := filepath.EvalSymlinks(f.ownSkillFolder())
	for _, s := range f.library.In(f.ownSkillFolder()) {
		if s.Name != name || path != "" && s.Path != path {
			continue
		}
		if parent, _ := filepath.EvalSymlinks(filepath.Dir(s.Path)); sandbox.Within(root, parent) {
			if err := os.RemoveAll(s.Path); err != nil {
				return err
			}
			return f.store.SetTrust([]protocol.Extension{skillExtension(s.Skill)}, false)
		}
	}
	if all, err := f.list(); err != nil {
		return err
	} else if _, ok := skill.Find(all, protocol.SkillRef{Name: name}); !ok {
		return noSuchSkill(name)
	}
	return protocol.Usage(errors.New(i18n.English("the skill %s is not in Suna's own folder of skills, so it can only be disabled", name)))
}
