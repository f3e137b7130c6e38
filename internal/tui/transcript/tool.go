package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"suna/internal/guard"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/look"
	"suna/internal/tui/markdown"
)

// A toolCall is a row with what the call printed or changed below it. It is hidden
// until it has a call or a result, and may never get the former.
type toolCall struct {
	call    *protocol.ToolCall
	result  *protocol.ToolResult
	answer  *protocol.Answer // to its approval
	subtask *protocol.Subtask
	output  string // the end of what it has printed while running
	step    int    // counted within its run
	run     int64  // the start of that run, or 0 while it is not loaded
}

// How much of a call shows until details are asked for.
const (
	outputLines = 4
	shellLines  = 20 // of a command that the user ran
	diffLines   = 14
	liveBytes   = 8 << 10
)

func (c *toolCall) progress(text string) {
	if c.output += text; len(c.output) > liveBytes {
		c.output = c.output[len(c.output)-liveBytes:]
		if _, rest, found := strings.Cut(c.output, "\n"); found {
			c.output = rest
		}
	}
}

func (c *toolCall) finish(result *protocol.ToolResult) { c.result, c.output = result, "" }

func (c *toolCall) name() string {
	switch {
	case c.call != nil:
		return c.call.Name
	case c.result != nil:
		return c.result.Name
	}
	return ""
}

// internal reports whether a tool only serves the agent's own bookkeeping.
func internal(name string) bool { return name == "plan" || name == "goal" || name == "find_tools" }

func (c *toolCall) draw(v view) look.Lines {
	if c.call == nil && c.result == nil || internal(c.name()) && !v.Verbose && !v.details {
		return look.Fixed(nil)
	}
	return look.Fixed(append([]string{c.headline(v)}, look.Indent(v.Border("  │ "), c.body(v, max(v.width-4, 2)))...))
}

func (c *toolCall) headline(v view) string {
	sign, label, subject, outcome := v.Accent("●"), report.Tool(v.Lang, c.name()), "", ""
	if v.Verbose {
		label = fmt.Sprintf("%d. %s", c.step, plain.Line(c.name()))
	}
	if c.call != nil {
		subject = plain.Short(report.Relative(c.call.Subject, v.dir), v.width)
	}
	if r := c.result; r != nil {
		sign, outcome = v.Good("✓"), plain.Short(v.Translate(r.Summary), max(v.width/3, 1))
		switch {
		case r.Refused:
			sign, outcome = v.Bad("⊘"), v.T("refused")
		case r.Failed:
			sign = v.Bad("✗")
		case outcome == "" && c.name() == "exec" && c.call != nil && !c.call.ByUser && !v.Verbose && !v.details:
			// A command's last line is usually its verdict.
			text := strings.TrimSpace(r.Text)
			outcome = plain.Short(text[strings.LastIndexAny(text, "\r\n")+1:], max(v.width/2, 1))
		}
		if v.Verbose {
			outcome = strings.TrimPrefix(outcome+" · "+look.Took(time.Duration(r.Millis)*time.Millisecond), " · ")
		}
	}
	if task := c.subtask; task != nil {
		label, outcome = strings.TrimSpace(label+" "+plain.Short(task.Name, 20)), cmp.Or(outcome, plain.Line(task.Model))
	}
	if outcome != "" {
		outcome = v.Muted(" · " + outcome)
	}
	line := strings.TrimSuffix(sign+" "+look.Bold(label)+" "+subject, " ")
	return look.Cut(look.Cut(line, max(v.width-look.Width(outcome), v.width*2/3))+outcome, v.width)
}

func (c *toolCall) body(v view, width int) (lines []string) {
	text := func(s string) []string {
		if s = strings.TrimRight(s, " \r\n"); s == "" {
			return nil
		}
		return look.Each(look.Wrap(lastWrites(s), width), v.Muted)
	}
	call := cmp.Or(c.call, &protocol.ToolCall{})
	if v.details && (strings.Contains(call.Subject, "\n") || look.Width(call.Subject) > width/2) {
		lines = look.Wrap(call.Subject, width)
	}
	if v.details && call.Reason != "" {
		lines = append(lines, text(v.T("Guard: %s", v.Translate(call.Reason)))...)
	}
	switch r := c.result; {
	case r == nil:
		output := text(c.output)
		if !v.details {
			output = output[max(len(output)-outputLines, 0):]
		}
		return append(lines, output...)
	case r.Refused && call.Decision == guard.Deny && !v.details:
		return v.head(text(v.Translate(call.Reason)), outputLines)
	case r.Refused && c.answer != nil && !v.details:
		return v.head(text(c.answer.Text), outputLines)
	case r.Diff != "" && !r.Failed:
		return append(lines, v.head(markdown.Diff(v.Markdown(), width, r.Diff), diffLines)...)
	case call.ByUser:
		return append(lines, v.tail(text(r.Text), shellLines)...)
	case r.Failed || v.details || v.Verbose:
		return append(lines, v.tail(text(r.Text), outputLines)...)
	}
	return lines
}

// lastWrites keeps what a terminal would of lines that were written over, such as
// a progress bar's.
func lastWrites(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.Join(look.Each(strings.Split(text, "\n"), func(line string) string {
		line = strings.TrimRight(line, "\r")
		return line[strings.LastIndexByte(line, '\r')+1:]
	}), "\n")
}
