package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) mcpCommand() *cobra.Command {
	list := a.mcpListCommand()
	cmd := &cobra.Command{Use: "mcp", Short: "List, add, remove and try MCP servers", Args: cobra.NoArgs, RunE: list.RunE}
	cmd.AddCommand(list, a.mcpAddCommand(), a.mcpRemoveCommand(), a.mcpLoginCommand(), a.mcpCallCommand(),
		a.mcpActionCommand("start", "Start a server, and wait until it runs"),
		a.mcpActionCommand("stop", "Stop a server until it is started again, or the daemon is"),
		a.mcpActionCommand("reload", "Stop a server and start it anew"),
		a.mcpActionCommand("enable", "Turn a server on in the settings"),
		a.mcpActionCommand("disable", "Turn a server off in the settings"),
		a.mcpActionCommand("logout", "Forget a server's tokens"))
	return cmd
}

func (a *app) mcpName(name string) protocol.MCPName {
	return protocol.MCPName{Name: name, Settings: a.settings}
}

func (a *app) mcpListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [NAME]",
		Short: "Start the servers and show their state; with a name, all that one offers",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			servers, err := protocol.MCPServers.Call(cmd.Context(), a, protocol.MCPListParams{Settings: a.settings, Start: true})
			if err != nil {
				return err
			}
			if len(args) == 1 {
				return a.reportOffers(servers, args[0])
			}
			return a.report(servers, func(w io.Writer) {
				if len(servers) == 0 {
					fmt.Fprintln(w, a.lang().T("No MCP servers yet. Add one with: suna mcp add NAME -- COMMAND"))
				}
				for _, s := range servers {
					a.printServer(w, s)
				}
			})
		},
	}
}

func (a *app) printServer(w io.Writer, s protocol.MCPServer) {
	fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", plain.Line(s.Name), s.Status, a.lang().T("%d tools", len(s.Tools)),
		plain.Line(cmp.Or(a.lang().Translate(s.Error), s.Target)))
}

func (a *app) reportOffers(servers []protocol.MCPServer, name string) error {
	for _, s := range servers {
		if !strings.EqualFold(s.Name, name) {
			continue
		}
		return a.report([]protocol.MCPServer{s}, func(w io.Writer) {
			a.printServer(w, s)
			fmt.Fprintln(w)
			row := func(name, description string) {
				fmt.Fprintf(w, "%s\t%s\n", plain.Line(name), plain.Short(description, 80))
			}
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
				fmt.Fprintln(w, plain.Text(s.Log))
			}
		})
	}
	return protocol.Usage(errors.New(a.lang().T("there is no MCP server %s; suna mcp list shows those there are", name)))
}

func (a *app) reportServer(s protocol.MCPServer) error {
	return a.report(s, func(w io.Writer) { a.printServer(w, s) })
}

func (a *app) mcpAddCommand() *cobra.Command {
	var p protocol.MCPAddParams
	var env, headers []string
	server := &p.Server
	cmd := &cobra.Command{
		Use:   "add NAME (-- COMMAND… | URL)",
		Short: "Save a server in the settings, and start it",
		Example: `  suna mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  suna mcp add docs https://example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'`,
		Args: cobra.MatchAll(cobra.MinimumNArgs(2), func(cmd *cobra.Command, args []string) (err error) {
			switch dash := cmd.ArgsLenAtDash(); {
			case dash == 1:
				server.Command, server.Args = args[1], args[2:]
			case dash < 0 && len(args) == 2:
				server.URL = strings.TrimSpace(args[1])
			default:
				return errors.New("after the name comes a URL, or -- and a command")
			}
			if server.Env, err = pairs(env, "=", "--env takes NAME=VALUE"); err == nil {
				server.Headers, err = pairs(headers, ":", "--header takes 'Name: value'")
			}
			return err
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The server will also be started from other folders.
			if strings.HasPrefix(server.Command, ".") && filepath.Base(server.Command) != server.Command {
				server.Command = filepath.Join(a.caller.Dir, server.Command)
			}
			p.MCPName = a.mcpName(args[0])
			added, err := protocol.MCPAdd.Call(cmd.Context(), a, p)
			if err != nil {
				return err
			}
			return a.reportServer(added)
		},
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

func (a *app) mcpRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Stop a server, and forget its settings and tokens",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := protocol.MCPRemove.Call(cmd.Context(), a, a.mcpName(args[0])); err != nil {
				return err
			}
			return a.report(protocol.MCPName{Name: args[0]}, func(w io.Writer) { fmt.Fprintln(w, a.lang().T("Removed the MCP server %s.", plain.Line(args[0]))) })
		},
	}
}

func (a *app) mcpActionCommand(action, short string) *cobra.Command {
	return &cobra.Command{
		Use:   action + " NAME",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := protocol.MCPControl.Call(cmd.Context(), a, protocol.MCPControlParams{MCPName: a.mcpName(args[0]), Action: action})
			if err != nil {
				return err
			}
			if err := a.reportServer(server); err != nil || server.Error == "" || action != "start" && action != "reload" {
				return err
			}
			return exitStatus(exitFailed)
		},
	}
}
