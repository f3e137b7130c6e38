package tui

import (
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tool"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/transcript"
)

// activity is the clock of the spinner and the countdowns. It ticks only while a
// run works, and makes no frame of its own while other news keeps them coming.
type activity struct {
	now     time.Time
	ticking bool
	ticked  bool // the message being handled is a tick
}

const spinStep = 125 * time.Millisecond

// sync is called after every message.
func (c *activity) sync(working bool) tea.Cmd {
	if now := time.Now(); !c.ticked || now.Sub(c.now) > spinStep/2 {
		c.now = now
	}
	if c.ticked = false; !working || c.ticking {
		return nil
	}
	c.ticking = true
	return link.After(spinStep, func() tea.Cmd {
		c.ticking, c.ticked = false, true
		return nil
	})
}

func (c *activity) line(l look.Look, run transcript.Run, width int) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := l.Accent(string(frames[c.now.UnixMilli()/spinStep.Milliseconds()%int64(len(frames))])) + " "
	doing, detail := l.T("Working"), ""
	if !run.Started.IsZero() {
		detail = max(c.now.Sub(run.Started), 0).Truncate(time.Second).String()
	}
	switch retry := run.Retry; {
	case retry != nil:
		wait := (max(retry.At.Sub(c.now), 0) + time.Second - 1).Truncate(time.Second)
		doing, detail = l.T("Retrying in %s (%d of %d)", wait, retry.Attempt, retry.Of), plain.Short(l.Translate(retry.Reason), max(width-40, 10))
	case run.Thinking:
		doing = l.T("Thinking")
	}
	return spinner + l.Dotted(width-2, doing, l.Muted(detail), l.Muted(l.T("Esc interrupts")))
}

// progress draws the plan, the activity and the queue in at most height lines.
func (a *app) progress(width, height int) []string {
	l, s := a.look, a.session
	var lines []string
	if s.working() {
		run := a.transcript.Run()
		if !s.state.Status.Live() {
			run = transcript.Run{} // the new one has not been heard of yet
		}
		lines = append(lines, a.activity.line(l, run, width))
	}
	queue := queueLines(l, s.queue(), width)
	if s.live() && !a.transcript.Run().OldPlan {
		lines = append(lines, planLines(l, s.state.Plan, width, min(height-len(lines)-len(queue), 6))...)
	}
	lines = append(lines, queue...)
	return lines[:min(len(lines), max(height, 1))]
}

// planLines shows a plan that is not finished, from its last step that is.
func planLines(l look.Look, plan []tool.Step, width, height int) (lines []string) {
	next := slices.IndexFunc(plan, func(step tool.Step) bool { return step.Status != "done" })
	if next < 0 || height < 1 {
		return nil
	}
	from := look.Clamp(next-min(height-1, 1), 0, len(plan)-height)
	for i, step := range plan[from:min(from+height, len(plan))] {
		text := plain.Short(step.Text, max(width-12, 1))
		switch step.Status {
		case "done":
			text = l.Good("✓ ") + l.Muted(text)
		case "active":
			text = l.Accent("◐ ") + look.Bold(text)
		default:
			text = l.Muted("○ ") + text
		}
		if from+i == next && len(plan) > height {
			text += l.Muted(fmt.Sprintf("  %d/%d", next+1, len(plan)))
		}
		lines = append(lines, "  "+text)
	}
	return lines
}

func queueLines(l look.Look, queue []protocol.QueuedInput, width int) (lines []string) {
	const most = 3
	if hidden := len(queue) - most; hidden > 0 {
		lines, queue = []string{l.Muted("  " + l.T("%d more queued", hidden))}, queue[hidden:]
	}
	for i, queued := range queue {
		hint := ""
		if i == len(queue)-1 {
			hint = l.Hint("↑", l.T("take back")) + "  "
		}
		lines = append(lines, look.Spread(l.Muted("↳ "+l.T("Queued:")+" ")+plain.Short(queued.Title(), width), hint, width))
	}
	return lines
}
