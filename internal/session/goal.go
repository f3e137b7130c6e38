package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/tool"
)

const (
	maxGoalRounds = 100 // times that one run is sent back to its goal
	maxIdleRounds = 3   // of those in a row without a new call
)

func goalEntry(objective string, status protocol.GoalStatus, evidence string) protocol.Event {
	return protocol.Event{Type: protocol.GoalChanged, Goal: &protocol.Goal{Objective: objective, Status: status, Evidence: evidence}}
}

// SetGoal opens a goal or, with no objective, changes the status of the present one.
func (s *Session) SetGoal(goal protocol.Goal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if objective := strings.TrimSpace(goal.Objective); objective != "" {
		return s.appendLocked(goalEntry(objective, protocol.GoalOpen, ""))
	}
	statuses := []protocol.GoalStatus{protocol.GoalOpen, protocol.GoalMet, protocol.GoalBlocked, protocol.GoalCleared}
	if !slices.Contains(statuses, goal.Status) {
		return protocol.Usage(fmt.Errorf("a goal needs an objective, or a status out of %v", statuses))
	}
	if s.state.Goal == nil {
		return usage(i18n.English("this session has no goal"))
	}
	return s.appendLocked(goalEntry(s.state.Goal.Objective, goal.Status, goal.Evidence))
}

func (s *Session) openGoal() string {
	if goal := s.State().Goal; goal != nil && goal.Status == protocol.GoalOpen {
		return goal.Objective
	}
	return ""
}

type goalReport struct {
	Status   string `json:"status" jsonschema:"met or blocked"`
	Evidence string `json:"evidence" jsonschema:"what proves it"`
}

// pursuit keeps a run going while its session has an open goal.
type pursuit struct {
	run          *Run
	rounds, idle int
	calls        int // different calls made up to the last round
	blocked      string
}

func (r *Run) goal() Feature {
	p := &pursuit{run: r}
	return Feature{
		Tools: []tool.Tool{tool.New(tool.Def[goalReport]{
			Name: "goal", Description: "Close the open goal, if you were given one.", Run: p.report,
		})},
		Facts: p.facts,
		GoOn:  p.goOn,
	}
}

func (p *pursuit) facts(context.Context) []protocol.Note {
	note := protocol.Note{Key: "the goal"}
	if objective := p.run.Session.openGoal(); objective != "" {
		note.Text = agent.Tag("goal", "", objective) + "\nWork until this goal is met or blocked, then report that with the goal tool."
	}
	return []protocol.Note{note}
}

func (p *pursuit) report(_ context.Context, _ *tool.Env, in goalReport) (tool.Output, error) {
	status := protocol.GoalStatus(in.Status)
	switch {
	case p.run.Session.openGoal() == "":
		return tool.Output{}, errors.New("There is no open goal.")
	case status != protocol.GoalMet && status != protocol.GoalBlocked:
		return tool.Output{}, errors.New("status must be met or blocked.")
	case strings.TrimSpace(in.Evidence) == "":
		return tool.Output{}, errors.New("Give the evidence: what you ran and what it showed.")
	case status == protocol.GoalBlocked:
		p.blocked = in.Evidence
	}
	return tool.Output{Text: "Recorded. Now tell the user the outcome."}, p.run.Session.SetGoal(protocol.Goal{Status: status, Evidence: in.Evidence})
}

func (p *pursuit) goOn(context.Context, string) (string, error) {
	objective := p.run.Session.openGoal()
	if objective == "" && p.blocked != "" {
		return "", errors.New(i18n.English("the goal is blocked: %s", p.blocked))
	}
	if objective == "" {
		return "", nil
	}
	p.rounds++
	if calls := recall(p.run.Session, func(h *history) int { return len(h.distinct) }); calls > p.calls {
		p.calls, p.idle = calls, 0
	} else {
		p.idle++
	}
	switch {
	case p.idle >= maxIdleRounds:
		return "", agent.LimitError(i18n.English("stopped: the goal is still open, but the model is making no progress"))
	case p.rounds > maxGoalRounds:
		return "", agent.LimitError(i18n.English("stopped: the goal is still open after %d rounds", maxGoalRounds))
	}
	return "The goal is still open:\n" + agent.Tag("goal", "", objective) + "\nCarry on. When it is met or blocked, report that with the goal tool.",
		p.run.Notify(i18n.English("The goal is still open, so Suna goes on."))
}
