package protocol

import (
	"suna/internal/i18n"
	"suna/internal/plain"
)

// The methods about agents, and about trust in what a project brings.
var (
	// Agents lists those that a session with these settings could use.
	Agents      = Method[Settings, []Agent]{"agent.list"}
	AddAgent    = Method[AgentFile, Agent]{"agent.add"}
	RemoveAgent = Method[AgentID, None]{"agent.remove"}

	// Extensions lists what the project of a session with these settings brings.
	Extensions = Method[Settings, []Extension]{"trust.list"}
	SetTrust   = Method[TrustParams, None]{"trust.set"}
)

// An Agent is a definition of who the model is and what it may use.
type Agent struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Model       string   `json:"model,omitempty"`
	Mode        string   `json:"mode,omitempty"`
	Tools       []string `json:"tools,omitzero"`  // nil: all
	Skills      []string `json:"skills,omitzero"` // nil: all
	ReadOnly    bool     `json:"read_only,omitempty"`
	// Then is the agent that takes over once the user accepts this one's answer.
	Then string `json:"then,omitempty"`

	Source  Source `json:"source"`
	Problem string `json:"problem,omitempty"` // why it cannot be used
}

// Source says where a definition comes from.
type Source string

// The sources, each of which overrides those before it.
const (
	BuiltIn     Source = "built-in"
	FromUser    Source = "user"
	FromProject Source = "project"
	FromServer  Source = "server"
)

// An AgentFile is a definition as it is written.
type AgentFile struct {
	Name string `json:"name"` // ID.md
	Text string `json:"text"`
}

// AgentID names an agent.
type AgentID struct {
	ID string `json:"id"`
}

// An Extension is an agent, hook, MCP server or skill that a project brings. It
// is used only once a person trusts it, as it is and where it is.
type Extension struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Path string `json:"path"`
	Hash string `json:"hash"` // of all the content that would be used
	// Findings are what a person should know before trusting it.
	Findings []string `json:"findings,omitempty"`
	Trusted  bool     `json:"trusted"`
}

// Title says in one line what an extension is, and where.
func (e Extension) Title() string {
	name, path := plain.Line(e.Name), plain.Line(e.Path)
	switch e.Kind {
	case "agent":
		return i18n.English("agent %s (%s)", name, path)
	case "hook":
		return i18n.English("hook %s (%s)", name, path)
	case "mcp":
		return i18n.English("MCP server %s (%s)", name, path)
	}
	return i18n.English("skill %s (%s)", name, path)
}

// TrustParams grant or revoke trust in extensions, as they were listed.
type TrustParams struct {
	Extensions []Extension `json:"extensions"`
	Trusted    bool        `json:"trusted"`
}
