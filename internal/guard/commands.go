package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/guard/shell"
	"suna/internal/i18n"
	"suna/internal/tool"
)

// run judges every command of a script.
func (j *judge) run(e tool.Effect) {
	world := shell.World{Files: j.machine, Shell: j.info.Shell, Dir: j.setup.Dir, Home: filepath.ToSlash(j.info.Home)}
	if !j.info.Remote {
		world.Getenv = j.setup.Env.Get
	}
	commands := shell.Analyse(world, e.Target)

	// One shell runs the whole script, so if one command leaves the sandbox all do.
	unsandboxed := j.confined() && (e.Unconfined || slices.ContainsFunc(commands, func(c shell.Command) bool { return j.escape(c) != "" }))
	j.beyond.Unconfined = j.beyond.Unconfined || unsandboxed
	// The commands that cannot work in the sandbox explain best why it is left.
	slices.SortStableFunc(commands, func(a, b shell.Command) int { return cmp.Compare(j.escape(b), j.escape(a)) })

	onlyReads := true
	for _, c := range commands {
		onlyReads = onlyReads && c.Nature == shell.Reads
		j.command(c, unsandboxed)
	}
	// A rule may also describe a pipeline, such as curl piped to a shell.
	j.isBlockedAcross(e.Target, commands)
	j.readOnly = j.readOnly && onlyReads
	if unsandboxed && onlyReads {
		j.weigh(act{reason: i18n.English("runs %s", brief(e.Target)), risk: Medium, names: []string{e.Target}, unsandboxed: true})
	}
}

func (j *judge) isBlockedAcross(script string, commands []shell.Command) {
	if len(commands) > 0 {
		j.isBlocked(script)
	}
}

func (j *judge) command(c shell.Command, unsandboxed bool) {
	if c.Nature == shell.Ruinous {
		j.refuse(rankHard, High, c.Why)
	}
	blocked := len(j.blocked) > 0 && j.isBlocked(slices.Concat([]string{c.Text}, c.Aliases, c.URLs)...)
	if !blocked && c.Nature != shell.Reads && c.Nature != shell.Ruinous {
		a := act{reason: c.Why, risk: Medium, names: []string{c.Text}, unsandboxed: unsandboxed}
		switch c.Nature {
		case shell.Dangerous:
			a.risk = High
		case shell.Opaque:
			// The hard rules and the workspace cannot be checked, so auto mode goes
			// ahead only where the sandbox upholds them.
			a.personal = j.setup.Mode != "auto" || !j.confined() || j.at.workspace != ""
		default:
			a.reason = cmp.Or(j.escape(c), c.Why, i18n.English("runs %s", brief(c.Text)))
		}
		j.weigh(a)
	}
	for _, f := range c.Files {
		j.file(f, true)
	}
}

// confined reports whether commands run in a sandbox.
func (j *judge) confined() bool {
	return j.info.Policy != nil
}

// escape returns why a command cannot work in this machine's sandbox, or "".
func (j *judge) escape(c shell.Command) string {
	switch {
	case !j.confined():
		return ""
	case c.Escape == "" && c.Online && !j.info.Policy.Network:
		return i18n.English("uses the network, which is switched off")
	}
	return c.Escape
}

// brief shortens a command for a reason. The prompt shows all of it.
func brief(command string) string {
	const longest = 60
	line, _, more := strings.Cut(strings.TrimSpace(command), "\n")
	if runes := []rune(line); len(runes) > longest {
		line, more = string(runes[:longest]), true
	}
	if more {
		line += "…"
	}
	return "`" + line + "`"
}
