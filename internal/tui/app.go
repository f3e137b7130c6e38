package tui

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/client"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/tui/composer"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/panel"
	"suna/internal/tui/transcript"
)

// app is the Bubble Tea model. It routes input to the part that has the focus,
// and holds no state that one of the parts could.
type app struct {
	options Options
	look    look.Look
	link    *link.Link
	aborted error
	warmed  time.Time // when the connection to the model was last opened
	offline bool      // the connection is lost and not yet made again

	terminal   terminal
	session    *session
	transcript *transcript.Transcript
	composer   *composer.Composer
	tray       tray
	dialogs    *dialog.Stack
	question   question
	activity   activity
	// overview is what a new session would start with, once the daemon has said.
	overview *protocol.Overview

	host    panel.Host
	skills  *panel.Skills
	servers *panel.Servers
	warned  []string
}

func newApp(options Options, daemon *link.Link, width, height int) *app {
	a := &app{
		options: options, link: daemon, terminal: newTerminal(options.Caller.Env, width, height),
		transcript: transcript.New(), composer: composer.New(), dialogs: &dialog.Stack{},
	}
	a.host = panel.Host{
		Look: &a.look, Link: a.link, Dialogs: a.dialogs, Caller: options.Caller,
		Say: a.say, Usage: a.usage, Draft: a.composer.Restore, Copy: a.copy,
		State: func() protocol.State { return a.session.state }, Settings: a.settings, Open: a.open, Refresh: a.refresh,
	}
	a.skills, a.servers = &panel.Skills{Host: a.host}, &panel.Servers{Host: a.host}
	a.composer.Commands, a.composer.Send = a.completions, a.send
	a.composer.LoadMentions, a.composer.LoadHistory = a.loadMentions, a.loadHistory
	a.composer.Set(options.Draft)
	a.restyle()
	if a.reset(); options.Resume == "" {
		a.welcome()
	}
	return a
}

// restyle works out the look from the settings and the terminal.
func (a *app) restyle() {
	ui := a.options.UI
	a.look = look.Look{
		Lang:    i18n.Choose(ui.Locale, a.options.Caller.Env.Get),
		Dark:    ui.Theme == "dark" || ui.Theme != "light" && a.terminal.dark,
		Verbose: ui.Display == "verbose",
		Cramped: a.terminal.height < 10,
	}
}

// Init implements tea.Model.
func (a *app) Init() tea.Cmd {
	var first tea.Cmd
	switch o := a.options; {
	case o.Resume != "":
		first = a.session.open(o.Resume, o.Settings, a.abort)
	case o.Pick:
		first = panel.History{Host: a.host}.Sessions("")
	case o.Prompt != "":
		first = a.sendMessage(protocol.SubmitParams{Input: protocol.Input{Text: o.Prompt}}, o.Prompt)
	}
	return tea.Batch(tea.RequestBackgroundColor, a.connect(0), first)
}

// connect dials the daemon, and again whenever the connection is lost.
func (a *app) connect(delay time.Duration) tea.Cmd {
	const soonest, latest = 250 * time.Millisecond, 30 * time.Second
	return func() tea.Msg {
		time.Sleep(delay)
		conn, err := a.link.Connect()
		return link.Then(func() tea.Cmd {
			if err != nil {
				if delay <= soonest {
					a.transcript.Note(look.Failure, a.look.Translate(err.Error()))
				}
				a.offline = true
				return a.connect(min(max(2*delay, 2*soonest), latest))
			}
			watch := func() tea.Msg {
				<-conn.Done()
				return link.Then(func() tea.Cmd {
					a.offline = true
					a.transcript.Note(look.Warning, a.look.T("Lost the connection to the daemon. Reconnecting…"))
					return a.connect(soonest)
				})
			}
			if !a.offline {
				return tea.Batch(watch, a.greet(), a.skills.Load(), a.servers.Load(link.Nothing), rest)
			}
			a.offline = false
			a.transcript.Note(look.Success, a.look.T("Reconnected."))
			return tea.Batch(watch, a.refresh(), a.session.rejoin())
		})
	}
}

// Update implements tea.Model.
func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case link.Then:
		cmd = msg()
	case error:
		cmd = a.failed(msg)
	case tea.KeyPressMsg:
		cmd = a.press(msg)
	case tea.PasteMsg, tea.MouseWheelMsg:
		cmd = a.input(msg)
	default:
		a.terminal.update(msg)
		a.restyle()
	}
	settle := a.question.sync(a.look, a.session, a.composer.Empty(), a.dialogs.Top() != nil)
	return a, tea.Batch(cmd, settle, a.activity.sync(a.session.working()), a.session.loadOlder())
}

// say tells the user something where they are looking.
func (a *app) say(tone look.Tone, text string) tea.Cmd {
	if a.dialogs.Top() != nil {
		a.dialogs.Say(tone, text)
	} else {
		a.transcript.Note(tone, text)
	}
	return nil
}

func (a *app) failed(err error) tea.Cmd {
	switch {
	case protocol.Code(err) == protocol.CodeNoModel && a.dialogs.Top() == nil:
		return a.models().Setup()
	case protocol.Code(err) == protocol.CodeNoModel:
		return a.say(look.Warning, a.look.T("No model is set up yet."))
	case errors.Is(err, client.ErrLost):
		return a.say(look.Failure, a.look.T("The daemon went away before it answered. Try again."))
	}
	return a.say(look.Failure, a.look.Translate(err.Error()))
}

// abort ends a launch whose command line has turned out to be wrong.
func (a *app) abort(err error) tea.Cmd {
	a.aborted = err
	return tea.Quit
}

// send acts on what the user wrote: a command, a shell command or a message.
func (a *app) send(message composer.Message) tea.Cmd {
	a.transcript.Follow()
	if !message.Pasted {
		if c, arg, ok := a.findCommand(message.Text); ok {
			return a.run(c, arg, message.Text)
		}
		if script, ok := strings.CutPrefix(message.Text, "!"); ok && strings.TrimSpace(script) != "" {
			return a.submit(protocol.SubmitParams{Shell: strings.TrimSpace(script)}, message.Text)
		}
	}
	return a.sendMessage(protocol.SubmitParams{Input: protocol.Input{Text: message.Text}}, message.Text)
}

// submit starts or adds to a run. If the daemon does not take it, the composer
// gets back what was typed.
func (a *app) submit(params protocol.SubmitParams, typed string) tea.Cmd {
	return a.session.submit(params, func() protocol.Settings { return a.options.Settings }, func(submitted protocol.Submitted, err error) tea.Cmd {
		if a.warn(submitted.Warnings); err == nil {
			return nil
		}
		a.takeBack(protocol.Input{Text: typed, Attachments: params.Attachments})
		return link.Fail(err)
	})
}

// warn shows those of the daemon's warnings that it has not given before.
func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(a.warned, warning) {
			a.warned = append(a.warned, warning)
			a.transcript.Note(look.Warning, a.look.Translate(warning))
		}
	}
}

// reset leaves the session, whose run goes on, for one that has not begun.
func (a *app) reset() {
	if a.session != nil {
		a.session.close()
	}
	a.transcript.Clear()
	a.session = newSession(a.link, a.transcript, a.changed)
	a.question = question{}
}

// open goes to a stored session, or without an ID to a new one.
func (a *app) open(id string) tea.Cmd {
	if id == "" {
		return a.startNew()
	}
	a.reset()
	return a.session.open(id, protocol.Settings{}, func(err error) tea.Cmd {
		a.welcome()
		return link.Fail(err)
	})
}

// changed calls a user who is looking elsewhere when a run ends or needs them.
func (a *app) changed(before, after protocol.State) tea.Cmd {
	switch {
	case after.Status == protocol.Waiting && before.Status != protocol.Waiting:
		return a.terminal.notify(a.look.T("Suna needs your answer: %s", after.Title))
	case before.Status.Live() && !after.Status.Live():
		return tea.Batch(a.terminal.notify(a.look.T("Suna's run has ended: %s", after.Title)), a.skills.Load(), rest)
	}
	return nil
}

// settings returns what the session works with, or would start with.
func (a *app) settings() protocol.Settings {
	switch {
	case a.session.begun():
		return a.session.state.Settings
	case a.overview != nil:
		return a.overview.Settings
	}
	return protocol.Settings{Dir: cmp.Or(a.options.Settings.Boundary(), a.options.Caller.Dir)}
}

// refresh asks again what a new session would start with.
func (a *app) refresh() tea.Cmd { return a.preview(protocol.Settings{}, link.Ignore, link.Fail) }

// preview is refresh after some changes. Waiting its turn keeps an older answer
// from arriving after a newer one.
func (a *app) preview(changes protocol.Settings, then func(protocol.Overview) tea.Cmd, failed func(error) tea.Cmd) tea.Cmd {
	return a.session.inOrder(func() tea.Cmd { return a.previewNow(changes, then, failed) })
}

func (a *app) previewNow(changes protocol.Settings, then func(protocol.Overview) tea.Cmd, failed func(error) tea.Cmd) tea.Cmd {
	return link.Try(a.link, protocol.Preview, a.options.Settings.With(changes), func(overview protocol.Overview, err error) tea.Cmd {
		if err != nil {
			return failed(err)
		}
		a.overview = &overview
		a.transcript.Redraw()
		return then(overview)
	})
}

// change applies settings to this session and the later ones of this launch. The
// daemon checks them first, and then gets what it made of them.
func (a *app) change(changes protocol.Settings, then func(protocol.Settings) tea.Cmd) tea.Cmd {
	adopt := func(settings protocol.Settings) tea.Cmd {
		if changes.Workspace != nil {
			changes.Workspace = new(settings.Boundary())
		}
		a.options.Settings = a.options.Settings.With(changes)
		a.options.Settings.Dir = ""
		return then(settings)
	}
	s := a.session
	return s.inOrder(func() tea.Cmd {
		if s.begun() {
			return s.configure(changes, adopt)
		}
		return a.previewNow(changes, func(overview protocol.Overview) tea.Cmd { return adopt(overview.Settings) }, link.Fail)
	})
}

// farewell is what stays on the terminal after the TUI has gone.
func (a *app) farewell() string {
	switch s := a.session; {
	case !s.begun() || a.options.Demo:
		return ""
	case s.state.Status.Live():
		return a.look.T("The run goes on. Return to it with: suna resume %s", s.state.ID)
	default:
		return a.look.T("Resume this session with: suna resume %s", s.state.ID)
	}
}
