package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"suna/internal/client"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) logIn(ctx context.Context, args []string) error {
	server, err := attended(ctx, a, protocol.MCPLogin, a.mcpName(args[0]))
	if err != nil {
		return err
	}
	return a.reportServer(server)
}

func (a *app) mcpCallCommand() *cobra.Command {
	cmd := command("call SERVER TOOL [JSON]", "Call a server's tool yourself", a.callTool)
	cmd.Long = `Call a server's tool yourself. Its result goes to stdout and its progress to stderr.
If the server asks questions, each line of standard input answers one.`
	cmd.Example = `  suna mcp call files list_directory '{"path": "."}'`
	return cmd
}

func (a *app) callTool(ctx context.Context, args []string) error {
	p := protocol.MCPCallParams{MCPName: a.mcpName(args[0]), Tool: args[1], Attended: true}
	if len(args) == 3 && strings.TrimSpace(args[2]) != "" {
		if err := json.Unmarshal([]byte(args[2]), &p.Arguments); err != nil {
			return protocol.Usage(i18n.Errorf("the arguments are not valid JSON: %s", err))
		}
	}
	result, err := attended(ctx, a, protocol.MCPCall, p)
	if err != nil {
		return err
	}
	if a.json {
		err = a.report(result, nil)
	} else if _, err = fmt.Println(strings.TrimSuffix(plain.Text(result.Text), "\n")); len(result.Files) > 0 {
		fmt.Fprintln(os.Stderr, a.lang().T("The result also has %d images or other files, which --json includes.", len(result.Files)))
	}
	if err == nil && result.Failed {
		err = exitStatus(exitFailed)
	}
	return err
}

// attended makes a call, and meanwhile shows its progress and puts its questions.
func attended[P, R any](ctx context.Context, a *app, method protocol.Method[P, R], params P) (result R, err error) {
	if a.client, err = a.dial(ctx); err != nil {
		return result, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t, input := &terminal{lang: a.lang()}, bufio.NewScanner(os.Stdin)
	go func() {
		for {
			update, err := protocol.MCPWatch.Call(ctx, a.client, protocol.None{})
			if err != nil {
				return
			}
			if fmt.Fprint(os.Stderr, plain.Text(update.Progress)); update.Question == nil {
				continue
			}
			fmt.Fprint(os.Stderr, plain.Visible(t.describe(*update.Question)))
			if update.Open != "" {
				fmt.Fprintf(os.Stderr, "\n%s\n\n", plain.Visible(update.Open))
				client.OpenBrowser(a.env, update.Open)
			}
			// With no input, a login still has its browser.
			if answer, given := readAnswer(t, input, os.Stderr, update); given || update.Open == "" {
				answer.Question = update.Question.ID
				_, _ = protocol.MCPAnswer.Call(ctx, a.client, answer) // it fails only once the call is over
			}
		}
	}()
	return method.Call(ctx, a.client, params)
}

func readAnswer(t *terminal, input *bufio.Scanner, prompts io.Writer, update protocol.MCPUpdate) (answer protocol.Answer, given bool) {
	for {
		if update.Open == "" {
			fmt.Fprint(prompts, t.hint(*update.Question), " ")
		}
		if !input.Scan() {
			return protocol.Answer{Choice: protocol.Refuse}, false
		}
		if answer, ok := parseAnswer(*update.Question, strings.TrimSpace(input.Text())); ok {
			return answer, true
		}
	}
}
