package guard

import (
	"cmp"
	"fmt"
	"path/filepath"
	"sync"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

// Setup is what a Guard judges by.
type Setup struct {
	Mode       string // one of config.GuardModes; empty means the default
	Dir        string // where commands run
	Workspace  string // the hard boundary, or empty
	Folder     config.Folder
	ConfigFile string
	Env        config.Env
	Blocked    []config.Rule
	Allowed    []config.Rule
}

// A Guard judges the calls of one session, all on one machine. It is safe for
// concurrent use.
type Guard struct {
	setup   Setup
	blocked []rule
	allowed []rule

	locate sync.Once
	places places
}

// A Call is a tool call, with what the session knows that bears on it.
type Call struct {
	Tool    string
	Effects []tool.Effect
	// Grants are the approvals that hold for the rest of the session.
	Grants []config.Rule
	// UserWords is every message that the user typed, oldest first.
	UserWords []string
	// Approved are the effects that were let through earlier in the session.
	Approved []tool.Effect
	// Undoable reports whether undo would restore a path. Nil means never.
	Undoable func(path string) bool
}

// New returns a Guard, or an error for an unknown mode or a rule that does not
// compile.
func New(setup Setup) (*Guard, error) {
	setup.Mode = cmp.Or(setup.Mode, config.GuardModes[0])
	switch setup.Mode {
	case "ask", "smart", "auto", "readonly":
	default:
		return nil, fmt.Errorf("unknown Guard mode %q: use ask, smart, auto or readonly", setup.Mode)
	}
	setup.Dir = filepath.ToSlash(setup.Dir)
	g := &Guard{setup: setup}
	var err error
	if g.blocked, err = compile(setup.Blocked); err != nil {
		return nil, fmt.Errorf("guard.blocked: %w", err)
	}
	if g.allowed, err = compile(setup.Allowed); err != nil {
		return nil, fmt.Errorf("guard.allowed: %w", err)
	}
	return g, nil
}

// Judge decides what should happen to a call. Each effect is judged by the hard
// rules, the workspace, the blocked rules, the allowed rules and grants, and
// last the mode. The strictest verdict wins.
func (g *Guard) Judge(m sandbox.Machine, c Call) Verdict {
	grants, err := compile(c.Grants)
	if err != nil {
		return Verdict{Decision: Deny, Risk: Medium, Reason: i18n.English("a remembered approval is broken: %s", err)}
	}
	j := judge{Guard: g, machine: m, info: m.Info(), call: c, grants: grants, readOnly: true}
	j.at, j.judged, j.secrets = g.placesOn(m), map[fileKey]Risk{}, map[string][]string{}
	for _, effect := range c.Effects {
		j.effect(effect)
	}
	return j.verdict()
}

// Secret reports whether a file that was found in a walk must be left unread.
// It goes by the path alone.
func (g *Guard) Secret(m sandbox.Machine, path string) bool {
	at, path := g.placesOn(m), filepath.ToSlash(path)
	return at.sealed(path) || at.secret(path)
}

func (g *Guard) placesOn(m sandbox.Machine) *places {
	g.locate.Do(func() {
		if info := m.Info(); info.Dir != "" {
			// The session's paths are those of another machine.
			if g.setup.Dir, g.setup.ConfigFile = info.Dir, ""; g.setup.Workspace != "" {
				g.setup.Workspace = info.Dir
			}
			sandbox.Anticipate(m, info.Dir, info.Dir+"/.suna", info.Dir+"/.mcp.json", info.Home, info.Home+"/.ssh", info.Home+"/.aws")
		}
		g.places = locate(m, g.setup)
	})
	return &g.places
}
