package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/vt"
)

// A screen replays a terminal's output in an emulator. It does so after the
// fact, so that the emulator's own time is in no figure.
type screen struct {
	terminal *terminal
	emulator *vt.Emulator
	played   int       // chunks
	at       time.Time // when the last of them arrived
}

func (t *terminal) watch() *screen {
	s := &screen{terminal: t, emulator: vt.NewEmulator(columns, rows)}
	go io.Copy(io.Discard, s.emulator) //nolint:errcheck // its answers to queries, which the terminal has given
	return s
}

// step plays the next chunk, if one has arrived.
func (s *screen) step() bool {
	s.terminal.mu.Lock()
	waiting := s.terminal.output[s.played:]
	s.terminal.mu.Unlock()
	if len(waiting) == 0 {
		return false
	}
	_, err := s.emulator.Write(waiting[0].bytes)
	must(err)
	s.played, s.at = s.played+1, waiting[0].arrived
	return true
}

// text returns all that shows now.
func (s *screen) text() string {
	for s.step() {
	}
	return s.emulator.String()
}

// shows waits for a text, and returns when it arrived.
func (s *screen) shows(want string) time.Time {
	for deadline := time.Now().Add(15 * time.Second); !strings.Contains(s.emulator.String(), want); {
		for !s.step() {
			if time.Now().After(deadline) || s.terminal.closed.Load() {
				must(fmt.Errorf("%q never showed on:\n%s", want, s.text()))
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	return s.at
}
