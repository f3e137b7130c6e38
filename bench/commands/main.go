// Commands times the command line through the real binary and a warm daemon, with
// a usual amount of everything and with ten times that. A command that does not
// print what it should fails the run.
//
//	go run ./bench/commands [-rounds N] [-only WORD] [-cpu]
//
// It leaves out the commands that need a terminal, a browser or another machine:
// the TUI, mcp login and logout, sandbox, acp, serve and admin.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

var (
	rounds = flag.Int("rounds", 5, "how often to time each command")
	only   = flag.String("only", "", "run only the steps whose topic is this")
	cpu    = flag.Bool("cpu", false, "give the processor time of client and daemon, for a busy machine (Linux)")
	binary = flag.String("binary", "", "time this program instead of building one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	work, err := os.MkdirTemp("", "suna-commands")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if work, err = filepath.EvalSymlinks(work); err != nil {
		return err
	}
	if *binary == "" {
		*binary = filepath.Join(work, "suna.exe")
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", *binary, "suna")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := build.Run(); err != nil {
			return err
		}
	}
	sizes := []size{usual, usual.times(10)}
	medians := map[string][]time.Duration{} // by command, for each size
	var lines []string
	for i, size := range sizes {
		samples, err := measure(filepath.Join(work, fmt.Sprint(i)), size)
		if err != nil {
			return err
		}
		for line, all := range samples {
			if slices.Sort(all); i == 0 {
				lines = append(lines, line)
			}
			medians[line] = append(medians[line], all[len(all)/2])
		}
	}
	slices.SortFunc(lines, func(a, b string) int { return cmp.Compare(medians[b][1], medians[a][1]) })
	fmt.Printf("The median of %d runs on %d cores, in milliseconds.\nUsual: %s.\nLarge: %s.\n\n", *rounds, runtime.NumCPU(), sizes[0], sizes[1])
	fmt.Println("| Command | Usual | Large |\n|---|--:|--:|")
	for _, line := range lines {
		fmt.Printf("| `suna %s` | %.1f | %.1f |\n", strings.ReplaceAll(line, "$", ""), medians[line][0].Seconds()*1000, medians[line][1].Seconds()*1000)
	}
	return nil
}

// measure goes through the steps once to warm up, and then once for each round.
func measure(root string, size size) (map[string][]time.Duration, error) {
	w, err := newWorld(root, size)
	defer w.close()
	if err != nil {
		return nil, err
	}
	samples := map[string][]time.Duration{}
	for round := range *rounds + 1 {
		for _, s := range steps(size) {
			if *only != "" && s.topic != *only {
				continue
			}
			took, err := w.do(s)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				samples[s.line] = append(samples[s.line], took)
			}
		}
	}
	return samples, nil
}
