package panel

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
	"suna/internal/tui/markdown"
	"suna/internal/undo"
)

// Undo shows what turns changed, and takes it back.
type Undo struct{ Host }

// Undo is /undo.
func (p Undo) Undo() tea.Cmd {
	return p.offerRestore(undo.Request{}, p.Look.T("Undo"), p.Look.T("Nothing to undo."))
}

// Redo is /redo.
func (p Undo) Redo() tea.Cmd {
	return p.offerRestore(undo.Request{Redo: true}, p.Look.T("Redo"), p.Look.T("Nothing to redo."))
}

// offerRestore previews an undo or a redo, and does it once that is confirmed.
func (p Undo) offerRestore(request undo.Request, verb, nothing string) tea.Cmd {
	if p.State().ID == "" {
		return p.Say(look.Info, nothing)
	}
	params := protocol.RestoreParams{Session: p.State().ID, Request: request}
	return link.Call(p.Link, protocol.Restore, dryRun(params), func(preview protocol.Restored) tea.Cmd {
		if len(preview.Turns) == 0 {
			return p.Say(look.Info, nothing)
		}
		params.Expect = preview.Turns
		title := verb + " · " + plain.Short(preview.Prompt, 50)
		if len(preview.Files) == 0 {
			verb = p.Look.T("Skip this turn")
		}
		return p.Dialogs.Open(dialog.Confirm(*p.Look, title, restorePreview(preview), verb, func() tea.Cmd { return p.restore(params, preview) }))
	})
}

func dryRun(params protocol.RestoreParams) protocol.RestoreParams {
	params.DryRun = true
	return params
}

// restore speaks up only about what the preview did not foretell: what was done
// comes as an entry of the log.
func (p Undo) restore(params protocol.RestoreParams, preview protocol.Restored) tea.Cmd {
	p.Dialogs.CloseAll()
	return link.Call(p.Link, protocol.Restore, params, func(done protocol.Restored) tea.Cmd {
		if params.Conversation && p.State().ID == done.Session {
			p.Draft(done.Prompt)
		}
		if len(done.Left) == 0 || !done.Failed() && slices.Equal(done.Left, preview.Left) {
			return nil
		}
		return p.Dialogs.Open(&dialog.Pager{Title: p.Look.T("Not everything was put back"), Content: func(l look.Look, width int) look.Lines {
			return look.Fixed(leftAlone(l, done.Left, width))
		}})
	})
}

func leftAlone(l look.Look, left []undo.Left, width int) (lines []string) {
	if len(left) > 0 {
		lines = []string{look.Cut(l.T("Left alone:"), width)}
	}
	for _, item := range left {
		tone := look.Warning
		if item.Failed {
			tone = look.Failure
		}
		lines = append(lines, l.Note(tone, protocol.ShowPath(item.Path)+" · "+l.Translate(item.Reason), width)...)
	}
	return lines
}

// restorePreview puts the warnings before a list that is long enough to hide them.
func restorePreview(r protocol.Restored) dialog.Content {
	return func(l look.Look, width int) look.Lines {
		var files, caveats []string
		left := leftAlone(l, r.Left, width)
		column := look.Width(protocol.ActionName(l.Lang, undo.Recreate)) + 2
		for _, file := range r.Files {
			word := look.Fit(protocol.ActionName(l.Lang, file.Action), column)
			switch file.Action {
			case undo.Delete:
				word = l.Bad(word)
			case undo.Recreate:
				word = l.Good(word)
			default:
				word = l.Muted(word)
			}
			files = append(files, look.Hang(word, look.Wrap(protocol.ShowPath(file.Path), width-column))...)
		}
		if len(files) == 0 {
			files = look.Wrap(l.T("No file would change."), width)
		}
		for _, caveat := range r.Caveats(l.Lang) {
			caveats = append(caveats, look.Each(look.Wrap(caveat, width), l.Muted)...)
		}
		if len(r.Files) > 8 {
			return look.Fixed(paragraphs(left, caveats, files))
		}
		return look.Fixed(paragraphs(files, left, caveats))
	}
}

func paragraphs(parts ...[]string) (lines []string) {
	for _, part := range parts {
		if len(lines) > 0 && len(part) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, part...)
	}
	return lines
}

// Rewind is /rewind.
func (p Undo) Rewind() tea.Cmd {
	l, id := *p.Look, p.session()
	return p.Dialogs.Open(&dialog.List{
		Title: l.T("Rewind"), Intro: l.T("Go back to just before a message."), Empty: l.T("This session has no messages yet."), Stay: true,
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(p.Link, protocol.Turns, id, func(turns []protocol.Turn) tea.Cmd {
				var rows []dialog.Row
				for _, turn := range slices.Backward(turns) {
					show := func() tea.Cmd { return p.openDiff(protocol.DiffParams{Session: id.Session, Turn: turn.Seq}) }
					rows = append(rows, dialog.Row{
						Label: turn.Text, Note: l.Ago(turn.Time),
						Pick:    func() tea.Cmd { return p.offerRewind(id.Session, turn) },
						Actions: []dialog.Action{{Key: "ctrl+o", Label: l.T("show changes"), Run: show}},
					})
				}
				return list.Set(rows)
			})
		},
	})
}

func (p Undo) offerRewind(session string, turn protocol.Turn) tea.Cmd {
	files := protocol.RestoreParams{Session: session, Request: undo.Request{From: turn.Seq}}
	return link.Try(p.Link, protocol.Restore, dryRun(files), func(preview protocol.Restored, err error) tea.Cmd {
		l, conversation := *p.Look, files
		conversation.Conversation, conversation.KeepFiles = true, true
		files.Expect = preview.Turns
		both := files
		both.Conversation = true
		option := func(label string, params protocol.RestoreParams) dialog.Option {
			return dialog.Option{Label: label, Run: func() tea.Cmd { return p.restore(params, preview) }}
		}
		choice := &dialog.Choice{Title: l.T("Rewind") + " · " + plain.Short(turn.Text, 50), Content: restorePreview(preview)}
		switch {
		case err != nil:
			// The conversation can go back even where the files cannot.
			choice.Content = dialog.Text(l.Translate(err.Error()))
			choice.Options = []dialog.Option{option(l.T("Conversation only"), conversation)}
		case len(preview.Files) == 0:
			choice.Options = []dialog.Option{option(l.T("Rewind the conversation"), both)}
		default:
			choice.Options = []dialog.Option{
				option(l.T("Files and conversation"), both), option(l.T("Files only"), files), option(l.T("Conversation only"), conversation),
			}
		}
		choice.Options = append(choice.Options, dialog.Option{Label: l.T("Cancel")})
		return p.Dialogs.Open(choice)
	})
}

// Diff is /diff.
func (p Undo) Diff(arg string) tea.Cmd {
	if arg != "" && !strings.EqualFold(arg, "last") {
		return p.Usage("diff")
	}
	return p.openDiff(protocol.DiffParams{Session: p.State().ID, Latest: arg != ""})
}

func (p Undo) openDiff(params protocol.DiffParams) tea.Cmd {
	return link.Call(p.Link, protocol.Diff, params, func(diffs []undo.FileDiff) tea.Cmd {
		if len(diffs) == 0 {
			return p.Say(look.Info, p.Look.T("No changes to show."))
		}
		title := p.Look.T("Changes of the turn")
		if params.Turn == 0 && !params.Latest {
			title = p.Look.T("Changes of the session")
		}
		return p.Dialogs.Open(&dialog.Pager{Title: title, Content: func(l look.Look, width int) look.Lines {
			var parts [][]string
			for _, d := range diffs {
				parts = append(parts, append(diffHeading(l, d, width), markdown.Diff(l.Markdown(), width, d.Diff)...))
			}
			return look.Fixed(paragraphs(parts...))
		}})
	})
}

func diffHeading(l look.Look, d undo.FileDiff, width int) []string {
	var facts []string
	if d.Added+d.Removed > 0 {
		facts = append(facts, l.Good(fmt.Sprint("+", d.Added))+" "+l.Bad(fmt.Sprint("-", d.Removed)))
	}
	if d.Note != "" {
		facts = append(facts, l.Muted(plain.Line(l.Translate(d.Note))))
	}
	lines := look.Each(look.Wrap(protocol.ShowPath(d.Path), width), look.Bold)
	last := len(lines) - 1
	if joined := lines[last] + "  " + strings.Join(facts, "  "); look.Width(joined) <= width {
		return append(lines[:last], joined)
	}
	return append(lines, look.Cut(strings.Join(facts, "  "), width))
}
