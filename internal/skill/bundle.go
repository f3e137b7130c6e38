package skill

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// Manifest is the file that makes a folder a skill.
const Manifest = "SKILL.md"

// The limits of one skill.
const (
	MaxFiles    = 2000
	MaxBytes    = 32 << 20
	maxManifest = 1 << 20
)

// The specification's limits, in characters.
const (
	longestName        = 64
	longestDescription = 1024
)

// A Bundle is a skill with all its files, in memory.
type Bundle struct {
	protocol.SkillBundle
	About protocol.Skill
	Body  string // the instructions
	head  header
}

// A header is front matter, in which any field may have any shape.
type header map[string]yaml.Node

func (h header) text(field string) string { return textOf(h[field]) }

func textOf(node yaml.Node) string {
	if node.Alias != nil {
		node = *node.Alias
	}
	if node.Kind == yaml.SequenceNode { // such as "argument-hint: [file]"
		var items []string
		for _, item := range node.Content {
			items = append(items, item.Value)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if node.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}

func (h header) metadata() (fields header) {
	node := h["metadata"]
	_ = node.Decode(&fields) // what is no mapping has no fields
	return fields
}

// Parse makes a bundle of files that may come from anyone. It takes whatever
// can be made sense of; Check says where that departs from the specification.
func Parse(content protocol.SkillBundle) (*Bundle, error) {
	content.Files = slices.SortedFunc(slices.Values(content.Files), func(a, b protocol.SkillFile) int { return strings.Compare(a.Path, b.Path) })
	b := &Bundle{SkillBundle: content, head: header{}}
	if err := b.validate(); err != nil {
		return nil, err
	}
	manifest, ok := b.file(Manifest)
	if !ok {
		return nil, errors.New(i18n.English("it has no SKILL.md"))
	} else if len(manifest.Data) > maxManifest {
		return nil, errors.New(i18n.English("its SKILL.md is larger than 1 MB"))
	}
	var written header
	text, err := config.StrictText(manifest.Data)
	if err == nil {
		b.Body, err = config.FrontMatter(text, &written)
	}
	if err != nil {
		return nil, errors.New(i18n.English("in its SKILL.md: %s", err))
	}
	for _, field := range slices.Sorted(maps.Keys(written)) {
		b.head[strings.ToLower(field)] = written[field]
	}
	b.About = protocol.Skill{
		Name:        cmp.Or(Slug(b.head.text("name")), Slug(content.Folder)),
		Description: plain.Short(b.head.text("description"), 2*longestDescription),
		Version:     plain.Short(cmp.Or(b.head.text("version"), b.head.metadata().text("version")), 40),
		Arguments:   plain.Short(b.head.text("argument-hint"), 60),
		Manual:      slices.Contains([]string{"true", "yes"}, strings.ToLower(b.head.text("disable-model-invocation"))),
		Hash:        b.hash(),
		State:       protocol.SkillUnconfirmed,
	}
	switch {
	case b.About.Name == "":
		return nil, errors.New(i18n.English("its SKILL.md gives no name"))
	case b.About.Description == "":
		return nil, errors.New(i18n.English("its SKILL.md gives no description, so no model would know when to use it"))
	}
	return b, nil
}

func (b *Bundle) validate() error {
	if len(b.Files) > MaxFiles || b.size() > MaxBytes {
		return errTooLarge()
	}
	for i, f := range b.Files {
		if !validPath(f.Path) || i > 0 && f.Path == b.Files[i-1].Path {
			return errors.New(i18n.English("a skill cannot have a file at %s", plain.Visible(f.Path)))
		}
		for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
			if _, isFile := b.file(dir); isFile {
				return errors.New(i18n.English("a skill cannot have a file at %s", f.Path))
			}
		}
	}
	return nil
}

func errTooLarge() error {
	return errors.New(i18n.English("it has more than %d files or %d MB, the most that a skill may have", MaxFiles, MaxBytes>>20))
}

// validPath reports whether a name stays inside a folder on every system, and
// shows as what it is.
func validPath(name string) bool {
	return len(name) <= 1024 && name != "." && fs.ValidPath(name) && filepath.IsLocal(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.In(r, unicode.Cc, unicode.Cf) }) &&
		!slices.ContainsFunc(strings.Split(name, "/"), ignored)
}

// ignored reports whether a name is that of something that tools leave in a
// folder, which is no part of a skill.
func ignored(name string) bool {
	switch strings.ToLower(name) {
	case ".git", "node_modules", ".venv", "venv", "__pycache__", ".ds_store", "__macosx":
		return true
	}
	return strings.HasPrefix(name, stagingPrefix)
}

func (b *Bundle) file(name string) (protocol.SkillFile, bool) {
	i, ok := slices.BinarySearchFunc(b.Files, name, func(f protocol.SkillFile, name string) int { return strings.Compare(f.Path, name) })
	if !ok {
		return protocol.SkillFile{}, false
	}
	return b.Files[i], true
}

func (b *Bundle) size() (total int) {
	for _, f := range b.Files {
		total += len(f.Data)
	}
	return total
}

func (b *Bundle) hash() string {
	sum := sha256.New()
	for _, f := range b.Files {
		fmt.Fprintf(sum, "%s\x00%t %d\x00", f.Path, f.Executable, len(f.Data))
		sum.Write(f.Data)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Skill returns the skill that the bundle holds.
func (b *Bundle) Skill() Skill { return New(b.About, func() (*Bundle, error) { return b, nil }) }

// Slug turns any name into one that the specification allows, which is safe as
// a folder's name and as a command.
func Slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(name)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slug := []rune(strings.Join(words, "-"))
	slug = slug[:min(len(slug), longestName)]
	for len(string(slug)) > 200 { // a file's name has at most 255 bytes
		slug = slug[:len(slug)-1]
	}
	return norm.NFKC.String(strings.TrimRight(string(slug), "-"))
}
