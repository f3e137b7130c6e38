package cli

import (
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

func (a *app) memoryCommand() *cobra.Command {
	return command("memory", "Manage what Suna remembers about you", a.listMemories,
		command("list", "List the memories", a.listMemories),
		command("add TEXT", "Remember something", func(ctx context.Context, args []string) error { return a.remember(ctx, "", args) }),
		command("edit ID TEXT", "Rewrite a memory", func(ctx context.Context, args []string) error { return a.remember(ctx, args[0], args[1:]) }),
		command("forget ID", "Forget a memory", a.forget),
		command("on", "Switch memory on", a.switchMemory(true)),
		command("off", "Switch memory off, keeping what it has", a.switchMemory(false)))
}

func printMemory(w io.Writer, m protocol.Memory) { columns(w, m.ID, m.Text) }

func (a *app) listMemories(ctx context.Context, _ []string) error {
	memories, err := protocol.Memories.Call(ctx, a, protocol.None{})
	if err != nil {
		return err
	}
	empty := i18n.English("Nothing is remembered yet. Start a message with \"remember\" to add something.")
	if overview, err := protocol.Preview.Call(ctx, a, a.settings); err == nil && !overview.Memory {
		empty = i18n.English("Nothing is remembered.")
		a.warn(i18n.English("memory is off, so nothing is used or learnt; `suna memory on` switches it on"))
	}
	return reportRows(a, memories, empty, printMemory)
}

func (a *app) remember(ctx context.Context, id string, words []string) error {
	return show(ctx, a, protocol.Remember, protocol.MemoryParams{ID: id, Text: strings.Join(words, " ")}, printMemory)
}

func (a *app) forget(ctx context.Context, args []string) error {
	params := protocol.MemoryParams{ID: args[0]}
	if _, err := protocol.Forget.Call(ctx, a, params); err != nil {
		return err
	}
	return a.done(params, a.lang().T("Forgotten."))
}

func (a *app) switchMemory(on bool) action {
	return func(ctx context.Context, _ []string) error {
		if _, err := protocol.SetConfig.Call(ctx, a, protocol.Setting{Key: []string{"memory", "enabled"}, Value: strconv.FormatBool(on)}); err != nil {
			return err
		}
		message := a.lang().T("Memory is off. What it has is kept, but not used.")
		if on {
			message = a.lang().T("Memory is on.")
		}
		return a.done(config.Memory{Enabled: on}, message)
	}
}
