package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/guard"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/markdown"
)

// question shows the session's oldest open question, and keeps keys that were
// meant for the composer from answering it. It takes the focus by itself only
// when there has been no draft for a moment, and no letter decides anything.
type question struct {
	id       int64
	panel    *dialog.Choice // nil when there is no question
	approval bool
	focused  bool
	settling *time.Time // when the wait for that moment began; nil when there is none
	declined bool       // the user has moved the focus away
}

// settleTime outlasts the gap between two keys of someone typing.
const settleTime = 400 * time.Millisecond

// sync brings the panel up to date with the session, and with whether a draft or
// a dialog has the user's attention.
func (q *question) sync(l look.Look, s *session, noDraft, covered bool) tea.Cmd {
	if len(s.state.Questions) == 0 {
		*q = question{}
		return nil
	}
	if asked := s.state.Questions[0]; asked.ID != q.id {
		*q = question{id: asked.ID, approval: len(asked.Choices) > 0, panel: questionPanel(l, asked, s.state.Settings.Dir, s.answer)}
	}
	if covered {
		q.focused, noDraft = false, false
	}
	if !noDraft {
		q.settling, q.declined = nil, false
	}
	if !noDraft || q.focused || q.declined || q.settling != nil {
		return nil
	}
	wait := new(time.Now())
	q.settling = wait
	return link.After(settleTime, func() tea.Cmd {
		if q.settling == wait {
			q.focused, q.settling = true, nil
		}
		return nil
	})
}

// update reports whether the panel took the input.
func (q *question) update(msg tea.Msg, tabIsFree bool) (cmd tea.Cmd, taken bool) {
	if q.panel == nil {
		return nil, false
	}
	key := dialog.KeyOf(msg)
	switch {
	case key == "tab" && (q.focused || tabIsFree):
		q.focused, q.declined, q.settling = !q.focused, q.focused, nil
		return nil, true
	case slices.Contains([]string{"pgup", "pgdown", "wheelup", "wheeldown"}, key):
		if !q.panel.Overflows() {
			return nil, false
		}
	case q.settling != nil && (key == "up" || key == "down"):
		q.focused, q.settling = true, nil
	case !q.focused:
		q.settling = nil
		return nil, false
	case q.approval && !q.panel.Typing() && !q.panel.Numbers(key) && !slices.Contains([]string{"up", "down", "enter", "esc"}, key):
		q.focused = false
		return nil, false
	}
	cmd, _ = q.panel.Update(msg)
	return cmd, true
}

func (q *question) view(l look.Look, width, height int) look.Frame {
	if q.focused {
		return dialog.Draw(l, q.panel, nil, width, height, l.Accent)
	}
	frame := dialog.Draw(l, q.panel, nil, width, height, l.Border)
	if frame.Caret = nil; !l.Cramped {
		frame.Lines[len(frame.Lines)-1] = "  " + look.Cut(l.Hint("Tab", l.T("answer")), width-2)
	}
	return frame
}

func questionPanel(l look.Look, q protocol.Question, dir string, respond func(protocol.Answer) tea.Cmd) *dialog.Choice {
	answer := func(choice protocol.Choice, text string) tea.Cmd {
		return respond(protocol.Answer{Question: q.ID, Choice: choice, Text: text})
	}
	panel := &dialog.Choice{Refuse: func() tea.Cmd { return answer(protocol.Refuse, "") }}
	if len(q.Choices) == 0 {
		panel.Title, panel.Content = l.T("Question"), dialog.Markdown(l.Translate(q.Text))
		for _, text := range q.Options {
			panel.Options = append(panel.Options, dialog.Option{Label: l.Translate(text), Run: func() tea.Cmd { return answer("", text) }})
		}
		panel.Options = append(panel.Options, dialog.Option{
			Prompt: l.T("Type your answer"), Required: true, Reply: func(text string) tea.Cmd { return answer("", text) },
		})
		return panel
	}

	panel.Title = l.T("Approval needed")
	if q.Call != nil {
		panel.Title += " · " + report.Tool(l.Lang, q.Call.Name)
	}
	panel.Content = func(l look.Look, width int) look.Lines { return look.Fixed(approvalLines(l, q, dir, width)) }
	for _, choice := range q.Choices {
		option := dialog.Option{Label: report.Choice(l.Lang, q, choice), Run: func() tea.Cmd { return answer(choice, "") }}
		switch choice {
		case protocol.Refuse:
			continue
		case protocol.ForSession, protocol.Always:
			option.Help = report.Coverage(l.Lang, q.Call)
		}
		panel.Options = append(panel.Options, option)
	}
	panel.Options = append(panel.Options, dialog.Option{
		Label: l.T("Refuse"), Prompt: l.T("with a message, if you like"),
		Reply: func(text string) tea.Cmd { return answer(protocol.Refuse, text) },
	})
	return panel
}

// approvalLines shows all that is to be approved, with nothing hidden.
func approvalLines(l look.Look, q protocol.Question, dir string, width int) (lines []string) {
	visible := func(text string) []string { return look.Wrap(plain.Visible(text), width) }
	call := q.Call
	if call == nil {
		lines = look.Each(visible(l.Translate(q.Text)), look.Bold)
		if q.Detail != "" {
			lines = slices.Concat(lines, []string{""}, visible(l.TranslateLines(q.Detail)))
		}
		return lines
	}
	lines = look.Each(visible(report.Relative(call.Subject, dir)), look.Bold)
	risk := report.Risk(l.Lang, call.Risk)
	switch call.Risk {
	case guard.Medium:
		risk = l.Accent(risk)
	case guard.High:
		risk = l.Bad(look.Bold(risk))
	default:
		risk = l.Muted(risk)
	}
	if reason := plain.Visible(l.Translate(q.Text)); width > 40 {
		risk += l.Border(" · ")
		lines = append(lines, look.Hang(risk, look.Each(look.Wrap(reason, width-look.Width(risk)), l.Muted))...)
	} else {
		lines = append(append(lines, risk), look.Each(look.Wrap(reason, width), l.Muted)...)
	}
	if call.Diff != "" {
		// Every line of a CRLF file would otherwise end in a visible \r.
		diff := plain.Visible(strings.ReplaceAll(call.Diff, "\r\n", "\n"))
		lines = slices.Concat(lines, []string{""}, markdown.Diff(l.Markdown(), width, diff))
	}
	return lines
}
