package main

import (
	"bytes"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unicode"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// A terminal is a 120x40 PTY that answers queries. It notes when each Cyrillic
// letter first arrives: no agent draws one of its own, and unlike a word, a
// letter cannot be split by the way that a screen is redrawn.
type terminal struct {
	pty      *os.File
	launched time.Time

	closed atomic.Bool

	mu     sync.Mutex
	seen   map[rune]time.Time
	tail   []byte
	output []chunk
}

const columns, rows = 120, 40

// A chunk is what one read of a terminal gave.
type chunk struct {
	bytes   []byte
	arrived time.Time
}

var (
	query   = regexp.MustCompile(`\x1b\[(?:0?c|6n|\?u|>0?q|\?(\d+)\$p)|\x1b\]1[01];\?`)
	answers = map[string]string{
		"\x1b[c": "\x1b[?62;22c", "\x1b[0c": "\x1b[?62;22c", "\x1b[6n": "\x1b[1;1R",
		"\x1b]10;?": "\x1b]10;rgb:dddd/dddd/dddd\x1b\\", "\x1b]11;?": "\x1b]11;rgb:1111/1111/1111\x1b\\",
	}
)

func (r *rig) open(args ...string) *terminal {
	master, slave, err := pty.Open()
	must(err)
	defer slave.Close()
	must(pty.Setsize(master, &pty.Winsize{Cols: columns, Rows: rows}))
	_, err = term.MakeRaw(int(slave.Fd())) // or the kernel would echo a key itself
	must(err)
	cmd := r.cmd(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t := &terminal{pty: master, launched: time.Now(), seen: map[rune]time.Time{}}
	must(cmd.Start())
	go t.read()
	return t
}

func (t *terminal) read() {
	defer t.pty.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := t.pty.Read(buffer)
		if err != nil {
			t.closed.Store(true)
			return
		}
		now := time.Now()
		t.mu.Lock()
		t.output = append(t.output, chunk{bytes.Clone(buffer[:n]), now})
		fresh := max(len(t.tail)-1, 0) // a letter may straddle two reads
		t.tail = append(t.tail, buffer[:n]...)
		for _, letter := range string(t.tail[fresh:]) {
			if unicode.Is(unicode.Cyrillic, letter) && t.seen[letter].IsZero() {
				t.seen[letter] = now
			}
		}
		t.tail = t.tail[max(len(t.tail)-3000, 0):]
		t.mu.Unlock()
		for _, match := range query.FindAllSubmatch(buffer[:n], -1) {
			if t.press(answers[string(match[0])]); len(match[1]) > 0 {
				t.press("\x1b[?" + string(match[1]) + ";2$y")
			}
		}
	}
}

func (t *terminal) press(keys string) { _, _ = t.pty.WriteString(keys) }

// await returns when a letter arrived, calling meanwhile every 2 ms until it has.
func (t *terminal) await(letter rune, meanwhile func()) time.Time {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		t.mu.Lock()
		at, tail := t.seen[letter], string(t.tail)
		t.mu.Unlock()
		if !at.IsZero() {
			return at
		}
		require(time.Now().Before(deadline) && !t.closed.Load(), "%c never showed after %q", letter, tail)
		meanwhile()
	}
}

// firstEcho types from the launch on, since some agents drop early keys, and
// returns how long the first took to show.
func (t *terminal) firstEcho() time.Duration {
	pressed := 0
	return t.await('Б', func() {
		// Slowing down keeps a slow starter from being buried.
		if pressed++; pressed < 50 || pressed%10 == 0 {
			t.press("Б")
		}
	}).Sub(t.launched)
}

// send types a message, with the pauses that tell typing from a paste.
func (t *terminal) send(text string) {
	for _, keys := range []string{"\x15", text, "\r"} {
		time.Sleep(300 * time.Millisecond)
		t.press(keys)
	}
}
