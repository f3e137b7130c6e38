package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/panel"
	"suna/internal/tui/transcript"
)

func (a *app) goal(arg string) tea.Cmd {
	l, s := a.look, a.session
	switch verb, rest := panel.CutWord(arg); {
	case verb == "set" && rest != "":
		s.nextGoal = rest
		return a.say(look.Success, l.T("The goal goes with your next message: %s", rest))
	case verb == "set":
		return a.usage("goal")
	case verb == "" || strings.EqualFold(arg, "show"):
		return a.showGoal()
	case strings.EqualFold(arg, "clear"):
		return a.closeGoal(protocol.GoalCleared)
	case strings.EqualFold(arg, "done"):
		return a.closeGoal(protocol.GoalMet)
	}
	return a.sendMessage(protocol.SubmitParams{Input: protocol.Input{Text: arg}, Goal: arg}, "/goal "+arg)
}

func (a *app) showGoal() tea.Cmd {
	switch s := a.session; {
	case s.nextGoal != "":
		return a.say(look.Info, a.look.T("The goal goes with your next message: %s", s.nextGoal))
	case s.state.Goal != nil:
		return a.say(transcript.DescribeGoal(a.look, *s.state.Goal))
	}
	return a.say(look.Info, a.look.T("There is no goal. /goal OBJECTIVE sets one, and Suna works until it is met."))
}

func (a *app) closeGoal(status protocol.GoalStatus) tea.Cmd {
	s := a.session
	queued := s.nextGoal != ""
	if s.nextGoal = ""; queued && s.state.Goal == nil {
		return a.say(transcript.DescribeGoal(a.look, protocol.Goal{Status: protocol.GoalCleared}))
	} else if s.state.Goal == nil {
		return a.showGoal()
	}
	return link.Call(a.link, protocol.SetGoal, protocol.GoalParams{Session: s.state.ID, Goal: protocol.Goal{Status: status}}, link.Ignore)
}
