package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"

	"suna/internal/client"
	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

// An app is one launch of the program: its flags, and its way to the daemon.
type app struct {
	env    config.Env
	folder config.Folder
	caller protocol.Caller

	// settings holds only what flags gave.
	settings protocol.Settings
	display  string
	server   string // the URL of a team server to use in place of the daemon
	json     bool

	parsed     bool // the command line was well formed
	language   i18n.Lang
	client     *client.Client
	connected  atomic.Bool // at some time
	connecting sync.Mutex
}

func (a *app) addLaunchFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	choice := func(value *string, name, usage string, choices []string) {
		flags.StringVar(value, name, "", usage+": "+strings.Join(choices, ", "))
		_ = root.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	flags.StringVar(&a.settings.Model, "model", "", "use the model `provider/name`")
	choice(&a.settings.Guard, "guard", "the `MODE` that says what runs unasked", config.GuardModes)
	flags.String("workspace", "", "work in `DIR`, and never outside it")
	choice(&a.settings.Sandbox, "sandbox", "the `PLACE` where tools work", config.SandboxBackends)
	flags.StringVar(&a.settings.Agent, "agent-id", "", "use the agent `ID`")
	choice(&a.settings.Mode, "agent-mode", "the `MODE` in which the agent delegates", config.AgentModes)
	choice(&a.display, "display", "the `DETAIL` of each step", config.Displays)
	flags.BoolVar(&a.caller.Trust, "trust", false, "accept this folder's own skills, agents, hooks and MCP servers")
	flags.StringVar(&a.caller.Config, "config", "", "read settings from `FILE`")
	flags.StringVar(&a.server, "server", "", "use the team server at `URL`, with the token in SUNA_TOKEN")
	flags.BoolVar(&a.json, "json", false, "print JSON")
}

// prepare runs between parsing and any command.
func (a *app) prepare(cmd *cobra.Command, _ []string) (err error) {
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	if a.display != "" {
		if a.display, err = config.Choose("display", a.display, config.Displays); err != nil {
			return err
		}
	}
	a.parsed = true
	if !cmd.Flags().Changed("server") {
		a.server = strings.TrimSpace(a.env.Get("SUNA_SERVER"))
	}
	if a.folder, err = config.FindFolder(a.env); err != nil {
		return protocol.Usage(err)
	}
	if workspace := cmd.Flags().Lookup("workspace"); workspace.Changed {
		a.settings.Workspace = new(workspace.Value.String())
	}
	if a.caller.Dir, err = os.Getwd(); err != nil {
		return protocol.Usage(fmt.Errorf("cannot find the current directory: %w", err))
	}
	if a.caller.Env = a.env; a.caller.Config != "" {
		a.caller.Config, err = filepath.Abs(a.env.ExpandHome(a.caller.Config))
		// A mistyped name must not quietly switch the user's rules off.
		if _, missing := os.Stat(a.caller.Config); os.IsNotExist(missing) && cmd.Name() != "init" {
			return protocol.Usage(errors.New(i18n.English("there is no settings file %s; `suna config init PATH` makes one", a.caller.Config)))
		}
	}
	return err
}

func (a *app) configPath() string {
	if a.caller.Config != "" {
		return a.caller.Config
	}
	return a.folder.Config()
}

// ui returns the settings that belong to the client. A broken file is for the
// daemon to report.
func (a *app) ui() config.UI {
	var ui config.UI
	if cfg, err := config.Load(a.configPath()); err == nil {
		ui = cfg.UI
	}
	if a.display != "" {
		ui.Display = a.display
	}
	return ui
}

func (a *app) lang() i18n.Lang {
	if a.language == "" {
		a.language = i18n.Choose(a.ui().Locale, a.env.Get)
	}
	return a.language
}

// dial makes a new connection to the server, or to the daemon, starting it if need be.
func (a *app) dial(ctx context.Context) (*client.Client, error) {
	caller := a.caller
	// --trust accepts what is there at the launch, so it does not hold for a reconnection.
	caller.Trust = caller.Trust && !a.connected.Load()
	c, err := a.dialAs(ctx, caller)
	if err == nil {
		a.connected.Store(true)
	}
	return c, err
}

func (a *app) dialAs(ctx context.Context, caller protocol.Caller) (*client.Client, error) {
	if a.server != "" {
		return client.Server{URL: a.server, Token: a.env.Get("SUNA_TOKEN"), Dir: caller.Dir, Env: a.env, ConfigFile: a.configPath()}.Dial(ctx)
	}
	return client.Dial(ctx, a.folder, caller)
}

// Call makes the app a protocol.Conn, which connects on first use.
func (a *app) Call(ctx context.Context, method string, params, result any) (err error) {
	c, err := a.connect(ctx, nil)
	if err != nil {
		return err
	}
	err = c.Call(ctx, method, params, result)
	// A server's runs outlive its nodes, so following or stopping one does too.
	for a.server != "" && errors.Is(err, client.ErrLost) && (method == protocol.Events.Name || method == protocol.Cancel.Name) {
		if c, err = backoff.Retry(ctx, func() (*client.Client, error) {
			again, err := a.connect(ctx, c)
			if protocol.Code(err) == protocol.CodeUsage {
				err = backoff.Permanent(err)
			}
			return again, err
		}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second/4)), backoff.WithMaxElapsedTime(time.Minute)); err != nil {
			return err
		}
		err = c.Call(ctx, method, params, result)
	}
	return err
}

// connect returns the app's connection, making one if there is none or it is the lost one.
func (a *app) connect(ctx context.Context, lost *client.Client) (*client.Client, error) {
	a.connecting.Lock()
	defer a.connecting.Unlock()
	if a.client == lost {
		c, err := a.dial(ctx)
		if err != nil {
			return nil, err
		}
		a.client = c
	}
	return a.client, nil
}

func (a *app) close() {
	a.connecting.Lock()
	defer a.connecting.Unlock()
	if a.client != nil {
		a.client.Close()
	}
}

// report prints a value as JSON if that was asked for, and otherwise has text
// write it, with tabs between columns.
func (a *app) report(value any, text func(w io.Writer)) error {
	if a.json {
		encoder := newEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	text(table)
	return table.Flush()
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
