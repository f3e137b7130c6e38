// Package builtin has the tools that every session offers, one to a file.
// docs/tools.md describes them, and docs/limits.md has their limits.
//
// A tool's descriptions are paid for on every request, so they say only what a
// model would not guess. The rest is said in results, when it matters.
package builtin

import (
	"slices"

	"suna/internal/tool"
)

// A Set is one session's tools, with the jobs that they started.
type Set struct {
	tools []tool.Tool
	jobs  jobs
	saved savedOutput
}

// New returns the tools for a session.
func New() *Set {
	s := &Set{}
	s.tools = []tool.Tool{
		readfile(), listdir(), search(), s.exec(), writefile(), editfile(), filesystem(), s.http(), askuser(), plan(),
	}
	return s
}

// Tools returns the tools, always in the same order.
func (s *Set) Tools() []tool.Tool { return slices.Clone(s.tools) }

// Close stops every job.
func (s *Set) Close() { s.jobs.close() }
