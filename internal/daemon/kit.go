package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"suna/internal/agent"
	"suna/internal/attachment"
	"suna/internal/config"
	"suna/internal/daemon/remotes"
	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/session"
)

// kit puts together what a run needs.
func (s *setup) kit() (*session.Kit, error) {
	if s.noModel != nil {
		return nil, s.noModel
	}
	site, err := s.site()
	if err != nil {
		return nil, protocol.Usage(err)
	}
	source, model := s.source(s.config), s.model
	return &session.Kit{
		Settings: s.settings,
		Role:     s.role,
		Site:     site,
		Model: session.Model{
			Model:  model,
			Open:   func() llm.Client { return attachment.WithImages(s.metered(source.Open(model), model), s.files.Storage) },
			Window: func(ctx context.Context) int { return source.Window(ctx, model) },
		},
		Guard:    (&guards{setup: s}).get,
		Remember: s.allowAlways,
		Keys:     slices.Concat(source.Keys(), s.serverSecrets(), guard.EnvSecrets(s.Env)),
		Features: s.features(),
		Models: func() []llm.Model {
			models, _ := source.Models() // the run's own is enough to work with
			if !slices.ContainsFunc(models, func(m llm.Model) bool { return m.Ref() == model.Ref() }) {
				models = append(models, model)
			}
			return models
		},
		Delegate: s.subtaskKit,
	}, nil
}

// kitWithin is kit for a run that may have a cost limit.
func (s *setup) kitWithin(maxCost float64) (*session.Kit, error) {
	if maxCost > 0 && s.noModel == nil && s.model.Price == nil {
		return nil, protocol.Usage(errors.New(i18n.English("a cost limit needs the price of %s; set price in its [[models]] table", s.model.Ref())))
	}
	return s.kit()
}

// features lists all that takes part in a run besides the model and the built-in tools.
func (s *setup) features() []func(context.Context, *session.Run) (session.Feature, error) {
	if s.tenant != nil {
		return s.tenantFeatures()
	}
	return []func(context.Context, *session.Run) (session.Feature, error){
		s.askTrust,
		s.hookFeature, // before memory, so that a blocked message is not remembered
		s.ownInstructions,
		s.recordChanges,
		remotes.Feature,
		s.agentFeature,
		s.skillFeature,
		s.memoryFeature,
		s.mcpFeature, // before attachments, since it adds some
		s.attachmentFeature,
		s.triggerFeature,
	}
}

// tenantFeatures lists those of the features that are safe for tenants.
func (s *setup) tenantFeatures() []func(context.Context, *session.Run) (session.Feature, error) {
	return []func(context.Context, *session.Run) (session.Feature, error){
		s.ownInstructions, // the operator's
		remotes.Feature,
		s.agentFeature,
		s.skillFeature,
		s.memoryFeature,
		s.mcpFeature,
		s.attachmentFeature,
		s.triggerFeature,
	}
}

func (s *setup) attachmentFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	return s.files.Feature(r), nil
}

// ownInstructions gives the model the AGENTS.md of the data folder.
func (s *setup) ownInstructions(context.Context, *session.Run) (session.Feature, error) {
	return session.Feature{Facts: func(context.Context) []protocol.Note {
		return []protocol.Note{agent.InstructionsIn(string(s.folder), func(path string) (fs.File, error) { return os.Open(path) })}
	}}, nil
}

func (s *setup) subtaskKit(model, agentID string) (kit *session.Kit, err error) {
	sub := *s
	sub.settings.Agent, sub.settings.Mode = cmp.Or(agentID, agent.DefaultRole), "simple"
	if sub.role, err = s.findRole(sub.settings.Agent); err != nil {
		return nil, err
	}
	if err := sub.chooseModel(cmp.Or(model, sub.role.Model, s.settings.Model), false); err != nil {
		return nil, err
	}
	return sub.kit()
}

func (s *setup) site() (session.Site, error) {
	if s.settings.Remote() {
		return s.remoteSite()
	}
	if _, err := s.directory(s.settings.Dir); err != nil {
		return session.Site{}, i18n.Errorf("the session's directory is gone: %w", err)
	}
	where := local.Setup{Project: cmp.Or(s.settings.Boundary(), s.settings.Dir), Folder: s.folder, ConfigFile: s.configPath(), Env: s.Env, Config: s.config.Sandbox}
	where.Config.Backend, where.Config.Daytona = s.settings.Sandbox, config.Daytona{} // its pointer would change the key
	return session.Site{
		Key: fmt.Sprint(where.Project, where.ConfigFile, where.Config, s.Env.Home()),
		Open: func(warn func(string)) (sandbox.Sandbox, error) {
			where.Warn = warn
			return local.New(where)
		},
		Vars: s.source(s.config).CommandEnv(),
	}, nil
}

// guards makes the Guard again when its mode or the settings file has changed,
// so that a new rule holds even in a run that is under way.
type guards struct {
	setup *setup
	mu    sync.Mutex
	key   string
	guard *guard.Guard
}

func (g *guards) get(mode string) (*guard.Guard, error) {
	key, file := mode, g.setup.configPath()
	if g.setup.tenant != nil {
		file = g.setup.tenant.ConfigFile
	}
	if info, err := os.Stat(file); err == nil {
		key = fmt.Sprint(mode, info.ModTime().UnixNano(), info.Size())
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if key != g.key {
		cfg, err := g.setup.loadConfig()
		if err != nil {
			return nil, err
		}
		if g.guard, err = g.setup.newGuard(cfg.Guard, mode); err != nil {
			return nil, err
		}
		g.key = key
	}
	return g.guard, nil
}

func (s *setup) newGuard(rules config.Guard, mode string) (*guard.Guard, error) {
	return guard.New(guard.Setup{Mode: mode, Dir: s.settings.Dir, Workspace: s.settings.Boundary(), Folder: s.folder,
		ConfigFile: s.configPath(), Env: s.Env, Blocked: rules.Blocked, Allowed: rules.Allowed})
}
