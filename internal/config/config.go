// Package config reads and edits the files in which users keep their settings
// and keys, and names the places in the data folder.
package config

// Config is the content of config.toml, with defaults filled in.
type Config struct {
	ActiveModel string  `toml:"active_model,omitempty" json:"active_model"`
	Models      []Model `toml:"models,omitempty" json:"models"`
	Guard       Guard   `toml:"guard" json:"guard"`
	Sandbox     Sandbox `toml:"sandbox" json:"sandbox"`
	UI          UI      `toml:"ui" json:"ui"`
	Agent       Agent   `toml:"agent" json:"agent"`
	Memory      Memory  `toml:"memory" json:"memory"`
	// Workspaces maps a launch directory to the workspace remembered for it.
	Workspaces map[string]string `toml:"workspaces,omitempty" json:"workspaces,omitempty"`
	Skills     map[string]Skill  `toml:"skills,omitempty" json:"skills,omitempty"`
	MCP        MCP               `toml:"mcp,omitempty" json:"mcp,omitzero"`
	Hooks      []Hook            `toml:"hooks,omitempty" json:"hooks,omitempty"`
	Server     Server            `toml:"server,omitempty" json:"server,omitzero"`

	// MemberModel is the default that a member of a team server has chosen.
	MemberModel string `toml:"-" json:"-"`
	// Path is the file that was read, which need not exist.
	Path string `toml:"-" json:"path"`
	// Warnings name the unknown keys in the file.
	Warnings []string `toml:"-" json:"warnings,omitempty"`

	source *source
}

// Model is one [[models]] table. Whatever it leaves out comes from the
// provider's preset, the catalogue or the server.
type Model struct {
	Provider        string   `toml:"provider" json:"provider"`
	Model           string   `toml:"model" json:"model"`
	Protocol        string   `toml:"protocol,omitempty" json:"protocol,omitempty"`
	BaseURL         string   `toml:"base_url,omitempty" json:"base_url,omitempty"`
	APIKeyEnv       string   `toml:"api_key_env,omitempty" json:"api_key_env,omitempty"` // the variable that holds its key
	ContextWindow   int      `toml:"context_window,omitempty" json:"context_window,omitempty"`
	MaxOutputTokens int      `toml:"max_output_tokens,omitempty" json:"max_output_tokens,omitempty"`
	StallTimeout    int      `toml:"stall_timeout,omitempty" json:"stall_timeout,omitempty"` // seconds
	Strengths       []string `toml:"strengths,omitempty" json:"strengths,omitempty"`
	// Reasoning is merged into the request body, so its shape is the provider's.
	Reasoning map[string]any `toml:"reasoning,omitempty,inline" json:"reasoning,omitempty"`
	Price     *Price         `toml:"price,omitempty,inline" json:"price,omitempty"`
}

// Ref is the name that users know the model by.
func (m Model) Ref() string { return m.Provider + "/" + m.Model }

// Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `toml:"input" json:"input"`
	Output     float64 `toml:"output" json:"output"`
	Cached     float64 `toml:"cached,omitempty" json:"cached,omitempty"`
	CacheWrite float64 `toml:"cache_write,omitempty" json:"cache_write,omitempty"`
}

// Guard is the [guard] table.
type Guard struct {
	Mode      string `toml:"mode" json:"mode"`
	Workspace string `toml:"workspace" json:"workspace"`
	Blocked   []Rule `toml:"blocked,omitempty" json:"blocked,omitempty"`
	Allowed   []Rule `toml:"allowed,omitempty" json:"allowed,omitempty"`
}

// A Rule blocks or allows the commands, paths and URLs that Pattern matches. An
// approval that a user gives for longer than one call is a Rule too.
type Rule struct {
	Pattern string `toml:"pattern" json:"pattern"`
	Tool    string `toml:"tool,omitempty" json:"tool,omitempty"` // empty: any tool
	Reason  string `toml:"reason,omitempty" json:"reason,omitempty"`
	// Unsandboxed lets the commands that an allow rule matches leave the sandbox.
	Unsandboxed bool `toml:"unsandboxed,omitempty" json:"unsandboxed,omitempty"`
}

// Sandbox is the [sandbox] table.
type Sandbox struct {
	Backend  string   `toml:"backend" json:"backend"`
	Network  bool     `toml:"network" json:"network"`
	Writable []string `toml:"writable" json:"writable,omitempty"`
	Readable []string `toml:"readable" json:"readable,omitempty"`
	PassEnv  []string `toml:"pass_env" json:"pass_env,omitempty"`
	SSH      SSH      `toml:"ssh,omitempty" json:"ssh,omitzero"`
	Docker   Docker   `toml:"docker,omitempty" json:"docker,omitzero"`
	Daytona  Daytona  `toml:"daytona,omitempty" json:"daytona,omitzero"`
}

// UI is the [ui] table.
type UI struct {
	Theme   string `toml:"theme" json:"theme"`
	Locale  string `toml:"locale" json:"locale"`
	Display string `toml:"display" json:"display"`
}

// Agent is the [agent] table: what new sessions start with.
type Agent struct {
	ID   string `toml:"id" json:"id"`
	Mode string `toml:"mode" json:"mode"`
}

// Memory is the [memory] table.
type Memory struct {
	Enabled bool `toml:"enabled" json:"enabled"`
}

// Skill is one [skills.NAME] table.
type Skill struct {
	Enabled *bool `toml:"enabled,omitempty" json:"enabled,omitempty"`
}

// MCP is the [mcp] table.
type MCP struct {
	Servers map[string]MCPServer `toml:"servers" json:"servers,omitempty"`
}

// MCPServer is one [mcp.servers.NAME] table. It has a Command or a URL.
type MCPServer struct {
	Enabled *bool             `toml:"enabled,omitempty" json:"enabled,omitempty"`
	Command string            `toml:"command,omitempty" json:"command,omitempty"`
	Args    []string          `toml:"args,omitempty" json:"args,omitempty"`
	Env     map[string]string `toml:"env,omitempty,inline" json:"env,omitempty"`
	URL     string            `toml:"url,omitempty" json:"url,omitempty"`
	Headers map[string]string `toml:"headers,omitempty,inline" json:"headers,omitempty"`
	Trusted bool              `toml:"trusted,omitempty" json:"trusted,omitempty"`

	Dir       string   `toml:"dir,omitempty" json:"dir,omitempty"`             // where the command starts
	Transport string   `toml:"transport,omitempty" json:"transport,omitempty"` // empty: whichever the URL speaks
	Timeout   int      `toml:"timeout,omitempty" json:"timeout,omitempty"`     // seconds of silence in a call
	OAuth     MCPOAuth `toml:"oauth,omitempty,inline" json:"oauth,omitzero"`
}

// MCPOAuth is for a server at which Suna cannot just register itself and have
// the user log in.
type MCPOAuth struct {
	Grant             string   `toml:"grant,omitempty" json:"grant,omitempty"`
	ClientID          string   `toml:"client_id,omitempty" json:"client_id,omitempty"`
	ClientSecret      string   `toml:"client_secret,omitempty" json:"client_secret,omitempty"`
	ClientMetadataURL string   `toml:"client_metadata_url,omitempty" json:"client_metadata_url,omitempty"`
	PrivateKey        string   `toml:"private_key,omitempty" json:"private_key,omitempty"` // in PEM form
	Scopes            []string `toml:"scopes,omitempty" json:"scopes,omitempty"`
	Port              int      `toml:"port,omitempty" json:"port,omitempty"` // that the browser comes back to
	// For the grant "id_token": the user's token, its issuer's token endpoint, and
	// the client that it was issued to.
	IDToken    string `toml:"id_token,omitempty" json:"id_token,omitempty"`
	IDEndpoint string `toml:"id_endpoint,omitempty" json:"id_endpoint,omitempty"`
	IDClientID string `toml:"id_client_id,omitempty" json:"id_client_id,omitempty"`
}

// Server is the [server] table, which only `suna serve` reads.
type Server struct {
	MCPURLs []string `toml:"mcp_urls,omitempty" json:"mcp_urls,omitempty"` // where members' MCP servers may be
	// What one account may have at once; 0 is the default.
	MaxRuns      int `toml:"max_runs,omitempty" json:"max_runs,omitempty"`
	MaxSandboxes int `toml:"max_sandboxes,omitempty" json:"max_sandboxes,omitempty"`
	// ShareSSHLogin lets every account use the login in [sandbox.ssh], and so read the others' files.
	ShareSSHLogin bool `toml:"share_ssh_login,omitempty" json:"share_ssh_login,omitempty"`
}

// Hook is one [[hooks]] table.
type Hook struct {
	Event   string `toml:"event" json:"event"`
	Tool    string `toml:"tool,omitempty" json:"tool,omitempty"`
	Command string `toml:"command" json:"command"`
	Timeout int    `toml:"timeout,omitempty" json:"timeout,omitempty"` // seconds
	// Sandbox confines it like the agent's commands. Unset, only a project's hook is.
	Sandbox *bool `toml:"sandbox,omitempty" json:"sandbox,omitempty"`
}

// The values of the settings that are a choice. The first of each is the default.
var (
	Protocols       = []string{"openai_chat", "openai_responses", "anthropic"}
	GuardModes      = []string{"ask", "smart", "auto", "readonly"}
	SandboxBackends = []string{"local", "off", "ssh", "docker", "daytona"}
	AgentModes      = []string{"simple", "multi", "fibre"}
	Themes          = []string{"auto", "dark", "light"}
	Locales         = []string{"auto", "en", "zh"}
	Displays        = []string{"compact", "verbose"}
)

// HookEvents are the moments at which a hook can run.
var HookEvents = []string{"session_start", "before_prompt", "before_tool", "after_tool", "run_end", "needs_input"}
