package panel

import (
	"cmp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/client"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// Servers follows the MCP servers, and starts, stops and logs in to them.
type Servers struct {
	Host
	// Known are the servers as the daemon last described them.
	Known []protocol.MCPServer
}

// Load gets the MCP servers as they are, starts the idle ones, and follows
// them until none is starting. It calls show each time.
func (p *Servers) Load(show func() tea.Cmd) tea.Cmd { return p.followServers(show, false, true) }

func (p *Servers) followServers(show func() tea.Cmd, start, first bool) tea.Cmd {
	params := protocol.MCPListParams{Settings: p.Settings(), Start: start}
	return link.Try(p.Link, protocol.MCPServers, params, func(servers []protocol.MCPServer, err error) tea.Cmd {
		if err != nil && p.Dialogs.Top() != nil {
			return link.Fail(err)
		} else if err != nil {
			return nil // whatever the user asks for next will report it
		}
		p.Known = servers
		some := func(status protocol.MCPStatus) bool {
			return slices.ContainsFunc(servers, func(s protocol.MCPServer) bool { return s.Status == status })
		}
		switch {
		case first && (some(protocol.MCPIdle) || some(protocol.MCPStarting)):
			return tea.Batch(show(), p.followServers(show, true, false))
		case some(protocol.MCPStarting):
			return tea.Batch(show(), link.After(2*time.Second, func() tea.Cmd { return p.followServers(show, false, false) }))
		}
		return show()
	})
}

// Mentions are the servers' resources, as they follow an @.
func (p *Servers) Mentions() (mentions []string) {
	for _, s := range p.Known {
		for _, r := range s.Resources {
			mentions = append(mentions, plain.Line(s.Name+":"+r.URI))
		}
	}
	return mentions
}

// Command lists the MCP servers, or does something to one.
func (p *Servers) Command(arg string) tea.Cmd {
	l := *p.Look
	switch action, name := CutWord(arg); {
	case action == "":
	case name == "" || action != "login" && !slices.Contains(protocol.MCPActions, action):
		return p.Usage("mcp")
	default:
		return p.controlServer(name, action, func() tea.Cmd { return p.Load(link.Nothing) })
	}
	return p.Dialogs.Open(&dialog.List{
		Title: l.T("MCP servers"), Stay: true, Empty: l.T("No MCP servers yet. Add one with: suna mcp add NAME -- COMMAND"),
		Load: func(list *dialog.List) tea.Cmd {
			return p.Load(func() tea.Cmd {
				var rows []dialog.Row
				for _, s := range p.Known {
					rows = append(rows, p.serverRow(list, s))
				}
				return list.Set(rows)
			})
		},
	})
}

func (p *Servers) serverRow(list *dialog.List, s protocol.MCPServer) dialog.Row {
	l := *p.Look
	row := dialog.Row{
		Label: s.Name, Detail: cmp.Or(l.Translate(s.Error), s.Target), Note: serverState(l, s), Marked: s.Status == protocol.MCPRunning,
		Pick: func() tea.Cmd {
			return p.Dialogs.Open(&dialog.Pager{Title: plain.Line(s.Name), Content: serverDetails(s)})
		},
	}
	offer := func(key, label, action string) {
		row.Actions = append(row.Actions, dialog.Action{Key: key, Label: label, Run: func() tea.Cmd { return p.controlServer(s.Name, action, list.Reload) }})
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

func (p *Servers) controlServer(name, action string, then func() tea.Cmd) tea.Cmd {
	server := protocol.MCPName{Name: name, Settings: p.Settings()}
	done := func(s protocol.MCPServer) tea.Cmd {
		if s.Error != "" {
			return tea.Batch(p.Say(look.Warning, plain.Line(s.Name+": "+p.Look.Translate(s.Error))), then())
		}
		return tea.Batch(p.Say(look.Success, plain.Line(s.Name)+": "+serverState(*p.Look, s)), then())
	}
	if action == "login" {
		return p.loginServer(server, done)
	}
	if p.Dialogs.Top() != nil {
		p.Dialogs.Say(look.Info, p.Look.T("Waiting for %s…", plain.Line(name)))
	}
	return link.Call(p.Link, protocol.MCPControl, protocol.MCPControlParams{MCPName: server, Action: action}, done)
}

// A loginPage is known by its type, because the watch that opens it may be left
// over from a login that failed early.
type loginPage struct{ *dialog.Choice }

func (p *Servers) loginServer(server protocol.MCPName, done func(protocol.MCPServer) tea.Cmd) tea.Cmd {
	l := *p.Look
	page := loginPage{&dialog.Choice{Title: l.T("Log in to the MCP server")}}
	show := func(update protocol.MCPUpdate, err error) tea.Cmd {
		if err != nil || update.Question == nil {
			return nil // the login has ended, and says how
		}
		answer := func(choice protocol.Choice, text string) tea.Cmd {
			return link.Call(p.Link, protocol.MCPAnswer, protocol.Answer{Question: update.Question.ID, Choice: choice, Text: text}, link.Ignore)
		}
		page.Content = dialog.Text(l.Translate(update.Question.Text) + "\n\n" + plain.Visible(update.Open))
		page.Refuse = func() tea.Cmd { return answer(protocol.Refuse, "") }
		page.Options = []dialog.Option{
			// Choosing an option closes a dialog, so this one opens it again.
			{Label: l.T("Copy the page's address"), Run: func() tea.Cmd {
				return tea.Sequence(link.Now(func() tea.Cmd { return p.Dialogs.Open(page) }), p.Copy(update.Open))
			}},
			{Prompt: l.T("Paste the address"), Required: true, Reply: func(text string) tea.Cmd { return answer("", text) }},
		}
		client.OpenBrowser(p.Caller.Env, update.Open)
		return p.Dialogs.Open(page)
	}
	return tea.Batch(link.Try(p.Link, protocol.MCPWatch, protocol.None{}, show),
		link.Try(p.Link, protocol.MCPLogin, server, func(s protocol.MCPServer, err error) tea.Cmd {
			if open, ok := p.Dialogs.Top().(loginPage); ok {
				p.Dialogs.Close(open)
			}
			if err != nil {
				return link.Fail(err)
			}
			return done(s)
		}))
}
