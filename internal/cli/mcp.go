package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) mcpCommand() *cobra.Command {
	return command("mcp", "List, add, remove and try MCP servers", a.listServers,
		command("list [NAME]", "Start the servers and show their state; with a name, all that one offers", a.listServers),
		a.mcpAddCommand(),
		command("remove NAME", "Stop a server, and forget its settings and tokens", a.removeServer),
		command("login NAME", "Log in to a server in your browser", a.logIn),
		a.mcpCallCommand(),
		a.mcpActionCommand("start", "Start a server, and wait until it runs"),
		a.mcpActionCommand("stop", "Stop a server until it is started again, or the daemon is"),
		a.mcpActionCommand("reload", "Stop a server and start it anew"),
		a.mcpActionCommand("enable", "Turn a server on in the settings"),
		a.mcpActionCommand("disable", "Turn a server off in the settings"),
		a.mcpActionCommand("logout", "Forget a server's tokens"))
}

func (a *app) mcpName(name string) protocol.MCPName {
	return protocol.MCPName{Name: name, Settings: a.settings}
}

func (a *app) listServers(ctx context.Context, args []string) error {
	servers, err := protocol.MCPServers.Call(ctx, a, protocol.MCPListParams{Settings: a.settings, Start: true})
	if err != nil {
		return err
	}
	if a.warnOfUnread(ctx); len(args) == 0 {
		return reportRows(a, servers, i18n.English("No MCP servers yet. Add one with: suna mcp add NAME -- COMMAND"), a.printServer)
	}
	i := slices.IndexFunc(servers, func(s protocol.MCPServer) bool { return strings.EqualFold(s.Name, args[0]) })
	if i < 0 {
		return protocol.Usage(i18n.Errorf("there is no MCP server %s; suna mcp list shows those there are", args[0]))
	}
	return a.report(servers[i:i+1], func(w io.Writer) { a.printOffers(w, servers[i]) })
}

func (a *app) printServer(w io.Writer, s protocol.MCPServer) {
	l := a.lang()
	columns(w, s.Name, l.Term(string(s.Status)), l.T("%d tools", len(s.Tools)), cmp.Or(l.Translate(s.Error), s.Target))
}

func (a *app) printOffers(w io.Writer, s protocol.MCPServer) {
	a.printServer(w, s)
	fmt.Fprintln(w)
	row := func(name, description string) { columns(w, name, plain.Short(description, 80)) }
	for _, t := range s.Tools {
		row(t.Name, t.Description)
	}
	for _, p := range s.Prompts {
		row("/"+s.Name+":"+p.Name+" "+p.Usage(), p.Description)
	}
	for _, r := range s.Resources {
		row("@"+s.Name+":"+r.URI, r.Description)
	}
	if s.Error != "" {
		fmt.Fprintln(w, s.Log)
	}
}

func (a *app) reportServer(s protocol.MCPServer) error {
	return a.report(s, func(w io.Writer) { a.printServer(w, s) })
}

func (a *app) mcpAddCommand() *cobra.Command {
	var p protocol.MCPAddParams
	var env, headers []string
	server := &p.Server
	cmd := command("add NAME (-- COMMAND… | URL)", "Save a server in the settings, and start it", func(ctx context.Context, args []string) error {
		// The server will also be started from other folders.
		if strings.HasPrefix(server.Command, ".") && filepath.Base(server.Command) != server.Command {
			server.Command = filepath.Join(a.caller.Dir, server.Command)
		}
		p.MCPName = a.mcpName(args[0])
		return show(ctx, a, protocol.MCPAdd, p, func(w io.Writer, s protocol.MCPServer) {
			a.printServer(w, s)
			switch s.Status {
			case protocol.MCPFailed:
				fmt.Fprintln(w, a.lang().T("It is saved, but does not work. Try again with `suna mcp start %s`, or take it out with `suna mcp remove %s`.", s.Name, s.Name))
			case protocol.MCPNeedsLogin:
				fmt.Fprintln(w, a.lang().T("Run: suna mcp login %s", s.Name))
			}
		})
	})
	cmd.Example = `  suna mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  suna mcp add docs https://example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'`
	misused := i18n.Errorf("after the name comes a URL, or -- and a command")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if words := cmd.Flags().Args(); len(words) > 1 && !strings.Contains(words[1], "://") {
			return misused // the flag is the server's
		}
		return explainFlagError(cmd, err)
	})
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		switch dash := cmd.ArgsLenAtDash(); {
		case len(args) == 0:
			return checkArguments(cmd, args)
		case dash == 1 && len(args) > 1:
			server.Command, server.Args = args[1], args[2:]
		case dash < 0 && len(args) == 2:
			server.URL = strings.TrimSpace(args[1])
		default:
			return misused
		}
		if server.Env, err = pairs(env, "=", i18n.English("--env takes NAME=VALUE")); err == nil {
			server.Headers, err = pairs(headers, ":", i18n.English("--header takes 'Name: value'"))
		}
		return err
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&env, "env", "e", nil, "give the command a variable, as `NAME=VALUE`")
	flags.StringArrayVarP(&headers, "header", "H", nil, "send a header, as `'Name: value'`")
	flags.StringVar(&server.Transport, "transport", "", "use only `http|sse`")
	flags.BoolVar(&server.Trusted, "trusted", false, "run the tools that it marks read-only without asking")
	flags.StringVar(&server.OAuth.ClientID, "client-id", "", "log in as the registered OAuth client `ID`")
	return cmd
}

func pairs(given []string, separator, usage string) (map[string]string, error) {
	table := map[string]string{}
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, separator)
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, errors.New(usage)
		}
		table[name] = strings.TrimSpace(value)
	}
	return table, nil
}

func (a *app) removeServer(ctx context.Context, args []string) error {
	if _, err := protocol.MCPRemove.Call(ctx, a, a.mcpName(args[0])); err != nil {
		return err
	}
	return a.done(protocol.MCPName{Name: args[0]}, a.lang().T("Removed the MCP server %s.", args[0]))
}

func (a *app) mcpActionCommand(action, short string) *cobra.Command {
	return command(action+" NAME", short, func(ctx context.Context, args []string) error {
		server, err := protocol.MCPControl.Call(ctx, a, protocol.MCPControlParams{MCPName: a.mcpName(args[0]), Action: action})
		if err != nil {
			return err
		}
		if err := a.reportServer(server); err != nil || server.Error == "" || action != "start" && action != "reload" {
			return err
		}
		return exitStatus(exitFailed)
	})
}
