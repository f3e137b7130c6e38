package panel

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// Trust lists what the folder brings, to be trusted or not.
type Trust struct{ Host }

// Show is /trust.
func (p Trust) Show() tea.Cmd {
	l := *p.Look
	return p.Dialogs.Open(&dialog.List{
		Title: l.T("Trust"), Empty: l.T("This folder brings nothing of its own."), Stay: true,
		Intro: l.T("What this folder brings is used only once you trust it. Enter shows one, to trust it or stop trusting it."),
		Load: func(list *dialog.List) tea.Cmd {
			return rowsOf(p.Host, list, protocol.Extensions, p.Settings(), func(e protocol.Extension) dialog.Row {
				return dialog.Row{Label: e.Name, Note: report.ExtensionKind(l.Lang, e.Kind), Marked: e.Trusted, Pick: func() tea.Cmd { return p.toggleTrust(list, e) }}
			})
		},
	})
}

func (p Trust) toggleTrust(list *dialog.List, e protocol.Extension) tea.Cmd {
	l, verb := *p.Look, p.Look.T("Trust it")
	if e.Trusted {
		verb = l.T("Stop trusting it")
	}
	detail := strings.Join(slices.Concat([]string{e.Name, e.Path, ""}, look.Each(slices.Clone(e.Findings), l.Translate)), "\n")
	return p.Dialogs.Open(dialog.Confirm(l, report.ExtensionKind(l.Lang, e.Kind), dialog.Text(plain.Visible(detail)), verb, func() tea.Cmd {
		params := protocol.TrustParams{Extensions: []protocol.Extension{e}, Trusted: !e.Trusted}
		return link.Call(p.Link, protocol.SetTrust, params, func(protocol.None) tea.Cmd { return list.Reload() })
	}))
}
