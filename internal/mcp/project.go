package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/sandbox/local"
)

// ProjectFile is the name under which a project lists its own servers.
const ProjectFile = ".mcp.json"

type projectServer struct {
	Type     string            `json:"type"`
	Command  string            `json:"command"`
	Args     []scalar          `json:"args"`
	Env      map[string]scalar `json:"env"`
	Cwd      string            `json:"cwd"`
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers"`
	Disabled bool              `json:"disabled"`
	OAuth    struct {
		ClientID string `json:"clientId"`
		Port     int    `json:"callbackPort"`
	} `json:"oauth"`
}

// A scalar is text that people also write as a number or a flag.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"{[n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// ParseProject reads the text of a .mcp.json. With an error it still returns
// the servers that are in order.
func ParseProject(path string, text []byte) ([]Definition, error) {
	var file struct {
		MCPServers map[string]json.RawMessage `json:"mcpServers"`
		Servers    map[string]json.RawMessage `json:"servers"`
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(text, &file); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
		}
		return nil, fmt.Errorf(`%s: must look like {"mcpServers": {"NAME": {"command": "…"}}}`, path)
	}
	if file.MCPServers == nil {
		file.MCPServers = file.Servers
	}
	var all []Definition
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(file.MCPServers)) {
		if settings, err := parseServer(file.MCPServers[name]); err != nil {
			errs = append(errs, fmt.Errorf("%s: %s: %w", path, name, err))
		} else {
			all = append(all, Definition{Name: name, Source: path, MCPServer: settings})
		}
	}
	return all, errors.Join(errs...)
}

func parseServer(text json.RawMessage) (config.MCPServer, error) {
	var p projectServer
	if err := json.Unmarshal(text, &p); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be of type %s", cmp.Or(mismatch.Field, "a server"), mismatch.Value)
		}
		return config.MCPServer{}, err
	}
	s := config.MCPServer{Command: strings.TrimSpace(p.Command), Dir: p.Cwd, URL: strings.TrimSpace(p.URL), Headers: p.Headers,
		Env: map[string]string{}, OAuth: config.MCPOAuth{ClientID: p.OAuth.ClientID, Port: p.OAuth.Port}}
	if (s.Command == "") == (s.URL == "") {
		return s, errors.New("a server needs either a command or a url")
	}
	for _, arg := range p.Args {
		s.Args = append(s.Args, string(arg))
	}
	for name, value := range p.Env {
		s.Env[name] = string(value)
	}
	if strings.EqualFold(strings.TrimSpace(p.Type), "sse") {
		s.Transport = "sse"
	}
	if p.Disabled {
		s.Enabled = new(false)
	}
	return s, nil
}

// scripts is a hash of the scripts that the server's command names. They run
// outside the sandbox, so an edit by the agent must end the trust in them.
func (d Definition) scripts() string {
	root := filepath.Dir(d.Source)
	words := append([]string{d.Dir, d.Command}, d.Args...)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "${workspaceFolder}", root)
	}
	if filepath.IsAbs(words[0]) {
		return local.HashScripts(words[0], words[1:])
	}
	return local.HashScripts(filepath.Join(root, words[0]), words[1:])
}

// Extension describes a project's server to the person who is to trust it.
func (d Definition) Extension() protocol.Extension {
	e := protocol.Extension{Kind: "mcp", Name: d.Name, Path: d.Source, Hash: digest(connection(d.MCPServer), d.scripts())}
	add := func(finding string) { e.Findings = append(e.Findings, plain.Visible(finding)) }
	if d.URL != "" {
		add(i18n.English("connects to the address %s", d.URL))
	} else {
		add(i18n.English("runs the program %s", d.Target()))
	}
	if d.Dir != "" {
		add(i18n.English("starts in the folder %s", d.Dir))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		add(i18n.English("sets the variable %s", name+"="+d.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		add(i18n.English("sends the header %s", name+": "+d.Headers[name]))
	}
	if d.OAuth.ClientID != "" {
		add(i18n.English("logs in as the client %s", d.OAuth.ClientID))
	}
	return e
}
