package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/look"
)

// View implements tea.Model. What is at the bottom takes the room that it needs,
// and the transcript gets the rest.
func (a *app) View() tea.View {
	width, height, margin := max(a.terminal.width, 8), max(a.terminal.height, 2), ""
	if width >= 40 {
		width, margin = width-2, " "
	}
	bottom := a.bottom(width, height)
	bottom = bottom.Rows(len(bottom.Lines)-height, len(bottom.Lines))
	screen := look.Frame{Lines: a.transcript.View(a.look, width, height-len(bottom.Lines))}
	if !a.session.begun() && a.dialogs.Top() != nil && a.transcript.Overflows() && len(screen.Lines) > 0 {
		// A heading looks better above a dialog than half of the welcome card.
		clear(screen.Lines)
		screen.Lines[len(screen.Lines)-1] = look.Cut("  "+heading(a.look), width)
	}
	screen.Stack(bottom)

	view := tea.NewView(margin + strings.Join(screen.Lines, "\n"+margin))
	view.AltScreen, view.ReportFocus, view.WindowTitle = true, true, "Suna"
	if title := a.session.state.Title; title != "" {
		view.WindowTitle += " · " + plain.Line(title)
	}
	if _, copying := a.dialogs.Top().(copyList); !copying {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if caret := screen.Caret; caret != nil {
		view.Cursor = tea.NewCursor(len(margin)+caret.X, caret.Y)
	}
	return view
}

// bottom draws what is below the transcript: a dialog, a question or the composer.
func (a *app) bottom(width, height int) (frame look.Frame) {
	l := a.look
	var panel look.Frame
	switch top, q := a.dialogs.Top(), &a.question; {
	case top != nil:
		panel = a.dialogs.View(l, width, height)
	case q.panel != nil && (q.focused || q.settling != nil):
		panel = q.view(l, width, max(height-4, min(height, 14)))
	case q.panel != nil && height >= 16:
		draft := a.composer.View(l, width, height/2, "")
		panel = q.view(l, width, height-len(draft.Lines))
		panel.Stack(draft)
	default:
		input := a.composer.View(l, width, height-1, a.placeholder())
		input.Add(a.statusLine(width))
		panel.Add(a.progress(width, (height-len(input.Lines))/2)...)
		panel.Add(a.tray.view(l, width)...)
		panel.Stack(input)
	}
	if !l.Cramped && len(panel.Lines) < height {
		frame.Add(a.divider(width))
	}
	frame.Stack(panel)
	return frame
}

// divider is the blank line below the transcript, which says when there is more.
func (a *app) divider(width int) string {
	if !a.transcript.Held() {
		return ""
	}
	more := a.look.Accent("↓ ") + a.look.Hint("Esc", a.look.T("jump to the end"))
	return look.Cut(look.Spaces((width-look.Width(more))/2)+more, width)
}

func (a *app) placeholder() string {
	switch {
	case a.session.live():
		return a.look.T("Type to queue a message")
	case a.options.Demo:
		return a.look.T("Type anything: the scripted model plays its next step")
	}
	return a.look.T("Ask anything. / for commands, @ for files, ! for the shell")
}

// statusLine shows the facts that fit, the most important first.
func (a *app) statusLine(width int) string {
	l, settings, state := a.look, a.settings(), a.session.state
	margin := "  "
	if l.Cramped {
		margin = ""
	}
	width -= 2 * len(margin)
	facts := []string{l.Muted(plain.Line(settings.Model))}
	if a.offline {
		facts = []string{l.Bad(l.T("offline")), facts[0]}
	}
	switch settings.Guard {
	case "":
	case "auto":
		facts = append(facts, l.Accent(l.T("Guard %s", settings.Guard)))
	default:
		facts = append(facts, l.Muted(l.T("Guard %s", settings.Guard)))
	}
	if settings.Remote() {
		facts = append(facts, l.Accent(plain.Line(settings.Sandbox)))
	}
	for _, choice := range []string{settings.Agent, settings.Mode} {
		if choice != "" && choice != "default" && choice != "simple" {
			facts = append(facts, l.Accent(plain.Line(choice)))
		}
	}
	if len(a.skills.Pinned) > 0 {
		facts = append(facts, l.Accent(l.T("skill %s", plain.Short(strings.Join(a.skills.Pinned, ", "), 30))))
	}
	if state.Goal != nil && state.Goal.Status == protocol.GoalOpen {
		facts = append(facts, l.Accent(l.T("goal open")))
	}
	if c := state.Context; c.Window > 0 {
		paint := l.Muted
		if c.Used > c.Window*3/4 {
			paint = l.Accent
		}
		facts = append(facts, paint(l.T("context %s", percent(c.Used, c.Window))))
	}
	if u := state.Usage; u.Input > 0 {
		facts = append(facts, l.Muted(l.T("cache %s", percent(u.Cached, u.Input))), l.Muted(look.Money(state.Cost)))
	}
	hint := a.composer.Hint(l)
	switch {
	case hint != "":
	case a.question.panel != nil:
		hint = l.Hint("Tab", l.T("answer"))
	case a.composer.Empty():
		hint = l.Hint("?", l.T("help"))
	}
	line := l.Dotted(width, facts...)
	if look.Width(line)+2+look.Width(hint) > width && a.composer.Empty() && a.question.panel == nil {
		hint = ""
	}
	return margin + look.Spread(line, hint, width)
}

func percent(part, whole int) string { return fmt.Sprintf("%d%%", 100*part/whole) }

// copyList marks the list of copy mode, in which the mouse is the terminal's.
type copyList struct{ *dialog.List }
