package main

import (
	"fmt"
	"strings"
)

// A step is one command, and what shows that it did its work.
type step struct {
	topic string
	line  string // after "suna"; $NAME is a variable of the world
	want  string // in its output
	count int    // at least so many times
	keep  string // the variable that gets the first word of its output
}

func does(line, want string) step { return step{line: line, want: want, count: 1} }

func lists(line, want string, count int) step { return step{line: line, want: want, count: count} }

func makes(variable, line, want string) step {
	return step{line: line, want: want, count: 1, keep: variable}
}

// steps leave the world as large as they found it, but for a few short sessions.
func steps(n size) (all []step) {
	topic := func(name string, steps ...step) {
		for _, s := range steps {
			s.topic = name
			all = append(all, s)
		}
	}
	topic("start",
		does("version", "suna "),
		does("help", "Review and undo:"),
		does("completion bash", "__start_suna"),
		does("status", "is running"),
		does("doctor", "✓ sandbox"),
		does("doctor probe-provider", "answered in"),
		does("guard check ls", "allow"),
		does("trust", "brings nothing"))
	topic("work",
		does("run hello", answer),
		does("run --continue hello", answer),
		does("run --guard auto "+writeTask, answer),
		does("diff", "+note"),
		does("undo --dry-run", "Would undo"),
		does("undo", "Undid"),
		does("redo", "Redid"),
		makes("ID", "run --detach "+endlessTask, "background"),
		does("sessions cancel $ID", "Interrupted"))
	topic("history",
		lists("sessions", "\n", 20),
		lists("sessions 100000", "\n", n.sessions),
		lists("search finished", "finished", 20),
		does("search "+rareWord, rareWord),
		does("usage", "Total"),
		lists("inspect $LONG", "\n", n.messages),
		lists("export $LONG", answer, n.messages/2),
		lists("export $LONG --json", answer, n.messages/2),
		makes("FORK", "sessions fork $LONG", "\n"),
		does("delete $FORK", "Deleted"))
	topic("settings",
		lists("config show", "[[models]]", n.each),
		does("config init $NEW --force", "Wrote"),
		lists("provider list", "openai_chat", n.each),
		does("provider verify", "works"),
		does("provider add extra/model base=$URL key=dummy", "Saved"),
		does("provider default lab0/model", "New sessions use"),
		does("provider remove extra/model", "Removed"))
	topic("memory",
		makes("ID", "memory add prefers tabs to spaces", "tabs"),
		lists("memory list", "\n", n.memories),
		does("memory edit $ID prefers spaces", "spaces"),
		does("memory forget $ID", "Forgotten"),
		does("memory off", "is off"),
		does("memory on", "is on"))
	topic("skills",
		lists("skills list", " on ", n.skills),
		lists("skills list --findings", "found nothing", n.skills),
		does("skills check $SKILL", "found nothing"),
		does("skills add $SKILL --yes", "is on"),
		does("skills disable extra", "is off"),
		does("skills enable extra", "is on"),
		does("skills bind extra --agent-id agent0", "has the skill"),
		does("skills unbind extra --agent-id agent0", "no longer"),
		does("skills remove extra", "Removed"))
	topic("agents",
		lists("agents list", " user ", n.each),
		does("agents add $AGENT", "Added"),
		does("agents remove extra", "Removed"))
	topic("triggers",
		lists("trigger list", "next:", n.each),
		makes("ID", "trigger add --cron @yearly hello", "next:"),
		does("trigger run $ID", "\n"),
		does("trigger remove $ID", "Removed"))
	topic("mcp",
		lists("mcp list", "running", n.each),
		lists("mcp list server0", "Echoes", toolsOfServer),
		does("mcp call server0 echo0", "echoed"),
		does("mcp add extra $MCP", "running"),
		does("mcp stop extra", "stopped"),
		does("mcp start extra", "running"),
		does("mcp reload extra", "running"),
		does("mcp disable extra", "disabled"),
		does("mcp enable extra", "extra"),
		does("mcp remove extra", "Removed"))
	return all
}

func (s step) check(output string) error {
	if strings.Count(output, s.want) < s.count {
		return fmt.Errorf("suna %s: want %q %d times in:\n%.2000s", s.line, s.want, s.count, output)
	}
	return nil
}
