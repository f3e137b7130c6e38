package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// processes lists all but ourselves, which in our own namespace is exactly what
// the agent has started.
func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != 1 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// stopAll ends and reaps them, and returns the CPU time of every process so far.
func stopAll() time.Duration {
	for {
		for _, pid := range processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		if _, err := syscall.Wait4(-1, nil, 0, nil); errors.Is(err, syscall.ECHILD) {
			break
		}
	}
	var usage syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// liveCPU returns the CPU time of the threads that are alive.
func liveCPU() (total time.Duration) {
	for _, pid := range processes() {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, file := range files {
			data, _ := os.ReadFile(file)
			var ns time.Duration
			_, _ = fmt.Sscan(string(data), &ns) // nothing, if it has just ended
			total += ns
		}
	}
	return total
}

// memory returns their proportional set size in MB, which counts a shared page once.
func memory() float64 { return rollup("Pss") }

// ownMemory is the part of that which is no file's, and so cannot be dropped.
func ownMemory() float64 { return rollup("Pss_Anon") }

func rollup(field string) (total float64) {
	for _, pid := range processes() {
		data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		_, rest, _ := bytes.Cut(data, []byte("\n"+field+":"))
		var kb float64
		_, _ = fmt.Sscan(string(rest), &kb)
		total += kb / 1024
	}
	return total
}

// peakMemory samples memory for as long as do takes.
func peakMemory(every time.Duration, do func()) (peak float64) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			peak = max(peak, memory())
			select {
			case <-stop:
				return
			case <-time.After(every):
			}
		}
	}()
	defer func() {
		close(stop)
		<-stopped
	}()
	do()
	return // with peak as the sampler leaves it
}
