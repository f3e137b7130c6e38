package session

import (
	"context"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

// A Kit is what one run works with. The daemon puts it together from the
// settings, and from the configuration and environment of the client that asked.
type Kit struct {
	Settings protocol.Settings
	Role     agent.Role
	Model    Model
	Site     Site

	// Guard returns the Guard for a mode, under the rules that hold right now.
	Guard func(mode string) (*guard.Guard, error)
	// Remember saves rules that a person wants to hold always.
	Remember func(rules ...config.Rule) error
	// Keys are the secrets to take out of tool output.
	Keys []string

	// Features are started in order when the run does.
	Features []func(context.Context, *Run) (Feature, error)

	// Models lists the models that a subtask may use, and Delegate makes the kit
	// for one. An empty agent is the default one.
	Models   func() []llm.Model
	Delegate func(model, agent string) (*Kit, error)
}

// Model is a model that is ready for use.
type Model struct {
	llm.Model
	Open func() llm.Client
	// Window may have to ask the server.
	Window func(context.Context) int
}

// A Site is where tools work.
type Site struct {
	// Key is the same for sites that can share a sandbox, and so its jobs.
	Key string
	// The sandbox may call warn, unless it is nil, at any time with what the user should know.
	Open func(warn func(text string)) (sandbox.Sandbox, error)
	Vars config.Env // the environment of commands
}

// A Feature takes part in one run, as memory, skills, hooks and undo do. Any
// field may be left out. The call hooks can run concurrently.
type Feature struct {
	// Tools are always offered; a new one freezes a new prefix. Extras are
	// offered only if they are there when a prefix is frozen anyway.
	Tools  []tool.Tool
	Extras []tool.Tool

	// Facts returns what the model should know at all times, and is asked before
	// each message of the user's. Facts go in the system prompt when a prefix is
	// frozen, and afterwards come as notes when they change. They are left out if
	// the feature has Tools and the agent may use none of them.
	Facts func(ctx context.Context) []protocol.Note
	// BeforeMessage sees each message of the user's and may add notes to it.
	// An error withdraws the message.
	BeforeMessage func(ctx context.Context, in *protocol.Input) error

	// BeforeCall sees each call that the Guard has not denied, before any person
	// is asked. An error refuses the call, and the model reads it.
	BeforeCall func(ctx context.Context, call protocol.ToolCall, arguments string) error
	// AroundChange brackets the running of each call that is not read-only.
	AroundChange func(ctx context.Context, call protocol.ToolCall) (done func())
	// AfterCall sees each call that ran, and may add to its output.
	AfterCall func(ctx context.Context, call protocol.ToolCall, arguments string, out *tool.Output)
	// Undoable reports whether a change to a file could be undone.
	Undoable func(path string) bool

	// Waiting is told when a question starts to wait for a person.
	Waiting func(protocol.Question)
	// GoOn is asked when the model has finished. Any text sends it back to work.
	GoOn func(ctx context.Context, lastReply string) (string, error)
	// Close is called however the run ends, just before that is logged.
	Close func(protocol.RunEnd)
}
