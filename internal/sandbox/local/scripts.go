package local

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"suna/internal/sandbox"
)

// HashScripts returns a hash of the scripts that a command line names from dir,
// so that trust in the command can end when the agent edits one. Other files that it
// names are what it works on, and change all the time.
func HashScripts(dir string, words []string) string {
	endings := []string{".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".go", ".ps1"}
	var scripts []string
	for i, word := range words {
		// An installed program is not the agent's to edit, and may be large.
		path := filepath.Clean(from(dir, word))
		if slices.Contains(endings, filepath.Ext(word)) || i == 0 && (!filepath.IsAbs(word) || sandbox.Within(dir, path)) {
			scripts = append(scripts, path)
		}
	}
	return HashFiles(scripts)
}

// HashFiles returns a hash of the regular files among paths, or "" if there are none.
func HashFiles(paths []string) (hashes string) {
	for _, path := range paths {
		if file, err := openRegular(resolved(path), os.O_RDONLY); err == nil {
			sum := sha256.New()
			_, _ = io.Copy(sum, file) // a part of the file has another hash
			file.Close()
			hashes += fmt.Sprintf("%x", sum.Sum(nil))
		}
	}
	return hashes
}
