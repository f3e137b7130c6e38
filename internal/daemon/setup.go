package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/daemon/tenant"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
)

// A setup is what a session works with for one caller: the session's settings,
// or the configured defaults, after the caller's changes.
type setup struct {
	*caller
	config   *config.Config
	settings protocol.Settings
	project  *project
	role     agent.Role
	model    llm.Model
	noModel  error // why there is no model, which only a run minds
	warnings []string
}

// configPath returns the caller's settings file. A tenant has none.
func (c *caller) configPath() string {
	if c.tenant != nil {
		return ""
	}
	return cmp.Or(c.Config, c.folder.Config())
}

// loadConfig reads the file on every request, so hand edits need no restart.
func (c *caller) loadConfig() (*config.Config, error) {
	if c.tenant != nil {
		return c.tenant.Config(c.Dir)
	}
	cfg, err := config.Load(c.configPath())
	if err != nil {
		return nil, err
	}
	return cfg.ExpandHome(c.Env), nil
}

func (c *caller) source(cfg *config.Config) provider.Source {
	if c.tenant != nil {
		return c.tenant.Source(cfg)
	}
	return provider.Source{Config: cfg, Folder: c.folder, Env: c.Env}
}

// setUp applies changes to a session's state, which is zero for a new session.
func (c *caller) setUp(state protocol.State, changes protocol.Settings) (*setup, error) {
	cfg, err := c.loadConfig()
	if err != nil {
		return nil, err
	}
	s := &setup{caller: c, config: cfg, settings: state.Settings, warnings: slices.Concat(cfg.Warnings, c.damageWarnings())}
	if changes, err = c.check(changes); err != nil {
		return nil, protocol.Usage(err)
	}
	if state.Seq == 0 {
		if s.settings, err = s.defaults(changes.Workspace == nil); err != nil {
			return nil, protocol.Usage(err)
		}
	}
	newRole := state.Seq == 0 || changes.Agent != "" && changes.Agent != s.settings.Agent
	s.settings = s.settings.With(changes)
	if s.tenant != nil {
		err = s.confine(changes)
	} else {
		err = s.loadProject()
	}
	if err != nil {
		return nil, err
	}
	if s.role, err = s.findRole(s.settings.Agent); err != nil {
		return nil, protocol.Usage(err)
	}
	if newRole {
		changes.Model = cmp.Or(changes.Model, s.role.Model)
		s.settings.Mode = cmp.Or(changes.Mode, s.role.Mode, s.settings.Mode)
	}
	return s, s.chooseModel(changes.Model, state.Status.Live())
}

// projectSetUp is enough of a setup to tell what a folder brings.
func (c *caller) projectSetUp(settings protocol.Settings) (*setup, error) {
	return c.setUp(protocol.State{}, protocol.Settings{Dir: settings.Dir, Workspace: settings.Workspace, Agent: agent.DefaultRole})
}

// chooseModel keeps the session's model unless another is asked for, or this
// caller cannot reach it: one given by environment variables was another client's.
func (s *setup) chooseModel(asked string, live bool) error {
	had := s.settings.Model
	model, err := s.resolve(s.config, cmp.Or(asked, had))
	switch {
	case err != nil && asked != "":
		return protocol.Usage(err)
	case err != nil && live:
		return nil // the run has its model, and this caller only adds to its queue
	case err != nil && had != "":
		if fallback, fallbackErr := s.resolve(s.config, ""); fallbackErr == nil {
			model, err = fallback, nil
			s.warnings = append(s.warnings, i18n.English("%s is not available here, so the session goes on with %s", had, model.Ref()))
		}
	}
	switch {
	case errors.Is(err, provider.ErrNoModel):
		s.noModel = &protocol.Error{Code: protocol.CodeNoModel, Err: err}
	case err != nil:
		s.noModel = protocol.Usage(err)
	default:
		s.model, s.settings.Model = model, model.Ref()
	}
	return nil
}

func (s *setup) defaults(withWorkspace bool) (protocol.Settings, error) {
	cfg := s.config
	settings := protocol.Settings{Dir: s.Dir, Guard: cfg.Guard.Mode, Sandbox: cfg.Sandbox.Backend,
		Agent: cmp.Or(strings.ToLower(cfg.Agent.ID), agent.DefaultRole), Mode: cfg.Agent.Mode}
	if saved := cmp.Or(cfg.Workspaces[s.Dir], cfg.Guard.Workspace); saved != "" && withWorkspace {
		workspace, err := s.directory(saved)
		if err != nil {
			return settings, i18n.Errorf("the workspace set in %s: %w", cfg.Path, err)
		}
		if settings.Workspace = &workspace; cfg.Workspaces[s.Dir] != "" || !sandbox.Within(workspace, s.Dir) {
			settings.Dir = workspace
		}
	}
	return settings, nil
}

// check returns changes to the settings in their proper form.
func (c *caller) check(changes protocol.Settings) (protocol.Settings, error) {
	var errs []error
	choose := func(value *string, name string, allowed []string) {
		if *value != "" {
			chosen, err := config.Choose(name, *value, allowed)
			*value, errs = chosen, append(errs, err)
		}
	}
	resolve := func(path string) string {
		if path == "" {
			return ""
		}
		dir, err := c.directory(path)
		errs = append(errs, err)
		return dir
	}
	changes.Agent = strings.ToLower(strings.TrimSpace(changes.Agent))
	choose(&changes.Guard, "guard", config.GuardModes)
	choose(&changes.Sandbox, "sandbox", config.SandboxBackends)
	choose(&changes.Mode, "agent mode", config.AgentModes)
	if changes.Dir = resolve(changes.Dir); changes.Workspace != nil {
		changes.Workspace = new(resolve(*changes.Workspace))
	}
	return changes, errors.Join(errs...)
}

// directory resolves a path that the caller typed, which must name a folder.
func (c *caller) directory(path string) (string, error) {
	if c.tenant != nil {
		return tenant.Directory(c.Dir, path)
	}
	if path = c.Env.ExpandHome(path); !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", errors.New(i18n.English("%s is not a folder", path))
	}
	return filepath.EvalSymlinks(path)
}

func (c *caller) overview(_ context.Context, changes protocol.Settings) (protocol.Overview, error) {
	s, err := c.setUp(protocol.State{}, changes)
	if err != nil {
		return protocol.Overview{}, err
	}
	overview := protocol.Overview{Settings: s.settings, Confinement: s.confinement(), Memory: s.config.Memory.Enabled, Live: c.live(), Warnings: s.warnings}
	if s.noModel != nil && protocol.Code(s.noModel) != protocol.CodeNoModel {
		overview.Warnings = append(overview.Warnings, s.noModel.Error())
	}
	memories, err := c.store.Memories()
	if err != nil {
		return overview, err
	}
	overview.Attachments.ModelSees = s.model.Images
	overview.Attachments.Files, overview.Attachments.Bytes = c.files.Storage.Size()
	overview.Memories = len(memories)
	overview.Today, err = c.store.UsageSince(midnight())
	return overview, err
}

func (s *setup) confinement() string {
	if s.tenant != nil {
		return remotes.Confinement(s.settings.Sandbox, config.Sandbox{Docker: s.config.Sandbox.Docker}) // without the login
	} else if s.settings.Sandbox == "local" {
		return local.Tier()
	} else if s.settings.Remote() {
		return remotes.Confinement(s.settings.Sandbox, s.config.Sandbox)
	}
	return s.settings.Sandbox
}
