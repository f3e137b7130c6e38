package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/panel"
	"suna/internal/version"
)

// greet asks the daemon for what the first screen shows, and opens the set-up
// page if there is no model.
func (a *app) greet() tea.Cmd {
	failed := link.Fail
	if a.options.Settings != (protocol.Settings{}) {
		failed = a.abort
	}
	return a.preview(protocol.Settings{}, func(overview protocol.Overview) tea.Cmd {
		a.warn(overview.Warnings)
		if o := a.options; overview.Settings.Model == "" && o.Resume == "" && o.Prompt == "" && a.dialogs.Top() == nil {
			return a.models().Setup()
		}
		return nil
	}, failed)
}

// welcome adds the card, which fills in when the daemon has answered.
func (a *app) welcome() {
	session := a.session.state.ID
	a.transcript.Add(func(l look.Look, width int) []string {
		if width > 90 {
			width = 76
		}
		inner, _ := l.Inside(width, 0)
		card := look.Frame{Lines: []string{heading(l), ""}}
		if a.options.Demo {
			card.Add(l.Note(look.Warning, l.T("This is a demo. The model is scripted; the daemon, tools and approvals are real, and work in a temporary project. Press Enter to begin."), inner)...)
			card.Add("")
		}
		card.Add(l.Facts(inner, a.facts(cmp.Or(session, l.T("new")))...)...)
		if a.overview != nil {
			for _, live := range a.overview.Live[:min(len(a.overview.Live), 3)] {
				if live.ID != a.session.state.ID {
					card.Add(look.Cut(l.Accent("● "+panel.StatusName(l, live.Status))+" "+plain.Line(live.Title), inner))
				}
			}
		}
		card.Add("", ways(l, inner))
		if l.Cramped {
			return card.Lines[:1]
		}
		return l.Box("", card, width, l.Border).Lines
	})
}

func heading(l look.Look) string {
	return l.Accent(look.Bold("☀ Suna")) + " " + l.Muted(version.String())
}

func ways(l look.Look, width int) string {
	commands := look.Each([]string{"/new", "/resume", "/config", "/help"}, l.Accent)
	var explained []string
	for i, what := range []string{l.T("start over"), l.T("go back"), l.T("settings"), l.T("all keys")} {
		explained = append(explained, l.Hint(commands[i], what))
	}
	if line := strings.Join(explained, "   "); look.Width(line) <= width {
		return line
	}
	return look.Cut(strings.Join(commands, " "), width)
}

// facts are what the welcome card and /status say about a session.
func (a *app) facts(session string) []look.Fact {
	l, settings := a.look, a.settings()
	model, usage, memory, guard := "…", "…", "…", "…"
	if o := a.overview; o != nil {
		model, guard = cmp.Or(settings.Model, l.T("none yet")), settings.Guard+" · "+report.GuardMode(l.Lang, settings.Guard)
		usage, memory = l.T("%s tokens today", look.Count(o.Today.Input+o.Today.Output)), l.T("off")
		if o.Memory {
			memory = l.T("on") + " · " + l.T("%d remembered", o.Memories)
		}
	}
	return []look.Fact{
		{Label: l.T("model"), Value: model},
		{Label: l.T("usage"), Value: usage},
		{Label: l.T("memory"), Value: memory},
		{Label: "Guard", Value: guard},
		{Label: l.T("workspace"), Value: a.workspace()},
		{Label: l.T("session"), Value: session},
	}
}

func (a *app) workspace() string {
	settings := a.settings()
	dir := look.Tilde(settings.Dir, a.options.Caller.Env.Home())
	if settings.Remote() {
		dir = a.look.T("the %s sandbox of %s", settings.Sandbox, dir)
	}
	if settings.Boundary() != "" {
		return a.look.T("%s (hard boundary)", dir)
	}
	return dir
}
