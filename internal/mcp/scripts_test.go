package mcp

import (
	"os"
	"path/filepath"
	"testing"

	"suna/internal/config"
)

func TestTrustCoversTheScriptThatAServerNames(t *testing.T) {
	root := t.TempDir()
	for _, arg := range []string{"server.js", "${workspaceFolder}/server.js"} {
		d := Definition{Source: filepath.Join(root, ProjectFile), MCPServer: config.MCPServer{Command: "node", Args: []string{arg, "notes.db"}}}
		hashAfter := func(name, content string) string {
			if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			return d.Extension().Hash
		}
		if trusted := hashAfter("server.js", "one"); hashAfter("notes.db", arg) != trusted || hashAfter("server.js", "two") == trusted {
			t.Errorf("%s: trust must end when the script changes, and only then", arg)
		}
	}
}
