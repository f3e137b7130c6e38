//go:build unix

package remote

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/sandboxtest"
	"suna/internal/testenv"
)

// This is all that ends commands on Daytona, or behind a dead network, when a daemon dies.
func TestAgentThatHearsNothingEndsItsCommands(t *testing.T) {
	testenv.Need(t, "/usr/bin/python3")
	real := agent
	defer func() { agent = real }()
	agent = strings.Replace(real, "IDLE_LEASE = 120,", "IDLE_LEASE = 3,", 1)
	conn, err := Program{"/bin/sh", config.Env{"PATH=/usr/bin:/bin"}}.Open(t.Context(), false, "-c", Launcher)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	dir := t.TempDir()
	if _, err := sandbox.Run(t.Context(), conn.Machine(t.Context()), dir, "sleep 600 & echo $! >pid; wait"); !errors.Is(err, ErrLost) {
		t.Fatalf("got %v", err)
	}
	text, _ := os.ReadFile(dir + "/pid")
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	sandboxtest.Eventually(t, "the command to end", func() bool { return syscall.Kill(pid, 0) != nil })
}

// scripted connects to an agent that answers with the fields that say returns, or
// not at all if there are none.
func scripted(t *testing.T, say func(op string) string) *Conn {
	near, far := net.Pipe()
	go func() {
		lines := bufio.NewScanner(far)
		for lines.Buffer(nil, maxReply); lines.Scan(); {
			var req request
			if json.Unmarshal(lines.Bytes(), &req) != nil {
				continue
			}
			if req.Op == "hello" {
				fmt.Fprintf(far, "{\"id\":%d}\n", req.ID)
			} else if fields := say(req.Op); fields != "" {
				fmt.Fprintf(far, "{\"id\":%d,%s}\n", req.ID, fields)
			}
		}
	}()
	conn, err := Open(t.Context(), near, false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestSilentMachineIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		starts, pings := 0, 0
		conn := scripted(t, func(op string) string {
			if op == "start" {
				starts++
			} else if op == "ping" && pings < 30 { // a quiet command is no sign of trouble
				pings++
				return `"done":false`
			}
			return ""
		})
		_, err := sandbox.Run(t.Context(), conn.Machine(t.Context()), "/", "long")
		if synctest.Wait(); !errors.Is(err, ErrLost) || starts != 1 || pings != 30 {
			t.Fatalf("got %v after %d starts and %d pings", err, starts, pings)
		}
	})
}

func TestIdleConnectionIsCheckedAndInTheEndClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dead, live := scripted(t, func(string) string { return "" }), scripted(t, func(string) string { return `"done":false` })
		ctx, cancel := context.WithTimeout(t.Context(), 2*pingEvery)
		defer cancel()
		if <-ctx.Done(); dead.usable(t.Context()) || !live.usable(t.Context()) {
			t.Fatal("the wrong one is usable")
		}
		<-live.life.Done()
	})
}

func TestNonsenseFromTheMachineIsRefused(t *testing.T) {
	for _, name := range []raw{"..", ".", "", "/", "a/b", "../up"} {
		encoded, _ := name.MarshalText()
		m := scripted(t, func(string) string { return fmt.Sprintf(`"entries":[{"name":%q}]`, encoded) }).Machine(t.Context())
		if entries, err := m.ReadDir("/"); err == nil {
			t.Errorf("listed %v", entries)
		}
		if _, err := m.Stat("/"); err == nil {
			t.Error("there was nothing to see")
		}
	}
}
