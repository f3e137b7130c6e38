package skill

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// The sizes past which a skill is worth a remark.
const (
	advisedLines = 500
	advisedBytes = 40_000 // of instructions
	largeSkill   = 5 << 20
)

type findings []protocol.SkillFinding

func (f *findings) add(level protocol.SkillLevel, text string) {
	*f = append(*f, protocol.SkillFinding{Level: level, Text: text})
}

// addList adds a finding about some names, if there are any.
func (f *findings) addList(level protocol.SkillLevel, names []string, text func(list string) string) {
	const most = 5
	if list := plain.Visible(strings.Join(names[:min(len(names), most)], ", ")); len(names) > most {
		f.add(level, text(fmt.Sprintf("%s (+%d)", list, len(names)-most)))
	} else if list != "" {
		f.add(level, text(list))
	}
}

// Check looks for what a person should know before confirming the skill, and
// returns the gravest first. It goes by patterns, so it can be fooled.
func (b *Bundle) Check() []protocol.SkillFinding {
	found := slices.Concat(b.checkContent(), b.checkFiles(), b.checkFormat())
	levels := []protocol.SkillLevel{protocol.SkillDanger, protocol.SkillCaution, protocol.SkillFormat, protocol.SkillNote}
	slices.SortStableFunc(found, func(a, b protocol.SkillFinding) int {
		return cmp.Compare(slices.Index(levels, a.Level), slices.Index(levels, b.Level))
	})
	return found
}

func (b *Bundle) checkFormat() (found findings) {
	remark := func(text string) { found.add(protocol.SkillFormat, text) }
	switch name := b.head.text("name"); {
	case name == "":
		remark(i18n.English("it gives no name, so it goes by its folder's"))
	case name != b.About.Name:
		remark(i18n.English("its name is not up to 64 lower-case letters, digits and hyphens, so it goes by %s", b.About.Name))
	case name != b.Folder && b.Folder != "":
		remark(i18n.English("its name differs from that of its folder, %s", plain.Line(b.Folder)))
	}
	if utf8.RuneCountInString(b.head.text("description")) > longestDescription {
		remark(i18n.English("its description is longer than %d characters", longestDescription))
	}
	if utf8.RuneCountInString(b.head.text("compatibility")) > 500 {
		remark(i18n.English("its compatibility is longer than 500 characters"))
	}
	extra := slices.DeleteFunc(slices.Sorted(maps.Keys(b.head)), func(field string) bool {
		return slices.Contains([]string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}, field)
	})
	found.addList(protocol.SkillFormat, extra, func(list string) string { return i18n.English("has fields outside the specification: %s", list) })
	if metadata, ok := b.head["metadata"]; ok && (metadata.Kind != yaml.MappingNode ||
		slices.ContainsFunc(metadata.Content, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode })) {
		remark(i18n.English("its metadata is not a map of strings"))
	}
	if lines := strings.Count(b.Body, "\n") + 1; lines > advisedLines || len(b.Body) > advisedBytes {
		remark(i18n.English("its instructions are long: %d lines, %d KB", lines, len(b.Body)>>10))
	}
	if _, ok := b.head["allowed-tools"]; ok {
		found.add(protocol.SkillNote, i18n.English("its allowed-tools grant nothing here: the Guard judges every call"))
	}
	return found
}

func (b *Bundle) checkFiles() (found findings) {
	var scripts, programs []string
	for _, f := range b.Files {
		switch _, isText := TextIn(f); {
		case !isText && (isScript(f) || isProgram(f)):
			programs = append(programs, f.Path)
		case isScript(f):
			scripts = append(scripts, f.Path)
		}
	}
	found.addList(protocol.SkillCaution, programs, func(list string) string {
		return i18n.English("has programs or archives that cannot be checked: %s", list)
	})
	found.addList(protocol.SkillCaution, b.Omitted, func(list string) string {
		return i18n.English("has links that leave it, or special files, which are left out: %s", list)
	})
	found.addList(protocol.SkillCaution, scripts, func(list string) string { return i18n.English("has scripts: %s", list) })
	if size := b.size(); size > largeSkill {
		found.add(protocol.SkillCaution, i18n.English("it is large: %d files, %d MB", len(b.Files), size>>20))
	}
	return found
}

// TextIn decodes a file, unless it is binary. The instructions always count as text.
func TextIn(f protocol.SkillFile) (string, bool) {
	utf16 := bytes.HasPrefix(f.Data, []byte{0xff, 0xfe}) || bytes.HasPrefix(f.Data, []byte{0xfe, 0xff})
	if f.Path != Manifest && !utf16 && bytes.IndexByte(f.Data[:min(len(f.Data), 8000)], 0) >= 0 {
		return "", false
	}
	return config.Text(f.Data), true
}

func hasExtension(f protocol.SkillFile, extensions string) bool {
	return slices.Contains(strings.Fields(extensions), strings.ToLower(path.Ext(f.Path)))
}

func isScript(f protocol.SkillFile) bool {
	return bytes.HasPrefix(f.Data, []byte("#!")) || f.Executable && path.Ext(f.Path) == "" ||
		hasExtension(f, ".sh .bash .zsh .fish .py .js .mjs .cjs .ts .rb .pl .php .lua .r .go .ps1 .bat .cmd .vbs .applescript")
}

func isProgram(f protocol.SkillFile) bool {
	return path.Ext(f.Path) == "" || bytes.HasPrefix(f.Data, []byte("\x7fELF")) ||
		hasExtension(f, ".exe .dll .so .dylib .bin .node .pyc .pkl .wasm .class .jar .whl .zip .tar .gz .tgz .xz .bz2 .7z")
}

// checkContent reports the first place where each rule matches, and how many
// more files it matches in.
func (b *Bundle) checkContent() (found findings) {
	all := rules()
	first, files := make([]string, len(all)), make([]int, len(all))
	for _, f := range b.Files {
		text, ok := TextIn(f)
		if !ok {
			continue
		}
		lower := asciiLower(text)
		for i, r := range all {
			if r.scriptsOnly && !isScript(f) {
				continue
			}
			if at := r.find(text, lower); at >= 0 {
				if files[i]++; files[i] == 1 {
					first[i] = fmt.Sprintf("%s:%d\x00%s", f.Path, 1+strings.Count(text[:at], "\n"), excerpt(text, at))
				}
			}
		}
	}
	for i, r := range all {
		place, quote, ok := strings.Cut(first[i], "\x00")
		if files[i] > 1 {
			place += fmt.Sprintf(" (+%d)", files[i]-1)
		}
		if ok {
			found.add(r.level, place+": "+r.say(quote))
		}
	}
	return found
}

// asciiLower keeps every offset as it is, which strings.ToLower does not.
func asciiLower(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// excerpt quotes a text from an offset to the end of its line, with hidden
// characters made visible, and without any secret.
func excerpt(text string, at int) string {
	line, _, _ := strings.Cut(text[at:min(len(text), at+400)], "\n")
	if guard.LooksSecret(line) {
		line = string([]rune(line)[:4]) + "…"
	}
	var shown strings.Builder
	for _, r := range line {
		if concealing(r) || invisible(r) {
			fmt.Fprintf(&shown, "<%U>", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return plain.Short(shown.String(), 100)
}
