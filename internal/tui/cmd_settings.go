package tui

import (
	"cmp"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/panel"
)

func (a *app) models() panel.Models { return panel.Models{Host: a.host, Use: a.useModel} }

// remember saves a setting for later launches.
func (a *app) remember(value string, then link.Then, key ...string) tea.Cmd {
	return link.Call(a.link, protocol.SetConfig, protocol.Setting{Key: key, Value: value}, func(protocol.None) tea.Cmd { return then() })
}

// saying returns a Then that reports a success.
func (a *app) saying(text string) link.Then {
	return func() tea.Cmd { return a.say(look.Success, text) }
}

// choose opens a list of a setting's values with the present one selected.
func (a *app) choose(title, present string, values []string, help func(i18n.Lang, string) string, pick func(string) tea.Cmd) tea.Cmd {
	return a.dialogs.Open(&dialog.List{Title: title, Load: func(list *dialog.List) tea.Cmd {
		var rows []dialog.Row
		for _, value := range values {
			rows = append(rows, dialog.Row{Label: value, Detail: help(a.look.Lang, value), Marked: value == present, Pick: func() tea.Cmd { return pick(value) }})
		}
		list.Set(rows)
		list.Select()
		return nil
	}})
}

// valueOf returns the argument of a command that sets something, with or without "set".
func valueOf(arg string) string {
	if verb, rest := panel.CutWord(arg); verb == "set" {
		return rest
	}
	return arg
}

func (a *app) useModel(ref string) tea.Cmd {
	return a.change(protocol.Settings{Model: ref}, func(now protocol.Settings) tea.Cmd {
		return link.Call(a.link, protocol.DefaultModel, protocol.ModelRef{Ref: now.Model}, func(protocol.ModelInfo) tea.Cmd {
			return a.say(look.Success, a.look.T("Now using %s", now.Model))
		})
	})
}

func (a *app) setGuard(arg string) tea.Cmd {
	if arg = valueOf(arg); arg == "" {
		return a.choose("Guard", a.settings().Guard, config.GuardModes, report.GuardMode, a.setGuard)
	}
	return a.change(protocol.Settings{Guard: arg}, func(now protocol.Settings) tea.Cmd {
		return a.remember(now.Guard, a.saying(a.look.T("Guard: %s", now.Guard+" · "+report.GuardMode(a.look.Lang, now.Guard))), "guard", "mode")
	})
}

// uiHelp explains the values of the [ui] table.
func uiHelp(l i18n.Lang, value string) string {
	switch value {
	case "compact":
		return l.T("short labels and brief summaries")
	case "verbose":
		return l.T("numbered, timed steps with raw names and tokens")
	case "auto":
		return l.T("follow the terminal")
	case "dark":
		return l.T("for a dark background")
	case "light":
		return l.T("for a light background")
	case "en":
		return "English"
	case "zh":
		return "中文"
	}
	return ""
}

// setUI changes a key of the [ui] table at once, and saves it.
func (a *app) setUI(key string, field *string, value string, then link.Then) tea.Cmd {
	*field = value
	a.restyle()
	return a.remember(value, then, "ui", key)
}

func (a *app) setDisplay(arg string) tea.Cmd {
	if arg = valueOf(arg); arg == "" {
		return a.choose(a.look.T("Display"), a.options.UI.Display, config.Displays, uiHelp, a.setDisplay)
	}
	display, err := config.Choose("display", arg, config.Displays)
	if err != nil {
		return link.Fail(err)
	}
	return a.setUI("display", &a.options.UI.Display, display, a.saying(a.look.T("Display: %s", display)))
}

func (a *app) setWorkspace(arg string) tea.Cmd {
	var changes protocol.Settings
	switch verb, path := panel.CutWord(arg); {
	case verb == "" || verb == "show":
		if a.settings().Boundary() == "" {
			return a.say(look.Info, a.look.T("Working in %s, with no hard boundary. /workspace set PATH makes one.", a.workspace()))
		}
		return a.say(look.Info, a.look.T("Workspace: %s", a.workspace()))
	case verb == "set" && path != "":
		changes.Workspace = new(a.host.Path(path))
	case verb == "clear":
		changes.Workspace = new("")
	default:
		return a.usage("workspace")
	}
	return a.change(changes, func(now protocol.Settings) tea.Cmd {
		return a.remember(now.Boundary(), func() tea.Cmd { return a.setWorkspace("show") }, "workspaces", a.options.Caller.Dir)
	})
}

func (a *app) showConfig() tea.Cmd {
	return tea.Batch(a.refresh(), a.dialogs.Open(&dialog.List{Stay: true, Live: true, Load: func(list *dialog.List) tea.Cmd {
		l, ui, now := a.look, &a.options.UI, a.settings()
		chooseUI := func(title, key string, field *string, values []string) dialog.Row {
			return dialog.Row{Label: title, Detail: *field + " · " + uiHelp(l.Lang, *field), Pick: func() tea.Cmd {
				return a.choose(title, *field, values, uiHelp, func(value string) tea.Cmd { return a.setUI(key, field, value, link.Nothing) })
			}}
		}
		list.Title = l.T("Settings")
		return list.Set([]dialog.Row{
			{Label: l.T("Models"), Detail: cmp.Or(now.Model, l.T("none yet")), Pick: func() tea.Cmd { return a.models().Manage() }},
			chooseUI(l.T("Theme"), "theme", &ui.Theme, config.Themes),
			chooseUI(l.T("Language"), "locale", &ui.Locale, config.Locales),
			chooseUI(l.T("Display"), "display", &ui.Display, config.Displays),
			{Label: "Guard", Detail: now.Guard + " · " + report.GuardMode(l.Lang, now.Guard), Pick: func() tea.Cmd { return a.setGuard("") }},
			{Label: l.T("Workspace"), Detail: a.workspace(), Pick: a.editWorkspace},
			{Label: l.T("Attachments"), Detail: a.attachmentStatus(), Pick: func() tea.Cmd { return a.attach("") }},
		})
	}}))
}

func (a *app) editWorkspace() tea.Cmd {
	l := a.look
	return a.dialogs.Open(&dialog.Choice{
		Title: l.T("Workspace"), Content: dialog.Text(l.T("A workspace is a hard boundary: the Guard refuses any call that names a path outside it.")),
		Options: []dialog.Option{
			{Label: l.T("The launch directory"), Run: func() tea.Cmd { return a.setWorkspace("set .") }},
			{Label: l.T("No hard boundary"), Run: func() tea.Cmd { return a.setWorkspace("clear") }},
			{Prompt: l.T("Type another folder"), Required: true, Reply: func(path string) tea.Cmd { return a.setWorkspace("set " + path) }},
		},
	})
}

func (a *app) showStatus() tea.Cmd {
	return a.preview(protocol.Settings{}, func(overview protocol.Overview) tea.Cmd {
		return link.Call(a.link, protocol.Status, protocol.None{}, func(daemon protocol.Daemon) tea.Cmd {
			l, state := a.look, a.session.state
			facts := a.facts(cmp.Or(state.ID, l.T("new")))
			if c := state.Context; c.Window > 0 {
				facts = append(facts,
					look.Fact{Label: l.T("context"), Value: fmt.Sprintf("%s / %s (%s)", look.Count(c.Used), look.Count(c.Window), percent(c.Used, c.Window))},
					look.Fact{Label: l.T("tokens"), Value: l.Tokens(state.Usage)},
					look.Fact{Label: l.T("cost"), Value: cmp.Or(look.Money(state.Cost), l.T("unknown"))})
			}
			facts = append(facts,
				look.Fact{Label: l.T("sandbox"), Value: a.settings().Sandbox + " · " + l.Translate(overview.Confinement)})
			if daemon.Account != "" {
				facts = append(facts, look.Fact{Label: l.T("server"), Value: l.T("%s · as %s of %s · runs: %d", daemon.Version, daemon.User, daemon.Account, daemon.Runs)})
			} else {
				facts = append(facts,
					look.Fact{Label: l.T("daemon"), Value: l.T("%s · process %d · runs: %d · clients: %d", daemon.Version, daemon.PID, daemon.Runs, daemon.Clients)},
					look.Fact{Label: l.T("data"), Value: look.Tilde(string(a.options.Folder), a.options.Caller.Env.Home())})
			}
			return a.dialogs.Open(&dialog.Pager{Title: l.T("Status"), Content: dialog.Facts(facts...)})
		})
	}, link.Fail)
}
