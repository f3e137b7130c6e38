package hook

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s;|&<>()"']+`) })

// beside returns the file next to the hook's settings that a word such as
// ./check.sh names, or "" if it names none.
func (h Hook) beside(word string) string {
	name := filepath.ToSlash(strings.Trim(word, `"'`))
	if path := filepath.Join(filepath.Dir(h.File), name); (strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")) && isFile(path) {
		return path
	}
	return ""
}

// script is the command with whole paths to those files, since it runs in the project.
func (h Hook) script() string {
	script := word().ReplaceAllStringFunc(h.Command, func(word string) string {
		switch path := h.beside(word); {
		case path == "":
			return word
		case runtime.GOOS == "windows":
			return "'" + strings.ReplaceAll(path, "'", "''") + "'"
		default:
			return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
		}
	})
	if runtime.GOOS == "windows" && strings.HasPrefix(script, "'") {
		return "& " + script // or PowerShell would only print it
	}
	return script
}

// Hash covers the hook and the scripts that it names, for a session in dir.
func (h Hook) Hash(dir string) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q", h.Event, h.Tool, h.Command)
	for i, word := range word().FindAllString(h.Command, -1) {
		path, name := h.beside(word), strings.Trim(word, `"'`)
		// Other files that it names are what it works on, and change all the time.
		if path == "" && (i == 0 || slices.Contains([]string{".sh", ".bash", ".py", ".js", ".mjs", ".rb", ".pl", ".ps1"}, filepath.Ext(name))) {
			path = filepath.Join(dir, name)
		}
		if !isFile(path) {
			continue
		}
		if file, err := os.Open(path); err == nil {
			size, _ := io.Copy(sum, file)
			fmt.Fprint(sum, "\x00", size, word)
			file.Close()
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
