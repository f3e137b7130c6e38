package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/client"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// loadServers gets the MCP servers as they are, starts the idle ones, and follows
// them until none is starting. It calls show each time.
func (a *app) loadServers(show func() tea.Cmd) tea.Cmd { return a.followServers(show, false, true) }

func (a *app) followServers(show func() tea.Cmd, start, first bool) tea.Cmd {
	params := protocol.MCPListParams{Settings: a.settings(), Start: start}
	return link.Try(a.link, protocol.MCPServers, params, func(servers []protocol.MCPServer, err error) tea.Cmd {
		if err != nil && a.dialogs.Top() != nil {
			return link.Fail(err)
		} else if err != nil {
			return nil // whatever the user asks for next will report it
		}
		a.servers = servers
		some := func(status protocol.MCPStatus) bool {
			return slices.ContainsFunc(servers, func(s protocol.MCPServer) bool { return s.Status == status })
		}
		switch {
		case first && (some(protocol.MCPIdle) || some(protocol.MCPStarting)):
			return tea.Batch(show(), a.followServers(show, true, false))
		case some(protocol.MCPStarting):
			return tea.Batch(show(), link.After(2*time.Second, func() tea.Cmd { return a.followServers(show, false, false) }))
		}
		return show()
	})
}

// serverCommands are the servers' prompts, which the daemon expands.
func (a *app) serverCommands() (commands []command) {
	for _, s := range a.servers {
		for _, p := range s.Prompts {
			name := strings.ToLower(plain.Line(s.Name + ":" + p.Name))
			commands = append(commands, command{name: name, args: plain.Line(p.Usage()), help: p.Description, run: func(a *app, arg string) tea.Cmd {
				text := strings.TrimSpace("/" + s.Name + ":" + p.Name + " " + arg)
				return a.submit(protocol.SubmitParams{Input: protocol.Input{Text: text}}, text)
			}})
		}
	}
	return commands
}

// serverMentions are the servers' resources, as they follow an @.
func (a *app) serverMentions() (mentions []string) {
	for _, s := range a.servers {
		for _, r := range s.Resources {
			mentions = append(mentions, plain.Line(s.Name+":"+r.URI))
		}
	}
	return mentions
}

// showServers lists the MCP servers, or does something to one.
func (a *app) showServers(arg string) tea.Cmd {
	l := a.look
	switch action, name := cutWord(arg); {
	case action == "":
	case name == "" || action != "login" && !slices.Contains(protocol.MCPActions, action):
		return a.usage("mcp")
	default:
		return a.controlServer(name, action, func() tea.Cmd { return a.loadServers(link.Nothing) })
	}
	return a.dialogs.Open(&dialog.List{
		Title: l.T("MCP servers"), Stay: true, Empty: l.T("No MCP servers yet. Add one with: suna mcp add NAME -- COMMAND"),
		Load: func(list *dialog.List) tea.Cmd {
			return a.loadServers(func() tea.Cmd {
				var rows []dialog.Row
				for _, s := range a.servers {
					rows = append(rows, a.serverRow(list, s))
				}
				return list.Set(rows)
			})
		},
	})
}

func (a *app) serverRow(list *dialog.List, s protocol.MCPServer) dialog.Row {
	l := a.look
	row := dialog.Row{
		Label: s.Name, Detail: cmp.Or(l.Translate(s.Error), s.Target), Note: serverState(l, s), Marked: s.Status == protocol.MCPRunning,
		Pick: func() tea.Cmd {
			return a.dialogs.Open(&dialog.Pager{Title: plain.Line(s.Name), Content: serverDetails(s)})
		},
	}
	offer := func(key, label, action string) {
		row.Actions = append(row.Actions, dialog.Action{Key: key, Label: label, Run: func() tea.Cmd { return a.controlServer(s.Name, action, list.Reload) }})
	}
	switch s.Status {
	case protocol.MCPUntrusted:
		return row
	case protocol.MCPDisabled:
		offer("ctrl+t", l.T("enable"), "enable")
		return row
	case protocol.MCPRunning, protocol.MCPStarting:
		offer("ctrl+s", l.T("stop"), "stop")
		offer("ctrl+r", l.T("reload"), "reload")
	case protocol.MCPNeedsLogin:
		offer("ctrl+s", l.T("log in"), "login")
	default:
		offer("ctrl+s", l.T("start"), "start")
	}
	offer("ctrl+t", l.T("disable"), "disable")
	return row
}

func serverState(l look.Look, s protocol.MCPServer) string {
	switch s.Status {
	case protocol.MCPRunning:
		return l.T("running, with %d tools", len(s.Tools))
	case protocol.MCPStarting:
		return l.T("starting")
	case protocol.MCPIdle:
		return l.T("starts when used")
	case protocol.MCPStopped:
		return l.T("stopped")
	case protocol.MCPNeedsLogin:
		return l.T("needs a login")
	case protocol.MCPDisabled:
		return l.T("disabled")
	case protocol.MCPUntrusted:
		return l.T("not trusted: see /trust")
	}
	return l.T("failed")
}

func serverDetails(s protocol.MCPServer) dialog.Content {
	return func(l look.Look, width int) look.Lines {
		lines := slices.Concat([]string{look.Bold(serverState(l, s))},
			look.Wrap(plain.Visible(s.Target), width), look.Each(look.Wrap(plain.Line(s.Source), width), l.Muted))
		if s.Error != "" {
			lines = slices.Concat(lines, []string{""}, l.Note(look.Failure, plain.Text(l.Translate(s.Error)), width))
		}
		item := func(i int, heading, name, description string) {
			if i == 0 {
				lines = append(lines, "", look.Bold(heading))
			}
			lines = append(lines, look.Cut(l.Accent(plain.Line(name))+"  "+l.Muted(plain.Line(description)), width))
		}
		for i, t := range s.Tools {
			item(i, l.T("Tools"), t.Name, t.Description)
		}
		for i, p := range s.Prompts {
			item(i, l.T("Prompts"), "/"+s.Name+":"+p.Name+" "+p.Usage(), p.Description)
		}
		for i, r := range s.Resources {
			item(i, l.T("Resources"), "@"+s.Name+":"+r.URI, r.Description)
		}
		if s.Log != "" {
			lines = slices.Concat(lines, []string{"", look.Bold(l.T("The end of its log"))}, look.Wrap(plain.Text(s.Log), width))
		}
		return look.Fixed(lines)
	}
}

func (a *app) controlServer(name, action string, then func() tea.Cmd) tea.Cmd {
	server := protocol.MCPName{Name: name, Settings: a.settings()}
	done := func(s protocol.MCPServer) tea.Cmd {
		if s.Error != "" {
			return tea.Batch(a.say(look.Warning, plain.Line(s.Name+": "+a.look.Translate(s.Error))), then())
		}
		return tea.Batch(a.say(look.Success, plain.Line(s.Name)+": "+serverState(a.look, s)), then())
	}
	if action == "login" {
		return a.loginServer(server, done)
	}
	if a.dialogs.Top() != nil {
		a.dialogs.Say(look.Info, a.look.T("Waiting for %s…", plain.Line(name)))
	}
	return link.Call(a.link, protocol.MCPControl, protocol.MCPControlParams{MCPName: server, Action: action}, done)
}

// A loginPage is known by its type, because the watch that opens it may be left
// over from a login that failed early.
type loginPage struct{ *dialog.Choice }

func (a *app) loginServer(server protocol.MCPName, done func(protocol.MCPServer) tea.Cmd) tea.Cmd {
	l := a.look
	page := loginPage{&dialog.Choice{Title: l.T("Log in to the MCP server")}}
	show := func(update protocol.MCPUpdate, err error) tea.Cmd {
		if err != nil || update.Question == nil {
			return nil // the login has ended, and says how
		}
		answer := func(choice protocol.Choice, text string) tea.Cmd {
			return link.Call(a.link, protocol.MCPAnswer, protocol.Answer{Question: update.Question.ID, Choice: choice, Text: text}, link.Ignore)
		}
		page.Content = dialog.Text(l.Translate(update.Question.Text) + "\n\n" + plain.Visible(update.Open))
		page.Refuse = func() tea.Cmd { return answer(protocol.Refuse, "") }
		page.Options = []dialog.Option{
			// Choosing an option closes a dialog, so this one opens it again.
			{Label: l.T("Copy the page's address"), Run: func() tea.Cmd {
				return tea.Sequence(link.Now(func() tea.Cmd { return a.dialogs.Open(page) }), a.copy(update.Open))
			}},
			{Prompt: l.T("Paste the address"), Required: true, Reply: func(text string) tea.Cmd { return answer("", text) }},
		}
		client.OpenBrowser(a.options.Caller.Env, update.Open)
		return a.dialogs.Open(page)
	}
	return tea.Batch(link.Try(a.link, protocol.MCPWatch, protocol.None{}, show),
		link.Try(a.link, protocol.MCPLogin, server, func(s protocol.MCPServer, err error) tea.Cmd {
			if open, ok := a.dialogs.Top().(loginPage); ok {
				a.dialogs.Close(open)
			}
			if err != nil {
				return link.Fail(err)
			}
			return done(s)
		}))
}
