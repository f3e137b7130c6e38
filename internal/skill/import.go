package skill

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// An Import is the skills of one source on their way from a client to the daemon.
type Import struct {
	Skills []Skill
	// Checked is what Vet learned of each, for a person to confirm.
	Checked []protocol.Skill

	scratch string
}

// Close removes what was downloaded or unpacked.
func (im *Import) Close() { os.RemoveAll(im.scratch) }

// Only keeps the skills of some names, if any are given.
func (im *Import) Only(names []string) error {
	var kept []Skill
	for _, name := range names {
		found, ok := Find(im.Skills, protocol.SkillRef{Name: name})
		if kept = append(kept, found); !ok {
			return errors.New(i18n.English("the source has no skill %s", name))
		}
	}
	if kept != nil {
		im.Skills = kept
	}
	return nil
}

// Vet has the daemon check each skill. Of those with one name, the first counts.
func (im *Import) Vet(ctx context.Context, daemon protocol.Conn, params protocol.CheckSkillParams) error {
	seen := map[string]bool{}
	for _, s := range im.Skills {
		checked := s.Skill
		if s.State != protocol.SkillBroken && seen[s.Name] {
			checked.State, checked.Problem = protocol.SkillBroken, i18n.English("an earlier skill has the same name")
		} else if s.State != protocol.SkillBroken {
			b, err := s.Open()
			if err != nil {
				return err
			}
			params.Bundle = &b.SkillBundle
			if checked, err = protocol.CheckSkill.Call(ctx, daemon, params); err != nil {
				return err
			}
			checked.Path, seen[s.Name] = s.Path, true
		}
		im.Checked = append(im.Checked, checked)
	}
	return nil
}

// Usable returns those of the checked skills that can be added.
func (im *Import) Usable() []protocol.Skill {
	return slices.DeleteFunc(slices.Clone(im.Checked), func(s protocol.Skill) bool { return s.State == protocol.SkillBroken })
}

// Add sends the daemon the usable skills, as they were when they were checked.
func (im *Import) Add(ctx context.Context, daemon protocol.Conn, agent string) (added []protocol.Skill, err error) {
	for i, checked := range im.Checked {
		if checked.State == protocol.SkillBroken {
			continue
		}
		b, err := im.Skills[i].Open()
		if err != nil {
			return added, err
		}
		stored, err := protocol.AddSkill.Call(ctx, daemon, protocol.AddSkillParams{SkillBundle: b.SkillBundle, Agent: agent})
		if err != nil {
			return added, err
		}
		stored.Findings = checked.Findings
		added = append(added, stored)
	}
	return added, nil
}

// Hold keeps the skills for adding after Close. They go into a file without a name,
// which needs no clearing up however the program ends.
func (im *Import) Hold() error {
	file, err := namelessFile()
	if err != nil {
		return err
	}
	var end int64
	for i, s := range im.Skills {
		if s.State == protocol.SkillBroken {
			continue
		}
		b, err := s.Open()
		if err == nil {
			err = json.NewEncoder(file).Encode(b.SkillBundle)
		}
		start := end
		if err == nil {
			end, err = file.Seek(0, io.SeekCurrent)
		}
		if end > 2*maxArchiveBytes { // as JSON it is a third larger
			err = errArchiveTooLarge()
		}
		if err != nil {
			return errors.Join(err, file.Close())
		}
		size := end - start
		im.Skills[i] = New(s.Skill, func() (*Bundle, error) {
			var content protocol.SkillBundle
			if err := json.NewDecoder(io.NewSectionReader(file, start, size)).Decode(&content); err != nil {
				return nil, err
			}
			return Parse(content)
		})
	}
	return nil
}

// namelessFile returns a temporary file that goes once nothing refers to it.
func namelessFile() (*os.File, error) {
	path, flags := filepath.Join(os.TempDir(), "suna-skills-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL
	if runtime.GOOS == "windows" {
		const deleteOnClose = 0x04000000 // FILE_FLAG_DELETE_ON_CLOSE
		return os.OpenFile(path, flags|deleteOnClose, 0o600)
	}
	defer os.Remove(path)
	return os.OpenFile(path, flags, 0o600)
}
