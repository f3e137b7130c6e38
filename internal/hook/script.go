package hook

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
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
			return sandbox.Quote(path)
		}
	})
	if runtime.GOOS == "windows" && strings.HasPrefix(script, "'") {
		return "& " + script // or PowerShell would only print it
	}
	return script
}

// Hash covers the hook and the scripts that it names, for a session in dir.
func (h Hook) Hash(dir string) string {
	var words, beside []string
	for _, word := range word().FindAllString(h.Command, -1) {
		words = append(words, strings.Trim(word, `"'`))
		if path := h.beside(word); path != "" {
			beside = append(beside, path)
		}
	}
	all := fmt.Sprintf("%q %q %q %t %s %s", h.Event, h.Tool, h.Command, h.LeavesSandbox(), local.HashFiles(beside), local.HashScripts(dir, words))
	return fmt.Sprintf("%x", sha256.Sum256([]byte(all)))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
