package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/protocol"
)

func (a *app) memoryCommand() *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		memories, err := protocol.Memories.Call(cmd.Context(), a, protocol.None{})
		if err != nil {
			return err
		}
		return a.report(memories, func(w io.Writer) {
			if len(memories) == 0 {
				fmt.Fprintln(w, a.lang().T("Nothing is remembered yet. Start a message with \"remember\" to add something."))
			}
			for _, m := range memories {
				fmt.Fprintf(w, "%s\t%s\n", m.ID, m.Text)
			}
		})
	}
	save := func(cmd *cobra.Command, id string, words []string) error {
		m, err := protocol.Remember.Call(cmd.Context(), a, protocol.MemoryParams{ID: id, Text: strings.Join(words, " ")})
		if err != nil {
			return err
		}
		return a.report(m, func(w io.Writer) { fmt.Fprintf(w, "%s\t%s\n", m.ID, m.Text) })
	}
	enable := func(use, short, value string) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := protocol.SetConfig.Call(cmd.Context(), a, protocol.Setting{Key: []string{"memory", "enabled"}, Value: value})
			return err
		}}
	}
	cmd := &cobra.Command{Use: "memory", Short: "Manage what Suna remembers about you", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the memories", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{Use: "add TEXT", Short: "Remember something", Args: cobra.MinimumNArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error { return save(cmd, "", args) }},
		&cobra.Command{Use: "edit ID TEXT", Short: "Rewrite a memory", Args: cobra.MinimumNArgs(2),
			RunE: func(cmd *cobra.Command, args []string) error { return save(cmd, args[0], args[1:]) }},
		&cobra.Command{Use: "forget ID", Short: "Forget a memory", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				_, err := protocol.Forget.Call(cmd.Context(), a, protocol.MemoryParams{ID: args[0]})
				return err
			}},
		enable("on", "Switch memory on", "true"),
		enable("off", "Switch memory off, keeping what it has", "false"),
	)
	return cmd
}
