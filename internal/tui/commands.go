package tui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/config"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/composer"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/panel"
)

// A command is a slash command. Its entry feeds the popup, /help and dispatch.
type command struct {
	name, args, help string
	run              func(arg string) tea.Cmd
	choices          []string // whole arguments for the popup to offer
}

// commands lists the built-in commands, the most used first, and then those that
// the daemon offers.
func (a *app) commands() []command {
	l, undo, history, reports := a.look, panel.Undo{Host: a.host}, panel.History{Host: a.host}, panel.Reports{Host: a.host}
	return a.withOffered([]command{
		{"help", "", l.T("Show keys and commands"), bare(a.help), nil},
		{"new", "", l.T("Start a new session"), bare(a.startNew), nil},
		{"resume", "[latest|ID]", l.T("Return to a session"), history.Sessions, nil},
		{"model", "[REF]", l.T("Switch model"), a.models().Switch, nil},
		{"guard", "[MODE]", l.T("Choose what needs your approval"), a.setGuard, config.GuardModes},
		{"config", "", l.T("Change models, theme, language and more"), bare(a.showConfig), nil},
		{"retry", "", l.T("Run the last task again"), a.begun(bare(a.retry)), nil},
		{"undo", "", l.T("Take back what the last turn did to files"), bare(undo.Undo), nil},
		{"redo", "", l.T("Bring back what was undone"), bare(undo.Redo), nil},
		{"rewind", "", l.T("Go back to before a message: files, conversation or both"), a.begun(bare(undo.Rewind)), nil},
		{"diff", "[last]", l.T("Show what the session changed in files"), a.begun(undo.Diff), []string{"last"}},
		{"goal", "[OBJECTIVE|set …|show|clear|done]", l.T("Keep working until something is achieved"), a.goal, []string{"set", "show", "clear", "done"}},
		{"agent", "[set ID|clear]", l.T("Choose the agent"), a.setAgent, []string{"set", "clear"}},
		{"mode", "[set simple|multi|fibre]", l.T("Choose how the agent delegates"), a.setMode, []string{"set simple", "set multi", "set fibre"}},
		{"attach", "[FILE|clear]", l.T("Attach a file or an image to the next message"), a.attach, []string{"clear"}},
		{"subtasks", "", l.T("Open the transcript of a subtask"), bare(a.showSubtasks), nil},
		{"memory", "[add TEXT|on|off]", l.T("See and edit what Suna remembers"), panel.Memory{Host: a.host}.Command, []string{"add", "on", "off"}},
		{"skills", "", l.T("Vet, add and switch skills"), bare(a.skills.Show), nil},
		{"skill", "[add|remove NAME|clear]", l.T("Pin a skill to the coming tasks"), a.skills.Pin, []string{"add", "remove", "clear"}},
		{"compact", "", l.T("Summarise the conversation to make room"), a.begun(bare(a.compact)), nil},
		{"context", "", l.T("Show where the tokens go"), a.begun(bare(reports.Context)), nil},
		{"usage", "[DAYS]", l.T("Show tokens and cost"), reports.Spending, nil},
		{"fork", "", l.T("Copy this session from any message"), a.begun(bare(history.Fork)), nil},
		{"triggers", "", l.T("See what runs on a schedule or when files change"), bare(panel.Triggers{Host: a.host}.Show), nil},
		{"trust", "", l.T("Review what this folder brings"), bare(panel.Trust{Host: a.host}.Show), nil},
		{"interrupt", "", l.T("Stop the run"), bare(a.interrupt), nil},
		{"copy", "", l.T("Copy the last reply"), bare(a.copyReply), nil},
		{"transcript", "[export [FILE]]", l.T("Search or export this session"), a.begun(history.Transcript), []string{"export"}},
		{"sessions", "", l.T("List, open and delete sessions"), history.Sessions, nil},
		{"status", "", l.T("Show the state of the session and the daemon"), bare(a.showStatus), nil},
		{"display", "[set compact|verbose]", l.T("Choose how much of each step shows"), a.setDisplay, []string{"set compact", "set verbose"}},
		{"workspace", "[show|set PATH|clear]", l.T("Confine the session to a folder"), a.setWorkspace, []string{"show", "set", "clear"}},
		{"mcp", "[start|stop|reload|login NAME]", l.T("Show, start and stop MCP servers"), a.servers.Command, nil},
		{"providers", "", l.T("Add, edit, test and remove models"), bare(a.models().Manage), nil},
		{"provider", "[add|verify]", l.T("Show or test the current provider, or add one"), a.models().Provider, []string{"add", "verify"}},
		{"doctor", "[probe-provider]", l.T("Check the installation"), reports.Doctor, []string{"probe-provider"}},
		{"welcome", "", l.T("Show the welcome card"), bare(a.showWelcome), nil},
		{"exit", "", l.T("Leave Suna"), bare(a.exit), nil},
	})
}

// bare is a command that takes no argument.
func bare(run func() tea.Cmd) func(string) tea.Cmd { return func(string) tea.Cmd { return run() } }

// begun is a command that needs a session with a message in it.
func (a *app) begun(run func(string) tea.Cmd) func(string) tea.Cmd {
	return func(arg string) tea.Cmd {
		if !a.session.begun() {
			return a.say(look.Info, a.look.T("This session has no messages yet."))
		}
		return run(arg)
	}
}

// withOffered adds the skills and the MCP servers' prompts, for the popup and
// /help. They are sent as messages, which the daemon expands.
func (a *app) withOffered(own []command) []command {
	all := own
	offer := func(name, args, help string) {
		all = append(all, command{name: strings.ToLower(plain.Line(name)), args: cmp.Or(plain.Line(args), "[…]"), help: plain.Short(help, 80), run: func(arg string) tea.Cmd {
			text := strings.TrimSpace("/" + name + " " + arg)
			return a.sendMessage(protocol.SubmitParams{Input: protocol.Input{Text: text}}, text)
		}})
	}
	for _, s := range a.skills.Enabled {
		if !slices.ContainsFunc(own, func(c command) bool { return c.name == s.Name }) {
			offer(s.Name, s.Arguments, a.look.Exact(s.Description))
		}
	}
	for _, s := range a.servers.Known {
		for _, p := range s.Prompts {
			offer(s.Name+":"+p.Name, p.Usage(), p.Description)
		}
	}
	return all
}

// findCommand returns the command that a text starts with, and its argument.
func (a *app) findCommand(text string) (command, string, bool) {
	word, arg := panel.CutWord(text)
	commands := a.commands()
	if i := slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold("/"+c.name, word) }); i >= 0 {
		return commands[i], arg, true
	}
	return command{}, "", false
}

// run gives back what follows a command that takes nothing, since "/help me with
// this" was more likely a message.
func (a *app) run(c command, arg, typed string) tea.Cmd {
	if arg != "" && c.args == "" {
		a.composer.Restore(typed)
		return a.usage(c.name)
	}
	return c.run(arg)
}

// usage says how a command is used, for an argument that it does not take.
func (a *app) usage(name string) tea.Cmd {
	c, _, _ := a.findCommand("/" + name)
	return link.Fail(errors.New(a.look.T("Usage: /%s %s", c.name, c.args)))
}

func (a *app) completions() (all []composer.Command) {
	for _, c := range a.commands() {
		all = append(all, composer.Command{Name: c.name, Args: c.args, Help: c.help, Choices: c.choices})
	}
	return all
}

func (a *app) loadMentions() tea.Cmd {
	return link.Call(a.link, protocol.Files, protocol.FilesParams{Dir: a.settings().Dir}, func(paths []string) tea.Cmd {
		a.composer.SetMentions(append(paths, a.servers.Mentions()...))
		return a.servers.Load(link.Nothing) // for the next time
	})
}

func (a *app) loadHistory() tea.Cmd {
	return link.Call(a.link, protocol.Prompts, protocol.None{}, func(prompts []string) tea.Cmd {
		a.composer.SetHistory(prompts)
		return nil
	})
}

func (a *app) help() tea.Cmd {
	var commands [][2]string
	for _, c := range a.commands() {
		commands = append(commands, [2]string{plain.Line("/" + c.name + " " + c.args), c.help})
	}
	return a.dialogs.Open(&dialog.Pager{Title: a.look.T("Help"), Content: func(l look.Look, width int) look.Lines {
		table := func(title string, rows [][2]string) []string {
			lines, column := []string{look.Bold(title)}, 0
			for _, row := range rows {
				column = min(max(column, look.Width(row[0])+1), width/2)
			}
			for _, row := range rows {
				lines = append(lines, look.Hang(l.Accent(look.Fit(row[0], column))+" ", look.Wrap(row[1], width-column-1))...)
			}
			return lines
		}
		return look.Fixed(slices.Concat(table(l.T("Keys"), keyHelp(l)), []string{""}, table(l.T("Commands"), commands)))
	}})
}
