// Search times the search tool beside ripgrep, in the real sandbox and with the
// real Guard. It fails unless both find the same number of lines.
//
//	go run ./bench/search [-path DIR|FILE] [PATTERN...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"suna/bench/tools/rig"
	"suna/internal/sandbox/local"
)

// Each of these has few enough matches in Go's source that the whole tree is read.
var defaults = []string{
	`ErrShortWrite`, `ListenAndServeTLS`, `state transition`, `(?i)deadlock detected`,
	`func \(\w+ \*Server\) \w+`, `ErrBadPattern|ErrNoProgress|ErrTooLarge`, `\b[A-Z]{5}[a-z]{9}\d\b`, `^\s*\w{25}\s+\w{25}\s`,
}

func main() {
	local.RunHelper()
	path := flag.String("path", "", "what to search (default: Go's source tree)")
	rounds := flag.Int("rounds", 15, "how often to time each")
	flag.Parse()
	if err := run(*path, flag.Args(), *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(path string, patterns []string, rounds int) error {
	if path == "" {
		root, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			return err
		}
		path = filepath.Join(strings.TrimSpace(string(root)), "src")
	}
	if len(patterns) == 0 {
		patterns = defaults
	}
	home, err := os.MkdirTemp("", "suna-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	r, err := rig.New(home, home)
	if err != nil {
		return err
	}
	defer r.Close()
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	fmt.Println("| Pattern | Lines | search, ms | ripgrep, ms | Ratio |\n|---|---|---|---|---|")
	for _, pattern := range patterns {
		if err := compare(r, pattern, path, rounds); err != nil {
			return fmt.Errorf("%s: %w", pattern, err)
		}
	}
	return nil
}

// compare prints the median times of runs that take turns.
func compare(r *rig.Rig, pattern, path string, rounds int) error {
	var ours, theirs []float64
	var lines int
	for range rounds {
		began := time.Now()
		out, err := r.Call("search", rig.Args{"pattern": pattern, "path": path}.String())
		if err != nil {
			return err
		}
		ours, began = append(ours, time.Since(began).Seconds()*1000), time.Now()
		if lines, err = rig.Ripgrep(pattern, path); err != nil {
			return err
		}
		theirs = append(theirs, time.Since(began).Seconds()*1000)
		if rig.Matches(out) != lines {
			return fmt.Errorf("search reports %s, but ripgrep %d", out.Summary, lines)
		}
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	a, b := ours[rounds/2], theirs[rounds/2]
	fmt.Printf("| `%s` | %d | %.0f | %.0f | %.2f |\n", strings.ReplaceAll(pattern, "|", `\|`), lines, a, b, a/b)
	return nil
}
