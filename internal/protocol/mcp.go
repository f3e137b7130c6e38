package protocol

import (
	"encoding/json"

	"suna/internal/config"
)

// The methods about MCP servers.
var (
	MCPServers = Method[MCPListParams, []MCPServer]{"mcp.list"}
	MCPAdd     = Method[MCPAddParams, MCPServer]{"mcp.add"}
	MCPRemove  = Method[MCPName, None]{"mcp.remove"}
	MCPControl = Method[MCPControlParams, MCPServer]{"mcp.control"}
	MCPCall    = Method[MCPCallParams, MCPResult]{"mcp.call"}
	MCPLogin   = Method[MCPName, MCPServer]{"mcp.login"}
	// MCPWatch waits until an MCPLogin or attended MCPCall of the same connection
	// has something for the user, and MCPAnswer answers that if it is a question.
	MCPWatch  = Method[None, MCPUpdate]{"mcp.watch"}
	MCPAnswer = Method[Answer, None]{"mcp.answer"}
)

// MCPName names a server of those that a session with these settings has.
type MCPName struct {
	Name     string   `json:"name"`
	Settings Settings `json:"settings,omitzero"`
}

// MCPListParams ask for the servers of a session with these settings.
type MCPListParams struct {
	Settings Settings `json:"settings,omitzero"`
	// Start starts the idle ones, and gives them some seconds to come up.
	Start bool `json:"start,omitempty"`
}

// MCPAddParams save a server in the settings file, and start it.
type MCPAddParams struct {
	MCPName
	Server config.MCPServer `json:"server"`
}

// MCPControlParams do one of MCPActions to a server.
type MCPControlParams struct {
	MCPName
	Action string `json:"action"`
}

// MCPActions are what can be done to a server.
var MCPActions = []string{"start", "stop", "reload", "enable", "disable", "logout"}

// MCPCallParams call a tool on the user's own behalf.
type MCPCallParams struct {
	MCPName
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Attended promises that the client calls MCPWatch meanwhile.
	Attended bool `json:"attended,omitempty"`
}

// An MCPUpdate is a line of progress, or a question. With Open, the question
// need not be answered if a browser on the daemon's machine opens that page.
type MCPUpdate struct {
	Progress string    `json:"progress,omitempty"`
	Question *Question `json:"question,omitempty"`
	Open     string    `json:"open,omitempty"`
}

// MCPStatus is the state of a server.
type MCPStatus string

// The states.
const (
	MCPRunning    MCPStatus = "running"
	MCPStarting   MCPStatus = "starting"
	MCPIdle       MCPStatus = "idle"    // it starts on its next use
	MCPStopped    MCPStatus = "stopped" // by the user
	MCPFailed     MCPStatus = "failed"
	MCPNeedsLogin MCPStatus = "needs_login"
	MCPDisabled   MCPStatus = "disabled"
	MCPUntrusted  MCPStatus = "untrusted" // it comes with a folder that is not trusted
)

// An MCPServer is a server with what it offered when it last ran.
type MCPServer struct {
	Name    string    `json:"name"`
	Status  MCPStatus `json:"status"`
	Error   string    `json:"error,omitempty"`
	Log     string    `json:"log,omitempty"` // the end of what it printed
	Target  string    `json:"target"`        // its command line or address
	Remote  bool      `json:"remote"`
	Source  string    `json:"source"` // the file that defines it
	Trusted bool      `json:"trusted"`

	Tools     []MCPTool     `json:"tools,omitempty"`
	Prompts   []MCPPrompt   `json:"prompts,omitempty"`
	Resources []MCPResource `json:"resources,omitempty"`
}

// An MCPTool is one of a server's tools.
type MCPTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ReadOnly    bool   `json:"read_only,omitempty"`
}

// An MCPPrompt is used by a message that starts with /SERVER:NAME.
type MCPPrompt struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Arguments   []MCPArgument `json:"arguments,omitempty"`
}

// Usage shows the prompt's arguments, the optional ones in brackets.
func (p MCPPrompt) Usage() (usage string) {
	for i, a := range p.Arguments {
		if i > 0 {
			usage += " "
		}
		if a.Required {
			usage += a.Name
		} else {
			usage += "[" + a.Name + "]"
		}
	}
	return usage
}

// An MCPArgument is one of a prompt's arguments.
type MCPArgument struct {
	Name     string `json:"name"`
	Required bool   `json:"required,omitempty"`
}

// An MCPResource is attached to a message that has @SERVER:URI in it.
type MCPResource struct {
	URI         string `json:"uri"`
	Description string `json:"description"`
	Template    bool   `json:"template,omitempty"` // the URI has {parts} to fill in
}

// An MCPResult is what a tool, prompt or resource gave.
type MCPResult struct {
	Text       string          `json:"text"`
	Files      []MCPFile       `json:"files,omitempty"`
	Structured json.RawMessage `json:"structured,omitempty"`
	Failed     bool            `json:"failed"`
}

// An MCPFile is an image or other binary content in a result.
type MCPFile struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}
