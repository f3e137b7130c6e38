package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/plain"
	"suna/internal/provider"
)

// These commands need no daemon, so they work when nothing else does.
func (a *app) configCommand() *cobra.Command {
	var force bool
	create := command("init [PATH]", "Write a settings file that explains itself", func(_ context.Context, args []string) error { return a.initConfig(args, force) })
	create.Flags().BoolVar(&force, "force", false, "replace a file that exists, keeping a copy")
	return command("config", "Create or show the settings file", a.showConfig,
		create, command("show", "Print the settings in force, with secrets hidden", a.showConfig))
}

func (a *app) initConfig(args []string, force bool) (err error) {
	var result struct {
		Path   string `json:"path"`
		Backup string `json:"backup,omitempty"`
	}
	if result.Path = a.configPath(); len(args) > 0 {
		if result.Path, err = filepath.Abs(a.env.ExpandHome(args[0])); err != nil {
			return err
		}
		if info, err := os.Stat(result.Path); err == nil && info.IsDir() {
			result.Path = filepath.Join(result.Path, "config.toml")
		}
	}
	if result.Backup, err = config.Init(result.Path, a.lang(), force); err != nil {
		return err
	}
	return a.report(result, func(w io.Writer) {
		fmt.Fprintln(w, a.lang().T("Wrote %s.", result.Path))
		if result.Backup != "" {
			fmt.Fprintln(w, a.lang().T("The old file is now %s.", result.Backup))
		}
	})
}

func (a *app) showConfig(context.Context, []string) error {
	cfg, err := config.Load(a.configPath())
	if err != nil {
		return err
	}
	hideSecrets(cfg, provider.Source{Config: cfg, Folder: a.folder, Env: a.env}.Keys())
	text, err := toml.Marshal(cfg)
	if err != nil {
		return err
	}
	return a.report(cfg, func(w io.Writer) {
		for _, warning := range cfg.Warnings {
			a.warn(warning)
		}
		fmt.Fprintf(w, "# %s\n%s", plain.Line(cfg.Path), text)
	})
}

// hideSecrets makes settings fit to paste into a bug report.
func hideSecrets(cfg *config.Config, keys []string) {
	const hidden = "[redacted]"
	reference := regexp.MustCompile(`^(\w+ )?\$\{\w+\}$`)
	secretFlag := regexp.MustCompile(`(?i)^--?[\w-]*(key|token|secret|password)$`)
	inText := regexp.MustCompile(`(?i)((?:key|token|secret|password)=|bearer |://[^/:@\s]*:)[^&@\s$]+`)
	hide := func(text string) string { return inText.ReplaceAllString(guard.Redact(text, keys), "${1}"+hidden) }
	for name, server := range cfg.MCP.Servers {
		for _, values := range []map[string]string{server.Env, server.Headers} {
			for key, value := range values {
				if !reference.MatchString(value) {
					values[key] = hidden
				}
			}
		}
		for i, arg := range server.Args {
			if server.Args[i] = hide(arg); i > 0 && secretFlag.MatchString(server.Args[i-1]) && !reference.MatchString(arg) {
				server.Args[i] = hidden
			}
		}
		server.Command, server.URL = hide(server.Command), hide(server.URL)
		cfg.MCP.Servers[name] = server
	}
	for i, hook := range cfg.Hooks {
		cfg.Hooks[i].Command = hide(hook.Command)
	}
}
