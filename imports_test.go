package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the folders of internal/ from the top down. A package may import
// its own folder and those on later lines.
var layers = [][]string{
	{"cli"},
	{"tui", "acp", "demo"},
	{"client", "report"},
	{"daemon"},
	{"store", "doctor"},
	{"trigger", "restore", "skill", "mcp", "memory", "hook", "attachment", "transfer"},
	{"session"},
	{"agent"},
	{"provider"},
	{"protocol"},
	{"guard", "undo"},
	{"tool"},
	{"sandbox"},
	{"llm"},
	{"config", "dbfile"},
	{"i18n", "plain", "rank", "version", "testenv"},
}

func layer(folder string) int {
	return slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) })
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir("internal", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata") {
			return err
		}
		from := strings.Split(filepath.ToSlash(path), "/")[1]
		if layer(from) < 0 {
			t.Errorf("%s: give %s a place in layers", path, from)
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			rest, ours := strings.CutPrefix(imported, "suna/internal/")
			to, _, _ := strings.Cut(rest, "/")
			if ours && to != from && layer(to) <= layer(from) {
				t.Errorf("%s imports %s, which is not below it", path, imported)
			}
			// Clients are thin: they reach what the daemon owns only through the protocol.
			if ours && (from == "tui" || from == "acp") && slices.Contains([]string{"daemon", "store", "session", "agent", "provider"}, to) {
				t.Errorf("%s is a client, but imports %s", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
