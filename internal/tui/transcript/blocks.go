package transcript

import (
	"strings"
	"time"
	"unicode/utf8"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/look"
	"suna/internal/tui/markdown"
)

// A message is an input to the model.
type message struct{ protocol.Input }

const messageLines = 20

func (m message) draw(v view) look.Lines {
	if m.Auto {
		if !v.Verbose {
			return look.Fixed(nil)
		}
		return look.Fixed(v.Note(look.Info, m.Text, v.width))
	}
	var lines []string
	if m.Text != "" {
		lines = v.headOf(m.Text, messageLines, func(text string) []string { return look.Each(look.Wrap(text, v.width-2), look.Bold) })
	}
	for _, attachment := range m.Attachments {
		lines = append(lines, v.Muted("+ "+plain.Short(attachment.Name, max(v.width-4, 1))))
	}
	return look.Fixed(look.Indent(v.Accent("┃ "), lines))
}

// head returns the first n lines and says how many more there are, unless
// details are shown.
func (v view) head(lines []string, n int) []string {
	if v.details || len(lines) <= n+1 {
		return lines
	}
	return append(lines[:n:n], v.more(len(lines)-n))
}

// headOf is head for a text of any length: it draws no more of it than shows.
func (v view) headOf(text string, n int, draw func(string) []string) []string {
	parts := strings.SplitN(text, "\n", n+3)
	if v.details || len(parts) < n+3 {
		return v.head(draw(text), n)
	}
	lines := draw(strings.Join(parts[:n+2], "\n"))
	return append(lines[:n], v.more(len(lines)-n+strings.Count(parts[n+2], "\n")+1))
}

// tail is head for the last lines.
func (v view) tail(lines []string, n int) []string {
	if v.details || len(lines) <= n+1 {
		return lines
	}
	return append([]string{v.more(len(lines) - n)}, lines[len(lines)-n:]...)
}

func (v view) more(n int) string {
	return v.Muted(look.Cut(v.T("… %d more lines (Ctrl+T)", n), v.width-4))
}

// prose is a reply's text or its reasoning.
type prose struct {
	reasoning bool
	text      strings.Builder
	// doc is kept from frame to frame, so that only its open block is laid out again.
	doc   *markdown.Doc
	style markdown.Style
	width int
}

func (p *prose) append(text string) {
	p.text.WriteString(text)
	if p.doc != nil {
		p.doc.Append(text)
	}
}

// become makes the streamed text the whole one, of which it is usually the start.
func (p *prose) become(whole string) {
	rest, continues := strings.CutPrefix(whole, p.text.String())
	if !continues {
		*p = prose{reasoning: p.reasoning}
	}
	p.append(rest)
}

func (p *prose) draw(v view) look.Lines {
	style, margin := v.Markdown(), "  "
	switch {
	case p.text.Len() == 0:
		return look.Fixed(nil)
	case p.reasoning && !v.reasoning:
		return look.Fixed{v.Muted(look.Cut("▸ "+v.T("Reasoning (Ctrl+R)"), v.width))}
	case p.reasoning:
		style.Text, margin = style.Muted, v.Border("┊ ")
	}
	if width := max(v.width-2, 2); p.doc == nil || p.style != style || p.width != width {
		p.doc, p.style, p.width = markdown.New(style, width), style, width
		p.doc.Append(p.text.String())
	}
	return indented{p.doc, margin}
}

type indented struct {
	look.Lines
	margin string
}

func (in indented) Line(i int) string { return in.margin + in.Lines.Line(i) }

// spendRow shows a use of a model in the verbose display.
func spendRow(spend protocol.Spend, took time.Duration) drawn {
	return func(v view) []string {
		if !v.Verbose {
			return nil
		}
		parts := []string{plain.Line(spend.Purpose), plain.Line(spend.Model), v.Tokens(spend.Usage), look.Money(spend.Cost)}
		if took > 0 {
			parts = append(parts, look.Took(took))
		}
		return []string{"  " + v.Dotted(v.width-2, look.Each(parts, v.Muted)...)}
	}
}

func notice(e protocol.Event) drawn {
	tone := look.Warning
	if e.Note != nil {
		tone = look.Success // it reports what the user asked for
	}
	return func(v view) []string { return v.Note(tone, v.Translate(e.Text), v.width) }
}

func runEnd(end protocol.RunEnd, run Run, ended time.Time) drawn {
	return func(v view) []string {
		why, retry := v.Translate(end.Error), look.Indent("  ", look.Each(look.Wrap(v.T("/retry runs the task again."), v.width-2), v.Muted))
		if run.chore {
			retry = nil
		}
		switch end.Status {
		case protocol.Cancelled:
			return append(v.Note(look.Warning, v.T("Interrupted."), v.width), retry...)
		case protocol.Interrupted:
			return append(v.Note(look.Warning, v.T("Interrupted: %s", why), v.width), retry...)
		case protocol.Limit:
			return v.Note(look.Warning, sentence(why), v.width)
		case protocol.NeedsApproval:
			return v.Note(look.Warning, v.T("Finished, but nobody was there to approve a call."), v.width)
		case protocol.Failed:
			return append(v.Note(look.Failure, why, v.width), retry...)
		}
		if !v.Verbose {
			return nil
		}
		parts := []string{v.T("Done"), v.Tokens(end.Usage), look.Money(end.Cost)}
		if !run.Started.IsZero() {
			parts = append(parts, look.Took(ended.Sub(run.Started)))
		}
		return []string{v.Good("✓ ") + v.Dotted(v.width-2, look.Each(parts, v.Muted)...)}
	}
}

// sentence begins a text with a capital.
func sentence(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
