package daemon

import (
	"context"
	"errors"
	"strings"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

func (c *caller) guardCheck(ctx context.Context, p protocol.GuardCheckParams) (guard.Verdict, error) {
	if strings.TrimSpace(p.Command) == "" {
		return guard.Verdict{}, protocol.Usage(errors.New(i18n.English("there is no command to check")))
	}
	s, err := c.setUp(protocol.State{}, p.Settings)
	if err != nil {
		return guard.Verdict{}, err
	}
	g, err := s.newGuard(s.config.Guard, s.settings.Guard)
	if err != nil {
		return guard.Verdict{}, protocol.Usage(err)
	}
	site, err := s.site()
	if err != nil {
		return guard.Verdict{}, protocol.Usage(err)
	}
	box, err := site.Open(nil)
	if err != nil {
		return guard.Verdict{}, err
	}
	defer box.Close()
	machine, err := box.Enter(ctx, sandbox.Access{})
	if err != nil {
		return guard.Verdict{}, err
	}
	v := g.Judge(machine, guard.Call{Tool: "exec", Effects: []tool.Effect{{Kind: tool.Run, Target: p.Command}}})
	if v.Decision == guard.Review {
		v.Decision, v.Reason = guard.Ask, i18n.English("a model would review this first: %s", v.Reason)
	}
	return v, nil
}
