// Package doctor examines a user's set-up. Each finding says how to fix it.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/sandbox/local"
)

// An Examination is one round of the checks.
type Examination struct {
	protocol.DoctorParams
	Folder config.Folder
	Env    config.Env
	// Config is what the settings file holds, or the defaults if that is Broken.
	Config *config.Config
	Broken error

	// Workspace fails if the one that is configured cannot be used.
	Workspace func() error
	// Servers starts the MCP servers and lists them. It is nil without a daemon.
	Servers func(context.Context) []protocol.MCPServer
	// Remote lists the sandboxes of a back end, which takes all that using one does
	// but makes none, and says where they are.
	Remote func(ctx context.Context, backend string) (where string, err error)
}

// Run makes the checks.
func (e Examination) Run(ctx context.Context) (findings []protocol.Finding, err error) {
	whole := e.Broken == nil
	if e.Sandbox, err = config.Choose("sandbox", cmp.Or(e.Sandbox, e.Config.Sandbox.Backend), config.SandboxBackends); err != nil {
		return nil, protocol.Usage(err)
	}
	for _, check := range []struct {
		name     string
		possible bool
		run      func(context.Context) []protocol.Finding
	}{
		{i18n.English("data folder"), true, e.checkFolder},
		{i18n.English("settings"), true, e.checkConfig},
		{i18n.English("keys"), true, e.checkKeys},
		{i18n.English("model"), whole, e.checkModels},
		{i18n.English("provider"), whole, e.probeProvider},
		{i18n.English("workspace"), whole, e.checkWorkspace},
		{i18n.English("sandbox"), true, e.checkSandbox},
		{i18n.English("MCP server"), whole && e.Servers != nil, e.checkServers},
	} {
		if !check.possible {
			continue
		}
		for _, f := range check.run(ctx) {
			f.Check = check.name
			findings = append(findings, f)
		}
	}
	return findings, nil
}

func (e *Examination) source() provider.Source {
	return provider.Source{Config: e.Config, Folder: e.Folder, Env: e.Env}
}

func fine(detail string) []protocol.Finding { return []protocol.Finding{{Level: "ok", Detail: detail}} }

func caution(detail, fix string) []protocol.Finding {
	return []protocol.Finding{{Level: "warning", Detail: detail, Fix: fix}}
}

func fault(detail, fix string) []protocol.Finding {
	return []protocol.Finding{{Level: "error", Detail: detail, Fix: fix}}
}

func (e *Examination) checkFolder(context.Context) []protocol.Finding {
	probe, err := os.CreateTemp(string(e.Folder), "doctor")
	if err == nil {
		defer os.Remove(probe.Name())
		_, err = probe.WriteString("a full disk refuses this")
		err = errors.Join(err, probe.Close())
	}
	if err != nil {
		return fault(i18n.English("cannot write in %s: %v", e.Folder, cmp.Or(errors.Unwrap(err), err)),
			i18n.English("Check the folder's owner and the free disk space, or point SUNA_HOME elsewhere."))
	}
	findings := fine(string(e.Folder))
	for _, warning := range Damage(e.Folder) {
		findings = append(findings, caution(warning, "")...)
	}
	return findings
}

func (e *Examination) checkConfig(context.Context) []protocol.Finding {
	if e.Broken != nil {
		return fault(e.Broken.Error(), i18n.English("Correct the file, or start afresh with `suna config init --force`, which keeps a copy."))
	}
	if _, err := os.Stat(e.Config.Path); err != nil {
		return fine(i18n.English("the defaults, since there is no %s", e.Config.Path))
	}
	return append(fine(e.Config.Path), unknownKeys(e.Config.Warnings)...)
}

func unknownKeys(warnings []string) (findings []protocol.Finding) {
	for _, warning := range warnings {
		findings = append(findings, caution(warning, i18n.English("Correct or delete that line; Suna ignores it."))...)
	}
	return findings
}

func (e *Examination) checkKeys(context.Context) []protocol.Finding {
	path := e.Folder.Credentials()
	_, warnings, err := config.LoadCredentials(path)
	if err != nil {
		return fault(err.Error(), i18n.English(`Correct the file. Each key is a line [PROVIDER] followed by api_key = "…".`))
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
		return append(caution(i18n.English("%s is not private", path), i18n.English("Run: chmod 600 '%s'", path)), unknownKeys(warnings)...)
	}
	return append(fine(path), unknownKeys(warnings)...)
}

func (e *Examination) checkModels(context.Context) (findings []protocol.Finding) {
	if _, _, err := config.LoadCredentials(e.Folder.Credentials()); err != nil {
		return nil // checkKeys has said so
	}
	source := e.source()
	active, err := source.Choose(provider.Spec{})
	switch {
	case errors.Is(err, provider.ErrNoModel):
		return fault(i18n.English("no model is set up yet"),
			i18n.English("Set a key such as ANTHROPIC_API_KEY, OPENAI_API_KEY or DEEPSEEK_API_KEY, or run `suna provider add`."))
	case err != nil:
		return fault(err.Error(), i18n.English("Correct that setting, or choose another model with `suna provider default`."))
	}
	findings = checkModel(active, fault)
	for _, m := range e.Config.Models {
		if m.Ref() == active.Ref() {
			continue
		}
		if c, err := source.Choose(provider.Spec{Model: config.Model{Provider: m.Provider, Model: m.Model}}); err != nil {
			findings = append(findings, caution(err.Error(), i18n.English("Correct that setting, or run `suna provider remove %s`.", m.Ref()))...)
		} else {
			findings = append(findings, checkModel(c, caution)...)
		}
	}
	return findings
}

func checkModel(c provider.Choice, unusable func(detail, fix string) []protocol.Finding) []protocol.Finding {
	switch {
	case c.NeedsKey() != nil:
		return unusable(i18n.English("%s has no API key", c.Ref()), c.NeedsKey().Error())
	case c.Withheld != "":
		return caution(i18n.English("%s has no API key: %s", c.Ref(), c.Withheld),
			i18n.English("If this server needs a key, give it its own, or name the variable in the model's api_key_env."))
	case c.KeyFrom == "":
		return fine(i18n.English("%s at %s, with no key", c.Ref(), c.BaseURL))
	}
	return fine(i18n.English("%s at %s, with the key in %s", c.Ref(), c.BaseURL, c.KeyFrom))
}

func (e *Examination) probeProvider(ctx context.Context) []protocol.Finding {
	// Instructions, tools and a file or two need about this many tokens.
	const smallestWindow = 16_000
	source := e.source()
	if _, err := source.Resolve(""); err != nil || !e.ProbeProvider {
		return nil
	}
	v, err := source.Verify(ctx, provider.Spec{})
	if err != nil {
		return fault(err.Error(), i18n.English("Try other settings with `suna provider verify base=URL key=KEY`, then save them with `suna provider add`."))
	}
	findings := fine(i18n.English("%s answered in %d ms", v.Model.Ref(), v.Took.Milliseconds()))
	switch window := v.Model.ContextWindow; {
	case window == 0:
		return append(findings, caution(i18n.English("its context window is unknown, so Suna assumes %d tokens", provider.DefaultWindow),
			i18n.English("If it is smaller, set the model's context_window or SUNA_CONTEXT_WINDOW."))...)
	case window < smallestWindow:
		return append(findings, caution(i18n.English("its context window of %d tokens is too small for real work", window),
			i18n.English("Start the server with a larger one: OLLAMA_CONTEXT_LENGTH=64000 for Ollama, -c 64000 for llama.cpp."))...)
	}
	return findings
}

func (e *Examination) checkWorkspace(context.Context) []protocol.Finding {
	if err := e.Workspace(); err != nil {
		return fault(err.Error(), i18n.English("Create the folder, or correct guard.workspace or [workspaces]."))
	}
	return nil
}

func (e *Examination) checkSandbox(ctx context.Context) []protocol.Finding {
	switch backend := e.Sandbox; {
	case backend == "off":
		return caution(i18n.English("switched off, so commands can do all that you can"), i18n.English(`Set backend = "local" under [sandbox].`))
	case backend != "local":
		return e.checkRemote(ctx)
	case !local.Confined():
		return caution(local.Tier(), i18n.English("Keep the Guard in ask mode, or run Suna in a container, a virtual machine or WSL 2."))
	}
	return fine(local.Tier())
}

func (e *Examination) checkRemote(ctx context.Context) []protocol.Finding {
	where, err := e.Remote(ctx, e.Sandbox)
	if err != nil {
		return fault(err.Error(), i18n.English("Check [sandbox.%s] in the settings; docs/remote.md says what the machine needs.", e.Sandbox))
	}
	return fine(where)
}

// checkServers starts the MCP servers, since only that shows a broken one. None
// is an error: Suna works without them.
func (e *Examination) checkServers(ctx context.Context) (findings []protocol.Finding) {
	for _, s := range e.Servers(ctx) {
		switch s.Status {
		case protocol.MCPFailed:
			findings = append(findings, caution(i18n.English("%s does not work: %s", s.Name, s.Error), i18n.English("Correct or remove it in %s.", s.Source))...)
		case protocol.MCPNeedsLogin:
			findings = append(findings, caution(i18n.English("%s needs a login", s.Name), i18n.English("Run: suna mcp login %s", s.Name))...)
		case protocol.MCPStarting:
			findings = append(findings, caution(i18n.English("%s has not answered yet", s.Name), i18n.English("Look again with `suna mcp list`."))...)
		case protocol.MCPUntrusted:
			findings = append(findings, caution(i18n.English("%s comes with this folder, which is not trusted", s.Name), i18n.English("Review it with `suna trust` or /trust."))...)
		case protocol.MCPRunning, protocol.MCPIdle:
			findings = append(findings, fine(s.Name)...)
		}
	}
	return findings
}
