// Tools times each built-in tool, undo, skills, push and pull, at a usual size and
// at ten times that, and prints a Markdown table. It fails unless each did its work.
// It needs sh, python3, ripgrep, and 3 GB in the temporary folder.
//
//	go run ./bench/tools [-only GROUP,...] [-usual] [-profile FILE]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"

	"suna/bench/tools/rig"
	"suna/internal/sandbox/local"
)

type group struct {
	name string
	run  func(*trial)
}

func groups() []group {
	return []group{{"log", logs}, {"tree", trees}, {"edit", edits}, {"other", others}, {"undo", undoing}, {"skills", skills}, {"transfer", transfers}}
}

func main() {
	local.RunHelper()
	only := flag.String("only", "", "some of log, tree, edit, other, undo, skills and transfer")
	usualOnly := flag.Bool("usual", false, "leave out the large sizes")
	profile := flag.String("profile", "", "write a CPU profile to this file")
	flag.Parse()
	if err := run(*only, *profile, *usualOnly); err != nil {
		log.Fatal(err)
	}
}

func run(only, profile string, usualOnly bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	chosen := slices.DeleteFunc(groups(), func(g group) bool { return only != "" && !slices.Contains(strings.Split(only, ","), g.name) })
	trials, head := []*trial{{ctx: ctx, scale: 1}}, "| Operation | Usual size | Time | Allocated |"
	if !usualOnly {
		trials, head = append(trials, &trial{ctx: ctx, scale: 10}), head+" Ten times that: time | Allocated |"
	}
	for _, t := range trials {
		if err := t.run(chosen); err != nil {
			return err
		}
	}
	fmt.Printf("%s\n|%s\n", head, strings.Repeat("---|", 2+2*len(trials)))
	for i, r := range trials[0].results {
		fmt.Printf("| %s | %s |", strings.ReplaceAll(r.operation, "|", `\|`), r.size)
		for _, t := range trials {
			fmt.Printf(" %s |", t.results[i])
		}
		fmt.Println()
	}
	return nil
}

// A trial is one pass over the groups, at one scale.
type trial struct {
	*rig.Rig
	ctx     context.Context
	scale   int
	home    string
	results []result
	shared  *tree // made when first needed
}

type result struct {
	operation, size string
	took            time.Duration
	allocated       uint64
	ripgrep         time.Duration // for the same search, if it is one
}

func (r result) String() string {
	took := number(r.took.Seconds()*1000) + " ms"
	if r.ripgrep > 0 {
		took += fmt.Sprintf(" (%.2f× ripgrep)", float64(r.took)/float64(r.ripgrep))
	}
	return fmt.Sprintf("%s | %s MB", took, number(float64(r.allocated)/mb))
}

func number(n float64) string {
	if n < 10 {
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.0f", n)
}

// A failure ends a trial by a panic, as it would end a test.
type failure struct{ error }

func (t *trial) run(groups []group) (err error) {
	scratch, err := os.MkdirTemp("", "suna-bench-tools")
	if err != nil {
		return err
	}
	defer func() {
		p := recover()
		err = os.RemoveAll(scratch)
		if f, ok := p.(failure); ok {
			err = errors.Join(f, err)
		} else if p != nil {
			panic(p)
		}
	}()
	scratch = must(filepath.EvalSymlinks(scratch))
	t.home = filepath.Join(scratch, "home")
	project := filepath.Join(scratch, "project")
	check(errors.Join(os.MkdirAll(filepath.Join(t.home, ".suna"), 0o700), os.Mkdir(project, 0o755)))
	t.Rig = must(rig.New(t.home, project))
	defer t.Close()
	t.call("exec", rig.Args{"command": "true"}.String(), "") // a session starts its sandbox while the model thinks
	for _, g := range groups {
		began := time.Now()
		g.run(t)
		log.Printf("%s at %d× took %.0f s", g.name, t.scale, time.Since(began).Seconds())
	}
	return nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

func (t *trial) path(name string) string { return filepath.Join(t.Dir, name) }

// once measures work that cannot be repeated.
func (t *trial) once(operation, size string, work func()) {
	t.results = append(t.results, t.measure(operation, size, work))
}

// repeat keeps the median of five measurements, or of three that are slow.
func (t *trial) repeat(operation, size string, work func()) {
	var all []result
	for len(all) < 3 || len(all) < 5 && all[0].took < time.Second/4 {
		all = append(all, t.measure(operation, size, work))
	}
	t.results = append(t.results, median(all))
}

func median(all []result) result {
	slices.SortFunc(all, func(a, b result) int { return cmp.Compare(a.took, b.took) })
	return all[len(all)/2]
}

func (t *trial) measure(operation, size string, work func()) result {
	check(t.ctx.Err())
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	began := time.Now()
	pprof.Do(t.ctx, pprof.Labels("operation", operation), func(context.Context) { work() })
	took := time.Since(began)
	runtime.ReadMemStats(&after)
	return result{operation: operation, size: size, took: took, allocated: after.TotalAlloc - before.TotalAlloc}
}
