// Bench measures Suna beside other terminal agents, against one scripted model.
// It runs them in namespaces of its own, with no network but loopback and an
// emptied environment, and counts every process that they start.
//
//	go run ./bench [-rounds N] [-agents suna,pi] [-trials reply,steps] [-chart FILE]
//	go run ./bench -scale [-trials soak]
//	go run ./bench -slash
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

var (
	rounds    = flag.Int("rounds", 3, "how often to run each trial")
	agentList = flag.String("agents", "", "only these agents")
	trialList = flag.String("trials", "", "only these trials")
	chart     = flag.String("chart", "", "write an SVG chart to this file")
	scale     = flag.Bool("scale", false, "measure Suna alone, on large inputs")
	slash     = flag.Bool("slash", false, "time the TUI's commands, in ms, at a usual size and at ten times that")
)

func chosen(list, name string) bool {
	return list == "" || slices.Contains(strings.Split(list, ","), name)
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	run := prepare
	if os.Getpid() == 1 {
		run = measure
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// prepare does all that needs the network, and then runs this program again without it.
func prepare() error {
	work, err := os.MkdirTemp("", "suna-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(work, "suna"), ".")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("cannot build Suna; run this from the repository's root: %w", err)
	}
	path, modules := os.Getenv("PATH"), ""
	if !*scale && !*slash && *agentList != "suna" {
		if path, modules, err = installPeers(); err != nil {
			return err
		}
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	inside := exec.Command("/proc/self/exe", os.Args[1:]...)
	inside.Env = []string{"PATH=" + path, "WORK=" + work, "MODULES=" + modules, "GO_SOURCE=" + filepath.Join(strings.TrimSpace(string(root)), "src")}
	inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
	inside.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	return inside.Run()
}

func installPeers() (path, modules string, err error) {
	node := exec.Command(".ci/node-tools")
	node.Stderr = os.Stderr
	folders, err := node.Output()
	if err != nil {
		return "", "", err
	}
	path = strings.TrimPrefix(strings.TrimSpace(string(folders))+":"+os.Getenv("PATH"), ":")
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", "", err
	}
	prefix := filepath.Join(cache, "suna-ci", "peers")
	install := exec.Command("env", append([]string{"PATH=" + path, "npm", "install", "--prefix", prefix,
		"--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"}, packages...)...)
	install.Stdout, install.Stderr = os.Stderr, os.Stderr
	return path, filepath.Join(prefix, "node_modules"), install.Run()
}

// isolate sets up the new namespaces: /proc then shows only what we start.
func isolate() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback),
		unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""),
		unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))
}

func measure() error {
	if err := isolate(); err != nil {
		return err
	}
	list, all := trials, agents(os.Getenv("WORK"), os.Getenv("MODULES"))
	if *scale {
		list, all = scaleTrials, all[:1]
	} else if *slash {
		list, all = []trial{{"slash", (*rig).slashTrial, 1}}, sized(all[0])
	}
	results := &results{}
	var rigs []*rig
	for _, a := range all {
		if chosen(*agentList, a.name) {
			r, err := newRig(a, results)
			if err != nil {
				return err
			}
			rigs = append(rigs, r)
		}
	}
	var failures error
	for _, r := range rigs {
		failures = errors.Join(failures, r.attempt(trial{name: "warm-up", run: func(r *rig) { r.reply() }}))
	}
	// The agents take turns, so that a slow spell of the machine hits them alike.
	for round := range *rounds {
		for _, t := range list {
			for range max(t.times, 1) {
				for _, r := range rigs {
					if chosen(*trialList, t.name) {
						failures = errors.Join(failures, r.attempt(t))
					}
				}
			}
		}
		log.Printf("round %d of %d", round+1, *rounds)
	}
	fmt.Print(results.table())
	if *chart != "" && failures == nil {
		return os.WriteFile(*chart, []byte(results.chart()), 0o644)
	}
	return failures
}
