package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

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

	parsed     bool       // the command line was well formed
	savedUI    *config.UI // nil until it is needed
	client     *client.Client
	connected  atomic.Bool // at some time
	connecting sync.Mutex
}

func (a *app) addLaunchFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.settings.Model, "model", "", "use the model `provider/name`")
	flags.String("workspace", "", "work in `DIR`, and never outside it")
	flags.StringVar(&a.settings.Agent, "agent-id", "", "use the agent `ID`")
	flags.BoolVar(&a.caller.Trust, "trust", false, "accept this folder's own skills, agents, hooks and MCP servers")
	flags.StringVar(&a.caller.Config, "config", "", "read settings from `FILE`")
	flags.StringVar(&a.server, "server", "", "use the team server at `URL`, with the token in SUNA_TOKEN")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	for _, f := range a.choiceFlags() {
		flags.StringVar(f.value, f.name, "", f.usage+": "+strings.Join(f.choices, ", "))
		_ = root.RegisterFlagCompletionFunc(f.name, cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

// A choiceFlag takes one of a few words.
type choiceFlag struct {
	value       *string
	name, usage string
	choices     []string
}

func (a *app) choiceFlags() []choiceFlag {
	return []choiceFlag{
		{&a.settings.Guard, "guard", "the `MODE` that says what runs unasked", config.GuardModes},
		{&a.settings.Sandbox, "sandbox", "the `PLACE` where tools work", config.SandboxBackends},
		{&a.settings.Mode, "agent-mode", "the `MODE` in which the agent delegates", config.AgentModes},
		{&a.display, "display", "the `DETAIL` of each step", config.Displays},
	}
}

// prepare runs between parsing and any command.
func (a *app) prepare(cmd *cobra.Command, _ []string) (err error) {
	if cmd.Name() == cobra.ShellCompRequestCmd {
		a.translateHelp(cmd.Root()) // shells show it beside each choice
	}
	for _, f := range a.choiceFlags() {
		if *f.value != "" && err == nil {
			*f.value, err = config.Choose("--"+f.name, *f.value, f.choices)
		}
	}
	if a.parsed = err == nil; !a.parsed {
		return err
	}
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
		return protocol.Usage(i18n.Errorf("cannot find the current directory: %w", err))
	}
	if a.caller.Env = a.env; a.caller.Config != "" {
		a.caller.Config, err = filepath.Abs(a.env.ExpandHome(a.caller.Config))
		// A mistyped name must not quietly switch the user's rules off.
		if _, missing := os.Stat(a.caller.Config); os.IsNotExist(missing) && cmd.Name() != "init" {
			return protocol.Usage(i18n.Errorf("there is no settings file %s; `suna config init PATH` makes one", a.caller.Config))
		}
	}
	return err
}

// configPath also works before prepare, since help and wrong usage have a language too.
func (a *app) configPath() string {
	if a.caller.Config != "" {
		return a.env.ExpandHome(a.caller.Config)
	}
	folder, err := config.FindFolder(a.env)
	if err != nil {
		return os.DevNull
	}
	return folder.Config()
}

// ui returns the settings that belong to the client.
func (a *app) ui() config.UI {
	if a.savedUI == nil {
		a.savedUI = new(config.LoadUI(a.configPath()))
	}
	ui := *a.savedUI
	ui.Display = cmp.Or(a.display, ui.Display)
	return ui
}

func (a *app) lang() i18n.Lang { return i18n.Choose(a.ui().Locale, a.env.Get) }
