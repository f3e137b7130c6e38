package session

import (
	"log/slog"
	"sync"

	"suna/internal/sandbox"
	"suna/internal/tool/builtin"
)

// A workbench is the part of a session that lasts from run to run but is not in
// the log: its sandbox and the jobs in it. Subtasks share their parent's.
type workbench struct {
	key     string
	sandbox sandbox.Sandbox
	tools   *builtin.Set
	// editing keeps parallel subtasks from losing each other's changes to a file.
	editing sync.Mutex
}

// benchFor returns the workbench for a site, clearing away any other. Only the
// session's run calls it.
func (s *Session) benchFor(site Site) (*workbench, error) {
	s.mu.Lock()
	bench := s.bench
	s.mu.Unlock()
	if bench != nil && bench.key == site.Key {
		return bench, nil
	}
	s.clearBench()
	box, err := site.Open(func(text string) { _ = s.Append(notice(text)) }) // the next entry fails too
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bench = &workbench{key: site.Key, sandbox: box, tools: builtin.New()}
	return s.bench, nil
}

func (s *Session) clearBench() {
	s.mu.Lock()
	bench := s.bench
	s.bench = nil
	s.mu.Unlock()
	if bench == nil {
		return
	}
	bench.tools.Close()
	bench.tools.RemoveSaved(bench.sandbox)
	if err := bench.sandbox.Close(); err != nil {
		slog.Warn("cannot close a sandbox", "session", s.id, "error", err)
	}
}

func (s *Session) hasJobs() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bench != nil && s.bench.tools.Running() > 0
}
