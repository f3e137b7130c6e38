package tui

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"suna/internal/config"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/composer"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// A command is a slash command. Its entry feeds the popup, /help and dispatch.
type command struct {
	name, args, help string
	run              func(a *app, arg string) tea.Cmd
	choices          []string // whole arguments for the popup to offer
}

// commands lists the built-in commands, the most used first, and then those that
// the daemon offers.
func (a *app) commands() []command {
	l := a.look
	return append([]command{
		{"help", "", l.T("Show keys and commands"), (*app).help, nil},
		{"new", "", l.T("Start a new session"), (*app).startNew, nil},
		{"resume", "[latest|ID]", l.T("Return to a session"), (*app).showSessions, nil},
		{"model", "[REF]", l.T("Switch model"), (*app).switchModel, nil},
		{"guard", "[MODE]", l.T("Choose what needs your approval"), (*app).setGuard, config.GuardModes},
		{"config", "", l.T("Change models, theme, language and more"), (*app).showConfig, nil},
		{"retry", "", l.T("Run the last task again"), (*app).retry, nil},
		{"undo", "", l.T("Take back what the last turn did to files"), (*app).undo, nil},
		{"redo", "", l.T("Bring back what was undone"), (*app).redo, nil},
		{"rewind", "", l.T("Go back to before a message: files, conversation or both"), (*app).rewind, nil},
		{"diff", "[last]", l.T("Show what the session changed in files"), (*app).showDiff, []string{"last"}},
		{"goal", "[OBJECTIVE|set …|show|clear|done]", l.T("Keep working until something is achieved"), (*app).goal, []string{"set", "show", "clear", "done"}},
		{"agent", "[set ID|clear]", l.T("Choose the agent"), (*app).setAgent, []string{"set", "clear"}},
		{"mode", "[set simple|multi|fibre]", l.T("Choose how the agent delegates"), (*app).setMode, []string{"set simple", "set multi", "set fibre"}},
		{"attach", "[FILE|clear]", l.T("Attach a file or an image to the next message"), (*app).attach, []string{"clear"}},
		{"subtasks", "", l.T("Open the transcript of a subtask"), (*app).showSubtasks, nil},
		{"memory", "[add TEXT|on|off]", l.T("See and edit what Suna remembers"), (*app).memory, []string{"add", "on", "off"}},
		{"skills", "", l.T("Vet, add and switch skills"), (*app).showSkills, nil},
		{"skill", "[add|remove NAME|clear]", l.T("Pin a skill to the coming tasks"), (*app).pinSkill, []string{"add", "remove", "clear"}},
		{"compact", "", l.T("Summarise the conversation to make room"), (*app).compact, nil},
		{"context", "", l.T("Show where the tokens go"), (*app).showContext, nil},
		{"usage", "[DAYS]", l.T("Show tokens and cost"), (*app).showUsage, nil},
		{"fork", "", l.T("Copy this session from any message"), (*app).fork, nil},
		{"triggers", "", l.T("See what runs on a schedule or when files change"), (*app).showTriggers, nil},
		{"trust", "", l.T("Review what this folder brings"), (*app).showTrust, nil},
		{"interrupt", "", l.T("Stop the run"), (*app).interrupt, nil},
		{"copy", "", l.T("Copy the last reply"), (*app).copyReply, nil},
		{"transcript", "[export [FILE]]", l.T("Search or export this session"), (*app).showTranscript, []string{"export"}},
		{"sessions", "", l.T("List, open and delete sessions"), (*app).showSessions, nil},
		{"status", "", l.T("Show the state of the session and the daemon"), (*app).showStatus, nil},
		{"display", "[set compact|verbose]", l.T("Choose how much of each step shows"), (*app).setDisplay, []string{"set compact", "set verbose"}},
		{"workspace", "[show|set PATH|clear]", l.T("Confine the session to a folder"), (*app).setWorkspace, []string{"show", "set", "clear"}},
		{"mcp", "[start|stop|reload|login NAME]", l.T("Show, start and stop MCP servers"), (*app).showServers, nil},
		{"providers", "", l.T("Add, edit, test and remove models"), (*app).showProviders, nil},
		{"provider", "[add|verify]", l.T("Show or test the current provider, or add one"), (*app).provider, []string{"add", "verify"}},
		{"doctor", "[probe-provider]", l.T("Check the installation"), (*app).doctor, []string{"probe-provider"}},
		{"welcome", "", l.T("Show the welcome card"), (*app).showWelcome, nil},
		{"exit", "", l.T("Leave Suna"), (*app).exit, nil},
	}, slices.Concat(a.offered, a.serverCommands())...)
}

// cutWord splits a text after its first word, which it returns in lower case.
func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		text, rest = text[:i], strings.TrimSpace(text[i:])
	}
	return strings.ToLower(text), rest
}

// findCommand returns the command that a text starts with, and its argument.
func (a *app) findCommand(text string) (command, string, bool) {
	word, arg := cutWord(text)
	commands := a.commands()
	if i := slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold("/"+c.name, word) }); i >= 0 {
		return commands[i], arg, true
	}
	return command{}, "", false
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
		a.composer.SetMentions(append(paths, a.serverMentions()...))
		return a.loadServers(link.Nothing) // for the next time
	})
}

func (a *app) loadHistory() tea.Cmd {
	return link.Call(a.link, protocol.Prompts, protocol.None{}, func(prompts []string) tea.Cmd {
		a.composer.SetHistory(prompts)
		return nil
	})
}

func (a *app) help(string) tea.Cmd {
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
