package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"

	"suna/internal/config"
	"suna/internal/dbfile"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/sandbox/local"
)

// A check looks at one part of a user's set-up.
type check struct {
	name  string
	needs need
	run   func(*examination, context.Context) []protocol.Finding
}

// A need is what must be in order for a check to make sense.
type need int

const (
	needsConfig need = 1 << iota
	needsDaemon
)

func checks() []check {
	return []check{
		{i18n.English("data folder"), 0, (*examination).checkFolder},
		{i18n.English("settings"), 0, (*examination).checkConfig},
		{i18n.English("keys"), 0, (*examination).checkKeys},
		{i18n.English("model"), needsConfig, (*examination).checkModels},
		{i18n.English("provider"), needsConfig, (*examination).probeProvider},
		{i18n.English("workspace"), needsConfig, (*examination).checkWorkspace},
		{i18n.English("sandbox"), 0, (*examination).checkSandbox},
		{i18n.English("MCP server"), needsConfig | needsDaemon, (*examination).checkServers},
	}
}

// An examination is one round of the checks.
type examination struct {
	*caller
	protocol.DoctorParams
	config *config.Config // the defaults, if the file is broken
	broken error
}

// Diagnose runs the checks that need no daemon, for a client that cannot start one.
func Diagnose(ctx context.Context, folder config.Folder, from protocol.Caller, p protocol.DoctorParams) ([]protocol.Finding, error) {
	return (&caller{Daemon: &Daemon{folder: folder}, Caller: from}).doctor(ctx, p)
}

func (c *caller) doctor(ctx context.Context, p protocol.DoctorParams) (findings []protocol.Finding, _ error) {
	e := &examination{caller: c, DoctorParams: p}
	var missing need
	if e.config, e.broken = c.loadConfig(); e.broken != nil {
		e.config, missing = config.Defaults(), needsConfig
	}
	var err error
	if e.config.Sandbox.Backend, err = config.Choose("sandbox", cmp.Or(p.Sandbox, e.config.Sandbox.Backend), config.SandboxBackends); err != nil {
		return nil, protocol.Usage(err)
	}
	if c.conn == nil {
		missing |= needsDaemon
	}
	for _, check := range checks() {
		if check.needs&missing != 0 {
			continue
		}
		for _, f := range check.run(e, ctx) {
			f.Check = check.name
			findings = append(findings, f)
		}
	}
	return findings, nil
}

func fine(detail string) []protocol.Finding { return []protocol.Finding{{Level: "ok", Detail: detail}} }

func caution(detail, fix string) []protocol.Finding {
	return []protocol.Finding{{Level: "warning", Detail: detail, Fix: fix}}
}

func fault(detail, fix string) []protocol.Finding {
	return []protocol.Finding{{Level: "error", Detail: detail, Fix: fix}}
}

func (e *examination) checkFolder(context.Context) []protocol.Finding {
	probe, err := os.CreateTemp(string(e.folder), "doctor")
	if err == nil {
		defer os.Remove(probe.Name())
		_, err = probe.WriteString("a full disk refuses this")
		err = errors.Join(err, probe.Close())
	}
	if err != nil {
		return fault(i18n.English("cannot write in %s: %v", e.folder, cmp.Or(errors.Unwrap(err), err)),
			i18n.English("Check the folder's owner and the free disk space, or point SUNA_HOME elsewhere."))
	}
	findings := fine(string(e.folder))
	for _, path := range dbfile.Kept(string(e.folder)) {
		findings = append(findings, caution(damageReport(path), "")...)
	}
	return findings
}

func (e *examination) checkConfig(context.Context) []protocol.Finding {
	if e.broken != nil {
		return fault(e.broken.Error(), i18n.English("Correct the file, or start afresh with `suna config init --force`, which keeps a copy."))
	}
	if _, err := os.Stat(e.config.Path); err != nil {
		return fine(i18n.English("the defaults, since there is no %s", e.config.Path))
	}
	return append(fine(e.config.Path), unknownKeys(e.config.Warnings)...)
}

func unknownKeys(warnings []string) (findings []protocol.Finding) {
	for _, warning := range warnings {
		findings = append(findings, caution(warning, i18n.English("Correct or delete that line; Suna ignores it."))...)
	}
	return findings
}

func (e *examination) checkKeys(context.Context) []protocol.Finding {
	path := e.folder.Credentials()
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

func (e *examination) checkModels(context.Context) (findings []protocol.Finding) {
	if _, _, err := config.LoadCredentials(e.folder.Credentials()); err != nil {
		return nil // checkKeys has said so
	}
	source := e.source(e.config)
	active, err := source.Choose(provider.Spec{})
	switch {
	case errors.Is(err, provider.ErrNoModel):
		return fault(i18n.English("no model is set up yet"),
			i18n.English("Set a key such as ANTHROPIC_API_KEY, OPENAI_API_KEY or DEEPSEEK_API_KEY, or run `suna provider add`."))
	case err != nil:
		return fault(err.Error(), i18n.English("Correct that setting, or choose another model with `suna provider default`."))
	}
	findings = checkModel(active, fault)
	for _, m := range e.config.Models {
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

func (e *examination) probeProvider(ctx context.Context) []protocol.Finding {
	// Instructions, tools and a file or two need about this many tokens.
	const smallestWindow = 16_000
	source := e.source(e.config)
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

func (e *examination) checkWorkspace(context.Context) []protocol.Finding {
	if _, err := (&setup{caller: e.caller, config: e.config}).defaults(true); err != nil {
		return fault(err.Error(), i18n.English("Create the folder, or correct guard.workspace or [workspaces]."))
	}
	return nil
}

func (e *examination) checkSandbox(ctx context.Context) []protocol.Finding {
	switch backend := e.config.Sandbox.Backend; {
	case backend == "off":
		return caution(i18n.English("switched off, so commands can do all that you can"), i18n.English(`Set backend = "local" under [sandbox].`))
	case backend != "local":
		return e.checkRemote(ctx)
	case !local.Confined():
		return caution(local.Tier(), i18n.English("Keep the Guard in ask mode, or run Suna in a container, a virtual machine or WSL 2."))
	}
	return fine(local.Tier())
}

// checkServers starts the MCP servers, since only that shows a broken one. None
// is an error: Suna works without them.
func (e *examination) checkServers(ctx context.Context) (findings []protocol.Finding) {
	servers, _ := e.mcpServers(ctx, protocol.MCPListParams{Start: true}) // what stops a listing, other checks report
	for _, s := range servers {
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
