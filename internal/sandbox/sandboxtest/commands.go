package sandboxtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"suna/internal/sandbox"
)

func commandTests() []test {
	return []test{
		{"both streams arrive in order", func(c *Call) {
			c.Prints(`echo one; echo two >&2; printf three`, "one\ntwo\nthree")
		}},
		{"output streams", func(c *Call) {
			p, out := c.Begin(`printf early; until [ -e go ]; do sleep 0.02; done; printf late`)
			out.Await(c, "early")
			c.Put("go", "")
			if code, err := p.Wait(); code != 0 || err != nil || out.String() != "earlylate" {
				c.Fatalf("got %d, %v, %q", code, err, out)
			}
		}},
		{"exit status", func(c *Call) {
			for script, want := range map[string]int{"": 0, "exit 3": 3, "exit 255": 255, "no-such-program": 127, "kill -9 $$": 137} {
				p, _ := c.Begin(script)
				if code, err := p.Wait(); code != want || err != nil || !IsDone(p) {
					c.Errorf("%q: got %d, %v, done %t; want %d", script, code, err, IsDone(p), want)
				}
			}
		}},
		{"no input and no terminal", func(c *Call) {
			c.Prints(`cat; [ -t 0 ] || [ -t 1 ] || (: </dev/tty) 2>/dev/null || echo none`, "none\n")
		}},
		{"each command has its own folder and environment", func(c *Call) {
			const value = "a 'b' \"c\" $d `e`\n中文"
			other := *c
			other.Dir, other.Env = c.Path("a b'c"), slices.Concat(c.Env, []string{"WORD=first", "WORD=" + value})
			c.Must(c.MkdirAll(other.Dir))
			other.Prints(`pwd; printf %s "$WORD"; cd /; export LEFT=1`, other.Dir+"\n"+value)
			c.Prints(`pwd; printf %s "$WORD$LEFT"`, c.Dir+"\n")
		}},
		{"a missing folder fails", func(c *Call) {
			p, err := c.Start(sandbox.Command{Script: "true", Dir: c.Path("missing"), Env: c.Env, Output: &Output{}})
			if err == nil {
				if code, err := p.Wait(); code == 0 && err == nil {
					c.Fatal("it ran somewhere else")
				}
			}
		}},
		{"a long script", func(c *Call) {
			text := strings.Repeat("a \"line\" with $signs, 'quotes' and 中文\n", 8000)
			c.Prints("cat >long <<'END'\n"+text+"END\necho $#", "0\n")
			c.Holds("long", text)
		}},
		{"large binary output", func(c *Call) {
			data := noise(3 << 20)
			c.Put("data", data)
			c.Prints("cat data", data)
			c.Prints("sleep 600 & cat data", data)
		}},
		{"commands run side by side", func(c *Call) {
			var all sync.WaitGroup
			for i := range 8 {
				all.Go(func() {
					out := &Output{}
					script := fmt.Sprintf(`: >%d; until [ "$(ls | wc -l)" -eq 8 ]; do sleep 0.02; done; echo %[1]d; exit %[1]d`, i)
					p, err := c.Start(sandbox.Command{Script: script, Dir: c.Dir, Env: c.Env, Output: out})
					if err != nil {
						c.Error(err)
					} else if code, err := p.Wait(); code != i || err != nil || out.String() != fmt.Sprintln(i) {
						c.Errorf("command %d: got %d, %v, %q", i, code, err, out)
					}
				})
			}
			all.Wait()
		}},
		{"a background child outlives the shell", func(c *Call) {
			p, out := c.Begin(`(until [ -e go ]; do sleep 0.02; done; echo child) & echo shell`)
			if code, err := p.Wait(); code != 0 || err != nil || out.String() != "shell\n" || IsDone(p) {
				c.Fatalf("got %d, %v, %q, done %t", code, err, out, IsDone(p))
			}
			c.Prints(": >go", "")
			<-p.Done()
			if out.String() != "shell\nchild\n" {
				c.Fatalf("got %q", out)
			}
		}},
		{"a command outlives its call", func(c *Call) {
			ctx, cancel := context.WithCancel(c.Context())
			m, err := c.Sandbox.Enter(ctx, sandbox.Access{})
			c.Must(err)
			p, out := (&Call{c.T, c.Subject, m}).Begin(`until [ -e go ]; do sleep 0.02; done; echo alive`)
			cancel()
			c.Put("go", "")
			if code, err := p.Wait(); code != 0 || err != nil || out.String() != "alive\n" {
				c.Fatalf("got %d, %v, %q", code, err, out)
			}
		}},
		{"kill ends the whole tree and no other", killTree},
		{"kill ends what the shell left", func(c *Call) {
			p, _ := c.Begin(`sleep 600 >/dev/null 2>&1 & echo $! >pid`)
			if _, err := p.Wait(); err != nil || IsDone(p) {
				c.Fatalf("got %v, done %t", err, IsDone(p))
			}
			p.Kill()
			p.Kill()
			c.AwaitDeath("pid")
		}},
		{"close ends everything", func(c *Call) {
			running, out := c.Begin(`echo ready; sleep 600`)
			left, _ := c.Begin(`sleep 600 &`)
			out.Await(c, "ready")
			_, err := left.Wait()
			c.Must(err)
			c.Must(c.Sandbox.Close())
			<-running.Done()
			<-left.Done()
			if code, err := running.Wait(); code == 0 && err == nil {
				c.Fatal("a killed command succeeded")
			}
		}},
	}
}

func killTree(c *Call) {
	bystander, _ := c.Begin(`until [ -e go ]; do sleep 0.02; done`)
	p, out := c.Begin(`trap '' TERM INT HUP
		sleep 600 & echo $! >pids
		($(command -v setsid) sh -c 'echo $$ >>pids; exec sleep 600' >/dev/null 2>&1 &)
		until [ "$(wc -l <pids)" -eq 2 ]; do sleep 0.02; done
		echo $$ >>pids; echo ready; wait`)
	out.Await(c, "ready")
	p.Kill()
	if code, err := p.Wait(); code == 0 && err == nil || !IsDone(p) {
		c.Fatalf("got %d, %v, done %t", code, err, IsDone(p))
	}
	c.AwaitDeath("pids")
	c.Put("go", "")
	if code, err := bystander.Wait(); code != 0 || err != nil {
		c.Fatalf("another command ended with %d, %v", code, err)
	}
}

// AwaitDeath waits until the processes listed in a file are gone or zombies.
func (c *Call) AwaitDeath(file string) {
	c.Helper()
	Eventually(c, "the processes to end", func() bool {
		alive, _ := c.Sh(`for p in $(cat ` + file + `); do kill -0 $p 2>/dev/null && ! grep -qs ') Z' /proc/$p/stat && echo $p; done`)
		return alive == ""
	})
}
