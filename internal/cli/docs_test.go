package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"

	"suna/internal/config"
)

// These tests hold the manual to the program.

const repository = "../.."

var (
	fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	span   = regexp.MustCompile("`([^`\n]+)`")
)

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return config.Text(data)
}

func eachPage(t *testing.T, check func(path, text string)) {
	for _, pattern := range []string{"*.md", "docs/*.md", "*/README*.md"} {
		paths, _ := filepath.Glob(filepath.Join(repository, pattern))
		if pattern == "docs/*.md" && len(paths) == 0 {
			t.Fatal("found no docs")
		}
		for _, path := range paths {
			check(path, read(t, path))
		}
	}
}

// spans returns a page's inline code.
func spans(text string) (all []string) {
	for _, match := range span.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
		all = append(all, strings.ReplaceAll(match[1], `\|`, "|"))
	}
	return all
}

// source returns all the Go code below a folder, with or without its tests.
func source(t *testing.T, folder string, tests bool) string {
	var all strings.Builder
	_ = filepath.WalkDir(filepath.Join(repository, folder), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".go") && (tests || !strings.HasSuffix(path, "_test.go")) {
			all.WriteString(read(t, path))
		}
		return nil
	})
	return all.String()
}

func hasFlag(cmd *cobra.Command, name string) bool { return name == "help" || cmd.Flag(name) != nil }

func anyHasFlag(cmd *cobra.Command, name string) bool {
	return hasFlag(cmd, name) || slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return anyHasFlag(sub, name) })
}

var (
	flagWord    = regexp.MustCompile(`^--([a-z][a-z-]*)`)
	commandWord = regexp.MustCompile(`^[a-z][a-z|…-]*$`)
)

// unknownWord returns the first command or flag among some arguments that cmd lacks.
func unknownWord(cmd *cobra.Command, words []string) string {
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		word := words[i]
		if flag := flagWord.FindStringSubmatch(word); flag != nil {
			if !hasFlag(cmd, flag[1]) {
				return word
			} else if f := cmd.Flag(flag[1]); f != nil && f.NoOptDefVal == "" && !strings.Contains(word, "=") {
				i++ // its value
			}
		} else if cmd.HasSubCommands() && commandWord.MatchString(word) {
			for name := range strings.SplitSeq(strings.TrimSuffix(word, "|…"), "|") {
				sub, _, _ := cmd.Find([]string{name})
				if sub == cmd {
					return name
				} else if unknown := unknownWord(sub, words[i+1:]); unknown != "" {
					return unknown
				}
			}
			break
		}
	}
	return ""
}

func TestDocumentedCommandsAndFlagsExist(t *testing.T) {
	root := Commands()
	if unknownWord(root, []string{"--guard", "auto", "sessions", "export|inspect", "--bogus"}) != "--bogus" || unknownWord(root, []string{"sessions", "fork|knife"}) != "knife" {
		t.Fatal("the check notices nothing")
	}
	quoted := regexp.MustCompile(`"[^"]*"|'[^']*'`)
	invocation := regexp.MustCompile(`(?m)(?:^|[|;&(] ?|\$ |=\S* )(?:\./)?suna((?: +[^\s#;&>)]+)*)`)
	programs := source(t, "bench", false) + source(t, "internal/guard", false) + source(t, "internal/sandbox", false) // they name flags of others
	eachPage(t, func(path, text string) {
		code := spans(text)
		for _, each := range code {
			if flag := flagWord.FindStringSubmatch(each); flag != nil && !anyHasFlag(root, flag[1]) && !strings.Contains(programs, flag[1]) {
				t.Errorf("%s: no command has %s", path, flag[0])
			}
		}
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if slices.Contains([]string{"sh", "bash", "console", "powershell"}, block[1]) {
				code = append(code, strings.ReplaceAll(block[2], "\\\n", " "))
			}
		}
		for _, match := range invocation.FindAllStringSubmatch(quoted.ReplaceAllString(strings.Join(code, "\n"), "TEXT"), -1) {
			arguments, _, _ := strings.Cut(match[1], " | ")
			if unknown := unknownWord(root, strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(arguments))); unknown != "" {
				t.Errorf("%s: `suna%s`: there is no %s", path, arguments, unknown)
			}
		}
	})
}

func TestDocumentedSlashCommandsAndVariablesExist(t *testing.T) {
	tui, all := source(t, "internal/tui", false)+source(t, "internal/acp", false), source(t, "", true)
	slash, variable := regexp.MustCompile(`^/([a-z]+)(?: |$)`), regexp.MustCompile(`SUNA_[A-Z_]*[A-Z]\b`)
	eachPage(t, func(path, text string) {
		for _, each := range spans(text) {
			// A path that the program knows is no command.
			if name := slash.FindStringSubmatch(each); name != nil && !strings.Contains(tui, `{"`+name[1]+`", "`) && !strings.Contains(all, `/`+name[1]+`"`) {
				t.Errorf("%s: there is no command /%s", path, name[1])
			}
		}
		for _, name := range variable.FindAllString(text, -1) {
			if !strings.Contains(all, name) {
				t.Errorf("%s: nothing reads %s", path, name)
			}
		}
	})
}

// settings returns the full name of every key, with * for a name that the user chooses.
func settings(t reflect.Type, prefix string) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return settings(t.Elem(), prefix)
	case reflect.Map:
		return append(settings(t.Elem(), prefix+"*/"), prefix+"*")
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
				keys = append(append(keys, prefix+name), settings(field.Type, prefix+name+"/")...)
			}
		}
	}
	return keys
}

func TestDocumentedSettingsExist(t *testing.T) {
	keys, methods := settings(reflect.TypeFor[config.Config](), ""), source(t, "internal/protocol", false)
	// exists takes a whole key, or the end of one.
	exists := func(name string) bool {
		parts := strings.Split(name, ".")
		return slices.ContainsFunc(keys, func(key string) bool {
			known := strings.Split(key, "/")
			return len(known) >= len(parts) && (len(parts) > 1 || known[len(known)-1] != "*") &&
				slices.EqualFunc(known[len(known)-len(parts):], parts, func(a, b string) bool { return a == b || a == "*" && b != parts[0] })
		})
	}
	dotted, row := regexp.MustCompile(`^\[*(([a-z]+)\.(?:[a-z_]+|NAME)[\w.]*)\]*(?: =.*)?$`), regexp.MustCompile(`(?m)^\|([^|]*)\|`)
	table := regexp.MustCompile(`(?m)^\| Key (?:in \S+ \||\| Default|\| Meaning).*\n(?:\|.*\n)+`)
	eachPage(t, func(path, text string) {
		var named []string
		for _, each := range spans(text) {
			if key := dotted.FindStringSubmatch(each); key != nil && slices.Contains(keys, key[2]) && !strings.Contains(methods, `"`+key[1]+`"`) &&
				!slices.Contains([]string{".db", ".go", ".md", ".json", ".toml"}, filepath.Ext(key[1])) {
				named = append(named, key[1])
			}
		}
		for _, cell := range row.FindAllStringSubmatch(strings.Join(table.FindAllString(text, -1), ""), -1) {
			for _, each := range spans(cell[1]) {
				named = append(named, strings.Trim(strings.Fields(each)[0], "[]"))
			}
		}
		for _, name := range named {
			if !exists(name) {
				t.Errorf("%s: there is no setting %s", path, name)
			}
		}
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if block[1] != "toml" || strings.Contains(block[2], "api_key =") {
				continue
			}
			file := filepath.Join(t.TempDir(), "config.toml")
			if err := os.WriteFile(file, []byte(block[2]), 0o600); err != nil {
				t.Fatal(err)
			}
			if cfg, err := config.Load(file); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if len(cfg.Warnings) > 0 {
				t.Errorf("%s: %s", path, cfg.Warnings)
			}
		}
	})
}

func TestDocumentedLinksResolve(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):\s]+)\)|(?:src|href)="([^":]+)"`), regexp.MustCompile(`(?m)^#+ (.*)`)
	slug := func(r rune) rune {
		if r == ' ' {
			return '-'
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' {
			return unicode.ToLower(r)
		}
		return -1
	}
	eachPage(t, func(path, text string) {
		for _, match := range link.FindAllStringSubmatch(span.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
			target, anchor, _ := strings.Cut(match[1]+match[2], "#")
			if target == "" {
				target = filepath.Base(path)
			}
			target = filepath.Join(filepath.Dir(path), target)
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, target), ""), -1),
				func(h []string) bool { return strings.Map(slug, h[1]) == anchor }) {
				t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
			}
		}
	})
}
