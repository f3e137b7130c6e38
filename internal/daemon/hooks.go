package daemon

import (
	"context"
	"path/filepath"
	"strings"

	"suna/internal/config"
	"suna/internal/hook"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
)

func (s *setup) loadProjectHooks(root string) {
	path := filepath.Join(root, ".suna", "hooks.toml")
	if !exists(path) {
		return
	}
	cfg, err := config.Load(path)
	if err != nil {
		s.warnings = append(s.warnings, err.Error())
		return
	}
	s.warnings = append(s.warnings, cfg.Warnings...)
	for _, configured := range cfg.Hooks {
		h := hook.Hook{Hook: configured, File: path}
		h.Pinned = h.Hash(s.settings.Dir)
		s.project.hooks = append(s.project.hooks, h)
		s.project.extensions = append(s.project.extensions, hookExtension(h))
	}
}

func hookExtension(h hook.Hook) protocol.Extension {
	e := protocol.Extension{Kind: "hook", Name: strings.TrimSpace(h.Event+" "+h.Tool) + ": " + h.Command, Path: h.File, Hash: h.Pinned}
	if h.LeavesSandbox() {
		e.Findings = []string{i18n.English("runs outside the sandbox, with whatever code it calls")}
	}
	return e
}

// hookFeature gives a run the user's hooks, and those of the project's that are trusted.
func (s *setup) hookFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	var hooks []hook.Hook
	for _, configured := range s.config.Hooks {
		hooks = append(hooks, hook.Hook{Hook: configured, File: s.configPath()})
	}
	for _, own := range s.project.hooks {
		if s.trusts(hookExtension(own)) {
			hooks = append(hooks, own)
		}
	}
	return hook.Feature(r, s.folder, hooks), nil
}
