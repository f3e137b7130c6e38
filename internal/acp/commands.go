package acp

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/undo"
)

// A command is a slash command. It gets the prompt less its own name, and runs
// with the session locked.
type command struct {
	name, args, help string
	run              func(s *session, ctx context.Context, arg protocol.Input) error
}

// commands are those of the TUI's that an editor has no control of its own for.
func (s *session) commands() []command {
	l := s.Lang
	return []command{
		{"retry", "", l.T("Run the last task again"), (*session).retry},
		{"undo", "", l.T("Take back what the last turn did to files"), restore(undo.Request{})},
		{"redo", "", l.T("Bring back what was undone"), restore(undo.Request{Redo: true})},
		{"diff", "[last]", l.T("Show what the session changed in files"), (*session).showDiff},
		{"goal", "[OBJECTIVE|clear|done]", l.T("Keep working until something is achieved"), (*session).goal},
		{"compact", "", l.T("Summarise the conversation to make room"), (*session).compact},
		{"context", "", l.T("Show where the tokens go"), (*session).showContext},
		{"usage", "[DAYS]", l.T("Show tokens and cost"), (*session).showUsage},
		{"status", "", l.T("Show how to open this session in a terminal"), (*session).showStatus},
	}
}

// offerCommands tells the editor of the commands, if they have changed. Those that
// the daemon offers go to it as ordinary messages.
func (s *session) offerCommands(daemon protocol.Conn, settings protocol.Settings) {
	s.offering.Lock()
	defer s.offering.Unlock()
	var all []sdk.AvailableCommand
	for _, c := range slices.Concat(s.commands(), s.skills(daemon, settings), serverPrompts(daemon, settings)) {
		available := sdk.AvailableCommand{Name: plain.Line(c.name), Description: plain.Short(c.help, 200)}
		if c.args != "" {
			available.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: plain.Line(c.args)}}
		}
		all = append(all, available)
	}
	if !reflect.DeepEqual(all, s.offered) {
		s.offered = all
		s.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: all}})
	}
}

func (s *session) skills(daemon protocol.Conn, settings protocol.Settings) (all []command) {
	// What keeps the list from coming will show in the next run.
	skills, _ := protocol.Skills.Call(context.Background(), daemon, protocol.SkillsParams{Settings: settings, Quick: true})
	for _, skill := range skills {
		if _, _, taken := s.findCommand("/" + skill.Name); skill.Enabled && !taken {
			all = append(all, command{name: skill.Name, args: skill.Arguments, help: skill.Description})
		}
	}
	return all
}

func (s *session) findCommand(text string) (c command, arg string, ok bool) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		text, arg = text[:i], strings.TrimSpace(text[i:])
	}
	commands := s.commands()
	if i := slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold("/"+c.name, text) }); i >= 0 {
		c = commands[i]
		if c.args == "" && arg != "" {
			c.run = func(s *session, _ context.Context, _ protocol.Input) error { return s.usage(c.name, "") }
		}
		return c, arg, true
	}
	return c, "", false
}

func (s *session) usage(name, args string) error {
	return protocol.Usage(errors.New(s.Lang.T("Usage: /%s %s", name, args)))
}

func (s *session) retry(ctx context.Context, _ protocol.Input) error {
	return s.submit(ctx, protocol.SubmitParams{Retry: true})
}

func (s *session) compact(ctx context.Context, _ protocol.Input) error {
	return s.submit(ctx, protocol.SubmitParams{Compact: true})
}

func restore(request undo.Request) func(*session, context.Context, protocol.Input) error {
	return func(s *session, ctx context.Context, _ protocol.Input) error {
		restored, err := protocol.Restore.Call(ctx, s.daemon, protocol.RestoreParams{Session: s.state.ID, Request: request})
		if err != nil {
			return err
		}
		var text strings.Builder
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		report.Restored(table, s.Lang, request.Redo, restored)
		table.Flush()
		s.thread.note(text.String())
		return nil
	}
}

func (s *session) showDiff(ctx context.Context, arg protocol.Input) error {
	if arg.Text != "" && !strings.EqualFold(arg.Text, "last") {
		return s.usage("diff", "[last]")
	}
	diffs, err := protocol.Diff.Call(ctx, s.daemon, protocol.DiffParams{Session: s.state.ID, Latest: arg.Text != ""})
	if err == nil && len(diffs) == 0 {
		s.thread.note(s.Lang.T("No changes to show."))
	}
	for _, d := range diffs {
		if d.Note != "" {
			s.thread.note(protocol.ShowPath(d.Path) + ": " + s.Lang.Translate(d.Note))
		}
		if d.Diff != "" {
			s.thread.message(model, plain.Fence("diff", d.Diff))
		}
	}
	return err
}

func (s *session) goal(ctx context.Context, arg protocol.Input) error {
	status, closes := map[string]protocol.GoalStatus{"clear": protocol.GoalCleared, "done": protocol.GoalMet}[strings.ToLower(arg.Text)]
	switch {
	case arg.Text != "" && !closes:
		return s.submit(ctx, protocol.SubmitParams{Input: arg, Goal: arg.Text})
	case s.state.Goal == nil:
		s.thread.note(s.Lang.T("There is no goal. /goal OBJECTIVE sets one, and Suna works until it is met."))
	case !closes:
		s.thread.note(report.Goal(s.Lang, *s.state.Goal))
	default:
		_, err := protocol.SetGoal.Call(ctx, s.daemon, protocol.GoalParams{Session: s.state.ID, Goal: protocol.Goal{Status: status}})
		return err
	}
	return nil
}

func (s *session) showContext(ctx context.Context, _ protocol.Input) error {
	shares, err := protocol.Breakdown.Call(ctx, s.daemon, protocol.SessionID{Session: s.state.ID})
	if err == nil {
		s.thread.message(model, plain.Fence("", report.Context(s.Lang, shares, s.state.Context)))
	}
	return err
}

func (s *session) showUsage(ctx context.Context, arg protocol.Input) error {
	days, err := strconv.Atoi(arg.Text)
	if arg.Text != "" && err != nil {
		return s.usage("usage", "[DAYS]")
	}
	spent, err := protocol.UsageReport.Call(ctx, s.daemon, protocol.UsageParams{Days: days})
	if err == nil {
		s.thread.message(model, plain.Fence("", report.Spending(s.Lang, spent)))
	}
	return err
}

func (s *session) showStatus(context.Context, protocol.Input) error {
	s.thread.message(model, plain.Fence("sh", "suna resume "+s.state.ID))
	return nil
}
