package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A process is known through /proc. Without that, none has children or is alive.
type process int

func (p process) read(name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name))
	return string(data)
}

// status returns the fields of its stat file that follow its name.
func (p process) status() []string {
	stat := p.read("stat")
	return strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
}

// alive holds until its last thread has ended, and so closed its files.
func (p process) alive() bool {
	const state, threads = 0, 17
	status := p.status()
	return len(status) > threads && (status[state] != "Z" || status[threads] != "1")
}

func (p process) children() []process {
	return processes(func(child process) bool {
		status := child.status()
		return len(status) > 1 && status[1] == fmt.Sprint(p) && child.alive()
	})
}

func (p process) descendants() (all []process) {
	for _, child := range p.children() {
		all = append(append(all, child), child.descendants()...)
	}
	return all
}

// descriptors returns what its open descriptors lead to.
func (p process) descriptors() (targets []string) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p))
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

func processesWith(variable string) []process {
	return processes(func(p process) bool { return slices.Contains(strings.Split(p.read("environ"), "\x00"), variable) })
}

func processes(wanted func(process) bool) (found []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && wanted(process(pid)) {
			found = append(found, process(pid))
		}
	}
	return found
}
