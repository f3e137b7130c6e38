// Search times the search tool beside ripgrep, in the real sandbox and with the
// real Guard. It fails unless both find the same number of lines.
//
//	go run ./bench/search [-path DIR|FILE] [PATTERN...]
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/llm"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/tool"
	"suna/internal/tool/builtin"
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
	vars, folder := config.Env{"HOME=" + home}, config.Folder(filepath.Join(home, ".suna"))
	box, err := local.New(local.Setup{Project: home, Folder: folder, Env: vars, Config: config.Sandbox{Backend: "local"}})
	if err != nil {
		return err
	}
	defer box.Close()
	s := session{}
	if s.machine, err = box.Enter(context.Background(), sandbox.Access{}); err != nil {
		return err
	}
	if s.guard, err = guard.New(guard.Setup{Mode: "ask", Dir: home, Folder: folder, Env: vars}); err != nil {
		return err
	}
	fmt.Println("| Pattern | Lines | search, ms | ripgrep, ms | Ratio |\n|---|---|---|---|---|")
	for _, pattern := range patterns {
		if err := compare(&tool.Env{Machine: s.machine, Dir: path, Session: s}, pattern, rounds); err != nil {
			return fmt.Errorf("%s: %w", pattern, err)
		}
	}
	return nil
}

// compare prints the median times of runs that take turns.
func compare(env *tool.Env, pattern string, rounds int) error {
	tools := tool.NewManager(builtin.New().Tools()...)
	arguments, _ := json.Marshal(map[string]string{"pattern": pattern})
	var ours, theirs []float64
	var lines int
	for range rounds {
		began := time.Now()
		action, err := tools.Prepare(context.Background(), env, llm.Call{Name: "search", Arguments: string(arguments)})
		if err != nil {
			return err
		}
		out, err := action.Run(context.Background(), env)
		if err != nil {
			return err
		}
		ours, began = append(ours, time.Since(began).Seconds()*1000), time.Now()
		// The same files and the same ASCII classes, which make ripgrep faster.
		rg := exec.Command("rg", "--no-config", "--hidden", "--no-require-git", "--no-unicode", "-n", "-e", pattern, env.Dir)
		found, err := rg.Output()
		if err != nil && rg.ProcessState.ExitCode() != 1 {
			return err
		}
		theirs = append(theirs, time.Since(began).Seconds()*1000)
		lines = bytes.Count(found, []byte("\n"))
		if count, _, _ := strings.Cut(out.Summary, " "); strings.Replace(count, "no", "0", 1) != fmt.Sprint(lines) {
			return fmt.Errorf("search reports %s, but ripgrep %d", out.Summary, lines)
		}
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	a, b := ours[rounds/2], theirs[rounds/2]
	fmt.Printf("| `%s` | %d | %.0f | %.0f | %.2f |\n", strings.ReplaceAll(pattern, "|", `\|`), lines, a, b, a/b)
	return nil
}

// session has the one method that a search calls.
type session struct {
	tool.Session
	guard   *guard.Guard
	machine sandbox.Machine
}

func (s session) Secret(path string) bool { return s.guard.Secret(s.machine, path) }
