package skill

import (
	"bytes"
	"embed"
	"io/fs"
	"strings"
	"sync"

	"suna/internal/protocol"
)

//go:embed builtin
var builtinFiles embed.FS

// Builtin returns the skills that come with Suna, which need no confirming. The
// caller must not change the slice.
func Builtin() []Skill { return builtin() }

var builtin = sync.OnceValue(func() (skills []Skill) {
	folders, _ := builtinFiles.ReadDir("builtin")
	for _, folder := range folders {
		root, content := "builtin/"+folder.Name(), protocol.SkillBundle{Folder: folder.Name()}
		_ = fs.WalkDir(builtinFiles, root, func(name string, _ fs.DirEntry, _ error) error {
			if data, err := builtinFiles.ReadFile(name); err == nil {
				content.Files = append(content.Files, protocol.SkillFile{
					Path: strings.TrimPrefix(name, root+"/"), Data: data, Executable: bytes.HasPrefix(data, []byte("#!")),
				})
			}
			return nil
		})
		b, err := Parse(content)
		if err != nil {
			panic(root + ": " + err.Error())
		}
		s := b.Skill()
		s.Source = protocol.BuiltIn
		s.Set(protocol.SkillOn)
		skills = append(skills, s)
	}
	return skills
})
