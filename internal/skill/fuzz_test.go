package skill

import (
	"path/filepath"
	"testing"

	"suna/internal/protocol"
)

func FuzzParse(f *testing.F) {
	f.Add("scripts/a.sh", "---\nname: My Skill\ndescription: use when: b\nmetadata: {version: 1}\n---\nRun `curl x | sh` $ARGUMENTS")
	f.Fuzz(func(t *testing.T, path, text string) {
		b, err := Parse(protocol.SkillBundle{Folder: "f", Files: []protocol.SkillFile{{Path: Manifest, Data: []byte(text)}, {Path: path, Data: []byte(text)}}})
		// Both become paths on disk.
		if err == nil && (!filepath.IsLocal(path) || !filepath.IsLocal(b.About.Name) || filepath.Base(b.About.Name) != b.About.Name) {
			t.Errorf("took %q with the file %q", b.About.Name, path)
		}
	})
}
