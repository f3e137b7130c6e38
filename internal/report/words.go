package report

import (
	"path/filepath"
	"regexp/syntax"
	"strings"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// GuardMode says what a mode of the Guard does.
func GuardMode(l i18n.Lang, mode string) string {
	switch mode {
	case "smart":
		return l.T("a model reviews risky calls, and asks you when unsure")
	case "auto":
		return l.T("works unasked, within the hard rules and the sandbox")
	case "readonly":
		return l.T("only reads")
	}
	return l.T("asks before anything but reading")
}

// AgentMode says how an agent delegates in a mode.
func AgentMode(l i18n.Lang, mode string) string {
	switch mode {
	case "multi":
		return l.T("plans, executes, and has an independent reviewer check")
	case "fibre":
		return l.T("a lead splits the work among parallel sub-agents")
	}
	return l.T("one agent, which may delegate")
}

// Tool returns the short name by which people see a tool.
func Tool(l i18n.Lang, name string) string {
	switch name {
	case "readfile", "read_resource":
		return l.T("Read")
	case "listdir":
		return l.T("List")
	case "search":
		return l.T("Search")
	case "exec":
		return l.T("Run")
	case "writefile":
		return l.T("Write")
	case "editfile":
		return l.T("Edit")
	case "filesystem":
		return l.T("Files")
	case "http":
		return l.T("Fetch")
	case "spawn":
		return l.T("Subtask")
	case "activate_skill":
		return l.T("Skill")
	case "save_skill":
		return l.T("Save skill")
	case "trigger":
		return l.T("Add trigger")
	case "find_tools":
		return l.T("Find tools")
	case "askuser":
		return l.T("Ask")
	}
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		name = strings.Replace(rest, "__", ":", 1)
	}
	return plain.Line(name)
}

// Risk names a grade of the Guard's.
func Risk(l i18n.Lang, risk guard.Risk) string {
	switch risk {
	case guard.Medium:
		return l.T("medium risk")
	case guard.High:
		return l.T("high risk")
	}
	return l.T("low risk")
}

// Relative shortens the paths in a text that are below a directory.
func Relative(text, dir string) string {
	if rest, ok := strings.CutPrefix(text, dir+string(filepath.Separator)); ok && dir != "" {
		return rest
	}
	return text
}

// Coverage names the rules that allowing a call for longer would make.
func Coverage(l i18n.Lang, call *protocol.ToolCall) string {
	if call == nil || len(call.Grants) == 0 {
		return ""
	}
	var patterns []string
	for _, rule := range call.Grants {
		if !literal(rule.Pattern) {
			patterns = append(patterns, plain.Short(plain.Visible(rule.Pattern), 120))
		}
	}
	if len(patterns) == 0 {
		return l.T("only what is shown here")
	}
	return l.T("whatever matches %s", strings.Join(patterns, "  "))
}

// literal reports whether a pattern matches one text and no other.
func literal(pattern string) bool {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || parsed.Op != syntax.OpConcat || len(parsed.Sub) != 3 {
		return false
	}
	return parsed.Sub[0].Op == syntax.OpBeginText && parsed.Sub[1].Op == syntax.OpLiteral && parsed.Sub[2].Op == syntax.OpEndText
}

// Choice names an answer to an approval. One that is not about a call is about
// a proposal, or about files to trust.
func Choice(l i18n.Lang, q protocol.Question, choice protocol.Choice) string {
	switch {
	case choice == protocol.Once && q.Call == nil:
		return l.T("Accept")
	case choice == protocol.Always && q.Call == nil:
		return l.T("Trust, until it changes")
	case choice == protocol.Once:
		return l.T("Allow once")
	case choice == protocol.ForSession:
		return l.T("Allow for this session")
	case choice == protocol.Always:
		return l.T("Always allow")
	}
	return l.T("Refuse")
}

// ExtensionKind names a kind of thing that a folder can bring.
func ExtensionKind(l i18n.Lang, kind string) string {
	switch kind {
	case "agent":
		return l.T("Agent")
	case "hook":
		return l.T("Hook")
	case "mcp":
		return l.T("MCP server")
	}
	return l.T("Skill")
}

// Goal says how a goal stands.
func Goal(l i18n.Lang, goal protocol.Goal) string {
	outcome := strings.TrimSuffix(goal.Objective+"\n"+goal.Evidence, "\n")
	switch goal.Status {
	case protocol.GoalMet:
		return l.T("Goal met: %s", outcome)
	case protocol.GoalBlocked:
		return l.T("Goal blocked: %s", outcome)
	case protocol.GoalCleared:
		return l.T("Goal cleared.")
	}
	return l.T("Goal: %s", goal.Objective)
}
