package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

func (a *app) agentsCommand() *cobra.Command {
	return command("agents", "List, add and remove agents", a.listAgents,
		command("list", "List the agents", a.listAgents),
		command("add FILE", "Add the agent that a Markdown file defines, named after the file", a.addAgent),
		command("remove ID", "Remove an agent that you added", a.removeAgent))
}

func (a *app) listAgents(ctx context.Context, _ []string) error {
	return showRows(ctx, a, protocol.Agents, a.settings, "", func(w io.Writer, agent protocol.Agent) {
		l := a.lang()
		columns(w, agent.ID, l.Term(string(agent.Source)), cmp.Or(l.Translate(agent.Problem), l.Exact(agent.Description)))
	})
}

func (a *app) addAgent(ctx context.Context, args []string) error {
	if _, err := os.Stat(args[0]); os.IsNotExist(err) {
		return protocol.Usage(i18n.Errorf("there is no file %s", args[0]))
	}
	text, err := config.ReadText(args[0])
	if err != nil {
		return err
	}
	return show(ctx, a, protocol.AddAgent, protocol.AgentFile{Name: filepath.Base(args[0]), Text: text}, func(w io.Writer, agent protocol.Agent) {
		fmt.Fprintln(w, a.lang().T("Added. Use it with --agent-id %s", agent.ID))
	})
}

func (a *app) removeAgent(ctx context.Context, args []string) error {
	id := protocol.AgentID{ID: args[0]}
	if _, err := protocol.RemoveAgent.Call(ctx, a, id); err != nil {
		return err
	}
	return a.done(id, a.lang().T("Removed the agent %s.", id.ID))
}
