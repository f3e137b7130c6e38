package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/config"
	"suna/internal/protocol"
)

// mcpServers turns an editor's servers into Suna's settings for them.
func mcpServers(servers []sdk.McpServer) map[string]config.MCPServer {
	all := map[string]config.MCPServer{}
	add := func(name string, server config.MCPServer) {
		// The name becomes a word of /SERVER:PROMPT.
		all[strings.Join(strings.Fields(strings.ReplaceAll(name, ":", " ")), "-")] = server
	}
	remote := func(address, transport string, headers []sdk.HttpHeader) config.MCPServer {
		server := config.MCPServer{URL: address, Transport: transport, Headers: map[string]string{}}
		for _, header := range headers {
			server.Headers[header.Name] = header.Value
		}
		return server
	}
	for _, s := range servers {
		switch {
		case s.Http != nil:
			add(s.Http.Name, remote(s.Http.Url, "", s.Http.Headers))
		case s.Sse != nil:
			add(s.Sse.Name, remote(s.Sse.Url, "sse", s.Sse.Headers))
		case s.Stdio != nil:
			server := config.MCPServer{Command: s.Stdio.Command, Args: s.Stdio.Args, Env: map[string]string{}}
			for _, variable := range s.Stdio.Env {
				server.Env[variable.Name] = variable.Value
			}
			add(s.Stdio.Name, server)
		}
	}
	return all
}

// serverPrompts lists the prompts of the MCP servers that have run. It starts none.
func serverPrompts(daemon protocol.Conn, settings protocol.Settings) (all []command) {
	// What keeps the list from coming will show in the next run.
	servers, _ := protocol.MCPServers.Call(context.Background(), daemon, protocol.MCPListParams{Settings: settings})
	for _, server := range servers {
		for _, prompt := range server.Prompts {
			all = append(all, command{name: server.Name + ":" + prompt.Name, args: prompt.Usage(), help: prompt.Description})
		}
	}
	return all
}
