// Package shell works out what a script would do, without running any of it.
// It errs one way only: a command counts as a read when its program, its flags
// and its files are all understood, and as a change otherwise.
package shell

import (
	"cmp"

	"suna/internal/sandbox"
)

// A World is where a script would run. Paths use forward slashes.
type World struct {
	Disk  sandbox.Reader
	Shell string // as sandbox.Info names it
	Dir   string
	Home  string
	// Getenv looks up a variable. It is nil when the environment is not known.
	Getenv func(name string) string
}

// A Command is one simple command of a script.
type Command struct {
	// Text is the command with its input but without its output redirects, and
	// with the script's own variables filled in. Rules are matched against it.
	Text string
	// Aliases are other ways to spell it: without quotes, and without wrappers.
	Aliases []string
	// Vague marks a Text that could do something else another time, because the
	// command takes arguments or input from other commands.
	Vague bool
	// Dir is where it runs, or "" when that is not known.
	Dir string

	Nature Nature
	// Why explains a nature of Dangerous or Ruinous.
	Why string
	// Unclear says why the command cannot be analysed, if it cannot.
	Unclear string
	// Escape says why the command cannot work inside a sandbox, if it cannot.
	Escape string
	// GitConfig is the file of git's settings that the command rewrites, if any.
	GitConfig string
	// Online commands need the network.
	Online bool
	Files  []File
	URLs   []string
}

func (c *Command) changes() { c.Nature = max(c.Nature, Changes) }

func (c *Command) worsen(nature Nature, why string) {
	if nature > c.Nature {
		c.Nature, c.Why = nature, why
	}
}

func (c *Command) unclear(why string) {
	c.changes()
	c.Vague, c.Unclear = true, cmp.Or(c.Unclear, why)
}

// Nature is the worst that a command may do.
type Nature int

// The natures, from the mildest.
const (
	Reads     Nature = iota // changes nothing, redirects aside
	Changes                 // may change something
	Dangerous               // destroys what is hard to get back
	Ruinous                 // breaks a hard rule
)

// A File is a path that a command uses.
type File struct {
	Path string // absolute, with its links not yet followed
	Use  Use
	Tree bool // everything below Path too
	// Copied marks a path of which the command keeps a copy, with all that is below it.
	Copied bool
	// Redirect marks a file that the shell opens, rather than the program.
	Redirect bool
	// Shows narrows a tree to the files whose content would be shown. Nil means all.
	Shows func(path string) bool
}

// Use is what a command does with a file.
type Use int

// The uses.
const (
	List    Use = iota // sees its name or size
	Read               // sees its content
	Write              // creates or changes it
	Remove             // deletes it, or moves it away
	Empty              // deletes everything in it
	Mention            // names it to a program that might do any of these
)
