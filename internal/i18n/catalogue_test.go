package i18n

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestCatalogueMatchesSource(t *testing.T) {
	used := formatsInSource(t)
	translated := map[string]string{}
	names, _ := fs.Glob(catalogues, "zh/*.toml")
	for _, name := range names {
		data, _ := catalogues.ReadFile(name)
		var entries map[string]string
		if err := toml.Unmarshal(data, &entries); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for english, chinese := range entries {
			if other, ok := translated[english]; ok && other != chinese {
				t.Errorf("%s: %q is %q here but %q in another file", name, english, chinese, other)
			}
			translated[english] = chinese
			if _, ok := used[english]; !ok {
				t.Errorf("%s: %q is not in the source", name, english)
			}
			if strings.TrimSpace(chinese) == "" {
				t.Errorf("%s: the translation of %q is empty", name, english)
			}
			if !maps.Equal(verbs(english), verbs(chinese)) {
				t.Errorf("%s: %q and %q format different arguments", name, english, chinese)
			}
		}
	}
	for format, place := range used {
		if _, ok := translated[format]; !ok {
			t.Errorf("%s: no Chinese for %q", place, format)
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

// formatsInSource maps the format of every call of T and English, on any
// system, to one place where it stands.
func formatsInSource(t *testing.T) map[string]string {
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
			call, ok := node.(*ast.CallExpr)
			if !ok || len(call.Args) == 0 {
				continue
			}
			if fun, ok := call.Fun.(*ast.SelectorExpr); !ok || fun.Sel.Name != "T" && fun.Sel.Name != "English" {
				continue
			}
			place := fmt.Sprintf("%s:%d", path, files.Position(call.Pos()).Line)
			if format, ok := literal(call.Args[0]); ok {
				formats[format] = place
			} else {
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
