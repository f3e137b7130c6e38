package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"suna/internal/config"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) agentsCommand() *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		agents, err := protocol.Agents.Call(cmd.Context(), a, a.settings)
		if err != nil {
			return err
		}
		return a.report(agents, func(w io.Writer) {
			for _, agent := range agents {
				fmt.Fprintf(w, "%s\t%s\t%s\n", plain.Line(agent.ID), agent.Source, plain.Line(a.lang().Translate(cmp.Or(agent.Problem, agent.Description))))
			}
		})
	}
	cmd := &cobra.Command{Use: "agents", Short: "List, add and remove agents", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(&cobra.Command{Use: "list", Short: "List the agents", Args: cobra.NoArgs, RunE: list}, &cobra.Command{
		Use:   "add FILE",
		Short: "Add the agent that a Markdown file defines, named after the file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, missing := os.Stat(args[0])
			text, err := config.ReadText(args[0])
			if err := cmp.Or(missing, err); err != nil {
				return protocol.Usage(err)
			}
			agent, err := protocol.AddAgent.Call(cmd.Context(), a, protocol.AgentFile{Name: filepath.Base(args[0]), Text: text})
			if err != nil {
				return err
			}
			return a.report(agent, func(w io.Writer) { fmt.Fprintln(w, a.lang().T("Added. Use it with --agent-id %s", agent.ID)) })
		},
	}, &cobra.Command{
		Use:   "remove ID",
		Short: "Remove an agent that you added",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := protocol.RemoveAgent.Call(cmd.Context(), a, protocol.AgentID{ID: args[0]})
			return err
		},
	})
	return cmd
}

func (a *app) trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "List this folder's own agents, hooks, MCP servers and skills; --trust accepts them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			extensions, err := protocol.Extensions.Call(cmd.Context(), a, a.settings)
			if err == nil && revoke {
				_, err = protocol.SetTrust.Call(cmd.Context(), a, protocol.TrustParams{Extensions: extensions})
				for i := range extensions {
					extensions[i].Trusted = false
				}
			}
			if err != nil {
				return err
			}
			return a.report(extensions, func(w io.Writer) {
				if len(extensions) == 0 {
					fmt.Fprintln(w, a.lang().T("This folder brings nothing of its own."))
				}
				for _, e := range extensions {
					state := a.lang().T("not trusted")
					if e.Trusted {
						state = a.lang().T("trusted")
					}
					fmt.Fprintf(w, "%s %s (%s): %s\n", e.Kind, plain.Line(e.Name), plain.Line(e.Path), state)
					for _, finding := range e.Findings {
						fmt.Fprintln(w, " ", plain.Visible(a.lang().Translate(finding)))
					}
				}
			})
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting them")
	return cmd
}
