package guard

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/guard/shell"
	"suna/internal/i18n"
	"suna/internal/sandbox"
	"suna/internal/tool"
)

// run judges every command of a script.
func (j *judge) run(e tool.Effect) {
	world := shell.World{Disk: j.machine, Shell: j.info.Shell, Dir: j.setup.Dir, Home: filepath.ToSlash(j.info.Home)}
	if !j.info.Remote {
		world.Getenv = j.setup.Env.Get
	} else {
		sandbox.Anticipate(j.machine, likelyPaths(j.setup.Dir, e.Target)...)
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
	j.isBlocked(e.Target) // a rule may describe a pipeline, such as curl piped to a shell
	j.readOnly = j.readOnly && onlyReads
	if unsandboxed && onlyReads {
		j.weighReads(commands)
	}
}

// likelyPaths guesses which paths the analysis of a script will ask about. A wrong
// guess only costs time.
func likelyPaths(dir, script string) (paths []string) {
	for word := range strings.FieldsSeq(script) {
		if word = strings.Trim(word, `"';<>()`); strings.ContainsAny(word, "./") && len(paths) < 50 {
			paths = append(paths, path.Join(dir, word), path.Join("/", word))
		}
	}
	return paths
}

// weighReads asks about a script that only reads, but does so outside the sandbox.
func (j *judge) weighReads(commands []shell.Command) {
	// With no command there is nothing for a rule to match.
	if commands = slices.DeleteFunc(commands, func(c shell.Command) bool { return c.Text == "" }); len(commands) == 0 {
		j.weigh(act{reason: i18n.English("only reads"), risk: Medium, unsandboxed: true})
	}
	for _, c := range commands {
		j.weigh(act{reason: i18n.English("runs %s", brief(c.Text)), risk: Medium, names: []string{c.Text}, vague: c.Vague, unsandboxed: true})
	}
}

func (j *judge) command(c shell.Command, unsandboxed bool) {
	a := act{reason: c.Why, risk: Medium, names: []string{c.Text}, vague: c.Vague, unsandboxed: unsandboxed}
	if unsandboxed && c.Dir != j.setup.Dir && c.Dir != j.at.dir {
		// Approving a command here must not let it out of the sandbox in a folder, such
		// as a repository with hooks, that the agent has set up.
		a.names, a.vague = []string{"cd " + j.at.show(c.Dir) + " && " + c.Text}, a.vague || c.Dir == ""
	}
	for _, f := range c.Files {
		if j.file(f, true) == High && a.risk != High {
			a.risk, a.reason = High, cmp.Or(c.Why, j.describe(f.Use, f.Path))
		}
	}
	switch {
	case c.Nature == shell.Ruinous:
		j.refuse(rankHard, High, c.Why)
		return
	case len(j.blocked) > 0 && c.Text != "" && j.isBlocked(slices.Concat([]string{c.Text}, c.Aliases, c.URLs)...), c.Nature == shell.Reads:
		return
	case c.Nature == shell.Dangerous:
		a.risk = High
	}
	a.reason = cmp.Or(a.reason, j.escape(c), c.Unclear, i18n.English("runs %s", brief(c.Text)))
	// The hard rules and the workspace cannot be checked for an unclear command, so
	// auto mode goes ahead only where the sandbox upholds them.
	a.personal = c.Unclear != "" && (j.setup.Mode != "auto" || !j.confined() || j.at.workspace != "")
	j.weigh(a)
}

// confined reports whether commands run in a sandbox.
func (j *judge) confined() bool {
	return j.info.Policy != nil && !j.info.Unconfined
}

// escape returns why a command cannot work in this machine's sandbox, or "".
func (j *judge) escape(c shell.Command) string {
	switch {
	case !j.confined():
		return ""
	case c.Escape != "":
		return c.Escape
	case c.GitConfig != "" && !j.info.Policy.CanWrite(resolve(j.machine, c.GitConfig)):
		return i18n.English("changes git's settings or hooks")
	case c.Online && !j.info.Policy.Network:
		return i18n.English("uses the network, which is switched off")
	}
	return ""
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
