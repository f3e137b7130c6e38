package builtin

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"suna/internal/sandbox"
	"suna/internal/tool"
)

// maxSaved is how many long outputs a session keeps on disk.
const maxSaved = 16

// savedOutput puts output that is too long to show where the model can search it.
type savedOutput struct {
	mu    sync.Mutex
	paths []string
}

// RemoveSaved deletes the files in which the set's tools saved long output. It is
// for the end of a session, when the machines of their calls no longer answer.
func (s *Set) RemoveSaved(box sandbox.Sandbox) {
	s.saved.mu.Lock()
	defer s.saved.mu.Unlock()
	if len(s.saved.paths) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if machine, err := box.Enter(ctx, sandbox.Access{}); err == nil {
		s.saved.keep(machine, 0)
	}
}

// Save does for another tool what the set's own do with long output.
func (s *Set) Save(env *tool.Env, text string) (remark string) { return s.saved.save(env, text) }

// keep deletes all but the latest n files.
func (s *savedOutput) keep(machine sandbox.Writer, n int) {
	for ; len(s.paths) > n; s.paths = s.paths[1:] {
		_ = machine.RemoveAll(s.paths[0]) // at worst it stays in a temporary folder
	}
}

// save returns a remark that says where the text is, or why it is nowhere.
func (s *savedOutput) save(env *tool.Env, text string) string {
	// The Guard knows these files by their name, and lets them be read from any workspace.
	path := join(env, env.Machine.Info().Temp, "suna-output-"+strings.ToLower(rand.Text()[:10])+".txt")
	if err := env.Machine.WriteFile(path, strings.NewReader(text), 0o600); err != nil {
		return fmt.Sprintf("the rest could not be saved: %v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = append(s.paths, path)
	s.keep(env.Machine, maxSaved)
	return "use search or readfile on " + path
}
