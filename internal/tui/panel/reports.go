package panel

import (
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// Reports shows figures and findings.
type Reports struct{ Host }

// Context is /context.
func (p Reports) Context() tea.Cmd {
	return link.Call(p.Link, protocol.Breakdown, p.session(), func(shares []protocol.Share) tea.Cmd {
		return p.showFigures(p.Look.T("Context"), report.Context(p.Look.Lang, shares, p.State().Context))
	})
}

// Spending is /usage.
func (p Reports) Spending(arg string) tea.Cmd {
	days, err := strconv.Atoi(arg)
	if arg != "" && err != nil {
		return p.Usage("usage")
	}
	return link.Call(p.Link, protocol.UsageReport, protocol.UsageParams{Days: days}, func(spent protocol.Spending) tea.Cmd {
		return p.showFigures(p.Look.T("Usage"), report.Spending(p.Look.Lang, spent))
	})
}

// showFigures opens a table, which a narrow screen cuts rather than wraps.
func (p Reports) showFigures(title, table string) tea.Cmd {
	return p.Dialogs.Open(&dialog.Pager{Title: title, Content: func(l look.Look, width int) look.Lines {
		return look.Fixed(look.Each(strings.Split(strings.TrimRight(table, "\n"), "\n"), func(line string) string {
			figures := strings.TrimRight(line, report.Bar)
			return look.Cut(figures+l.Accent(line[len(figures):]), width)
		}))
	}})
}

// Doctor is /doctor.
func (p Reports) Doctor(arg string) tea.Cmd {
	probe := strings.EqualFold(arg, "probe-provider")
	if arg != "" && !probe {
		return p.Usage("doctor")
	}
	return link.Call(p.Link, protocol.Doctor, protocol.DoctorParams{ProbeProvider: probe}, func(findings []protocol.Finding) tea.Cmd {
		return p.Dialogs.Open(&dialog.Pager{Title: p.Look.T("Doctor"), Content: func(l look.Look, width int) look.Lines {
			var lines []string
			for _, f := range findings {
				tone := map[string]look.Tone{"ok": look.Success, "warning": look.Warning, "error": look.Failure}[f.Level]
				lines = append(lines, l.Note(tone, l.Translate(f.Check)+": "+l.Translate(f.Detail), width)...)
				if f.Fix != "" {
					lines = append(lines, look.Hang(l.Accent("  → "), look.Wrap(l.Translate(f.Fix), width-4))...)
				}
			}
			return look.Fixed(lines)
		}})
	})
}
