// Package tool defines what a tool is. A tool declares the effects that a call
// would have and does the work; whether it may is the Guard's business.
package tool

import (
	"context"

	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/sandbox"
)

// A Tool is something that the model can call. Make one with New.
type Tool interface {
	Spec() llm.ToolSpec
	// Prepare decodes a call's arguments and works out what it would do, changing
	// nothing. Its error is for the model to read.
	Prepare(ctx context.Context, env *Env, arguments string) (Action, error)
}

// An Action is a call that is ready to be judged and run.
type Action struct {
	Intent
	// Run does the work. Its Env may reach further than Prepare's did. When it
	// fails or is cancelled, the output holds whatever there is to show.
	Run func(ctx context.Context, env *Env) (Output, error)
	// As, unless nil, is the call that this one only stands for. Rules, grants,
	// hooks and the log go by its name and arguments.
	As *llm.Call
}

// A Dispatcher is a Tool that also answers for tools that are not listed.
type Dispatcher interface {
	// Dispatch returns the tool of that name, or nil.
	Dispatch(name string) Tool
}

// An Intent is what a call would do.
type Intent struct {
	// Subject is what the call is about, whole: the command, the path, the URL.
	Subject string   `json:"subject,omitempty"`
	Effects []Effect `json:"effects,omitempty"`
	// Diff previews a change to a file, in unified format.
	Diff string `json:"diff,omitempty"`
	// Concurrent lets the call run beside its neighbours, as reads do.
	Concurrent bool `json:"-"`
}

// An Effect is one thing that a call does to the world.
type Effect struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target"`

	Tree       bool `json:"tree,omitempty"`       // Read, Write: everything below Target too
	Removes    bool `json:"removes,omitempty"`    // Write: Target is deleted or moved away
	NamesOnly  bool `json:"names_only,omitempty"` // Read: names and sizes, but no content
	Changes    bool `json:"changes,omitempty"`    // Connect, Use: may change something out there
	Private    bool `json:"private,omitempty"`    // Connect: the host has a private address
	Unconfined bool `json:"unconfined,omitempty"` // Run: outside the sandbox
}

// Kind is the kind of an effect.
type Kind string

// The kinds of effect, each with its kind of target.
const (
	Read    Kind = "read"    // an absolute path
	Write   Kind = "write"   // an absolute path
	Run     Kind = "run"     // a shell script, run in Env.Dir
	Connect Kind = "connect" // a URL
	Use     Kind = "use"     // the name of another program's tool
	// Extend adds to what Suna itself does in future, such as a skill or a
	// schedule, which only a person may agree to. Its target says what.
	Extend Kind = "extend"
)

// Output is the result of a call.
type Output struct {
	Text string `json:"text"` // for the model
	// Images come with their Data, and may be any binary content: the daemon stores
	// them, and gives the model the path of what is no image.
	Images []llm.Image `json:"images,omitempty"`
	// Failed marks a result that is bad news, such as a non-zero exit status.
	Failed bool `json:"failed,omitempty"`
	// Keep names instructions in Text that compaction must carry word for word.
	Keep string `json:"keep,omitempty"`

	Summary string `json:"summary,omitempty"` // a few words for the user
	Diff    string `json:"diff,omitempty"`    // the change that was made
	// Seen maps each file that the model now knows to a hash of its content.
	Seen map[string]string `json:"seen,omitempty"`
	// Plan, unless nil, replaces the session's plan.
	Plan []Step `json:"plan,omitzero"`
}

// A Step is one item of the model's plan.
type Step struct {
	Text   string `json:"text"`
	Status string `json:"status"` // pending, active or done
}

// Env is the world as one call sees it.
type Env struct {
	Machine sandbox.Machine
	Dir     string
	Vars    config.Env // the client's environment, less provider keys
	Session Session
}

// Session is what the conversation offers to a call.
type Session interface {
	// Progress shows the user more of a running call's output.
	Progress(text string)
	// Ask puts a question to the user and waits for the answer.
	Ask(ctx context.Context, question string, options []string) (string, error)
	// Declare adds effects that only came to light while running, such as a
	// redirect. After an error the call must not have them.
	Declare(ctx context.Context, effects ...Effect) error
	// Secret reports whether a file found in a walk must be left unread.
	Secret(path string) bool
	// Seen returns the hash in the latest Output.Seen for a file, or "".
	Seen(path string) string
}
