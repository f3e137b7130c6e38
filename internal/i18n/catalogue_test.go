package i18n_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"suna/internal/cli"
	"suna/internal/config"
	"suna/internal/i18n"
)

func TestCatalogueMatchesSource(t *testing.T) {
	used := textsInSource(t)
	for _, text := range cli.HelpTexts(cli.Commands()) {
		used[*text] = "the help"
	}
	for _, text := range systemErrors {
		used[text] = "the system"
	}
	maps.Copy(used, builtInSkills(t))
	translated := map[string]string{}
	names, _ := filepath.Glob("zh/*.toml")
	for _, name := range names {
		data, _ := os.ReadFile(name)
		var entries map[string]string
		if err := toml.Unmarshal(data, &entries); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for english, chinese := range entries {
			if other, ok := translated[english]; ok && other != chinese {
				t.Errorf("%s: %q is %q here but %q in another file", name, english, chinese, other)
			}
			if translated[english] = chinese; i18n.Zh.Exact(english) != chinese {
				t.Errorf("%s: %q is read as %q", name, english, i18n.Zh.Exact(english))
			}
			if _, ok := used[english]; !ok {
				t.Errorf("%s: %q is not in the source", name, english)
			}
			if strings.TrimSpace(chinese) == "" {
				t.Errorf("%s: the translation of %q is empty", name, english)
			}
			if !maps.Equal(verbs(english), verbs(chinese)) {
				t.Errorf("%s: %q and %q format different arguments", name, english, chinese)
			}
			if flags := regexp.MustCompile(`--[a-z][a-z-]*`); used[english] == "the help" &&
				(strings.Count(english, "`") != strings.Count(chinese, "`") || len(flags.FindAllString(english, -1)) != len(flags.FindAllString(chinese, -1))) {
				t.Errorf("%s: %q and %q name different flags or values", name, english, chinese)
			}
		}
	}
	for format, place := range used {
		if _, ok := translated[format]; !ok {
			t.Errorf("%s: no Chinese for %q", place, format)
		}
	}
}

// systemErrors are those that most often end a message.
var systemErrors = []string{"no such file or directory", "permission denied", "is a directory", "not a directory", "connection refused",
	"no space left on device", "read-only file system", "address already in use", "executable file not found in $PATH"}

func builtInSkills(t *testing.T) map[string]string {
	descriptions := map[string]string{}
	paths, _ := filepath.Glob("../skill/builtin/*/SKILL.md")
	for _, path := range paths {
		var skill struct{ Description string }
		text, _ := config.ReadText(path)
		if _, err := config.FrontMatter(text, &skill); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		descriptions[skill.Description] = path
	}
	return descriptions
}

// A message that is made in English must find its way back to its own format.
func TestEveryMessageIsTranslatedAfterItIsMade(t *testing.T) {
	verb := regexp.MustCompile(`%(\[\d\])?[.\d]*[a-z]`)
	for format, place := range textsInSource(t) {
		args := []any{"11", "22", "33", "44", "55", "66"}[:len(verbs(format))]
		message := fmt.Sprintf(verb.ReplaceAllString(format, "%${1}s"), args...)
		want := fmt.Sprintf(verb.ReplaceAllString(i18n.Zh.Exact(format), "%${1}s"), args...)
		// Most are also shown after the name of a file.
		if got := i18n.Zh.Translate("a.md: " + message); len(args) == 0 && got != "a.md: "+want {
			t.Errorf("%s: %q becomes %q", place, "a.md: "+message, got)
		}
		if got := i18n.Zh.Translate(message); got != want {
			t.Errorf("%s: %q becomes %q, not %q", place, message, got, want)
		}
	}
}

func TestVerbsFollowExplicitIndexes(t *testing.T) {
	english := verbs("%d of %s, 100%%")
	if !maps.Equal(english, verbs("%[2]s 中的 %[1]d")) {
		t.Error("reordered arguments should match")
	}
	for _, wrong := range []string{"%s 中的 %d", "%d", "%d %s %s"} {
		if maps.Equal(english, verbs(wrong)) {
			t.Errorf("%q should not match", wrong)
		}
	}
}

// verbs maps the number of each argument that a format uses to its verb.
func verbs(format string) map[int]string {
	found, next := map[int]string{}, 1
	for _, match := range regexp.MustCompile(`%[-+# ]*[.\d]*(?:\[(\d+)\])?[.\d]*(.?)`).FindAllStringSubmatch(format, -1) {
		if match[2] == "%" {
			continue
		}
		if match[1] != "" {
			next, _ = strconv.Atoi(match[1])
		}
		found[next] = match[2]
		next++
	}
	return found
}

// termTypes are the types whose values people read, through Lang.Term.
var termTypes = []string{"RunStatus", "GoalStatus", "MCPStatus", "SkillState", "Source", "Decision"}

// forPeople matches the packages whose errors no model reads.
var forPeople = regexp.MustCompile(`^internal/(cli|client|config|demo|provider|report)/`)

// textsInSource maps each format and term that is translated, on any system, to
// one place where it stands.
func textsInSource(t *testing.T) map[string]string {
	formats, files, root := map[string]string{}, token.NewFileSet(), os.DirFS(filepath.Join("..", ".."))
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && path != "." && (name[0] == '.' || name == "testdata" || name == "node_modules") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(root, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			place := fmt.Sprintf("%s:%d", path, files.Position(node.Pos()).Line)
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 && slices.Contains(termTypes, fmt.Sprint(spec.Type)) {
				if term, ok := literal(spec.Values[0]); ok {
					formats["term:"+term] = place
				}
			}
			call, ok := node.(*ast.CallExpr)
			if !ok || len(call.Args) == 0 {
				continue
			}
			format, isLiteral := literal(call.Args[0])
			switch name := types.ExprString(call.Fun); {
			case name == "errors.New", name == "fmt.Errorf":
				if forPeople.MatchString(path) && strings.Count(format, " ") > 1 {
					t.Errorf("%s: %q cannot be translated; use i18n.Errorf", place, format)
				}
			case name != "i18n.English" && name != "i18n.Errorf" && !strings.HasSuffix(name, ".T"):
			case isLiteral:
				formats[format] = place
			default:
				t.Errorf("%s: the format must be a literal", place)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return formats
}

func literal(expr ast.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(expr.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftOK := literal(expr.X)
		right, rightOK := literal(expr.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}
