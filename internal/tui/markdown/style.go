package markdown

import (
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Style holds the theme's colours. A nil colour is the terminal's default.
// Dark picks the colours of highlighted code.
type Style struct {
	Dark                                              bool
	Text, Muted, Accent, Code, Border, Added, Removed color.Color
}

// pen is a list of SGR parameters, each with a leading semicolon, so that pens
// combine by addition. The later colour wins.
type pen string

const (
	bold      pen = ";1"
	italic    pen = ";3"
	underline pen = ";4"
	struck    pen = ";9"
)

func ink(c color.Color) pen {
	if c == nil {
		return ""
	}
	sequence := ansi.Style{}.ForegroundColor(c).String()
	return pen(";" + strings.TrimSuffix(strings.TrimPrefix(sequence, "\x1b["), "m"))
}

// with adds to a pen, up to a depth of nesting that no real text reaches.
func (p pen) with(more pen) pen {
	if len(p) > 128 {
		return p
	}
	return p + more
}

func (p pen) paint(text string) string {
	if p == "" || text == "" {
		return text
	}
	return "\x1b[" + string(p[1:]) + "m" + text + "\x1b[m"
}

type palette struct {
	text, muted, accent, code, border, added, removed pen
	keyword, literal, number, function, kind          pen
}

func newPalette(s Style) *palette {
	p := &palette{
		text: ink(s.Text), muted: ink(s.Muted), accent: ink(s.Accent), code: ink(s.Code),
		border: ink(s.Border), added: ink(s.Added), removed: ink(s.Removed),
	}
	if s.Dark {
		p.keyword, p.literal, p.number = ";38;2;198;160;246", ";38;2;158;206;138", ";38;2;240;176;122"
		p.function, p.kind = ";38;2;130;176;245", ";38;2;116;199;204"
	} else {
		p.keyword, p.literal, p.number = ";38;2;128;58;186", ";38;2;40;116;48", ";38;2;168;78;8"
		p.function, p.kind = ";38;2;28;92;190", ";38;2;10;112;124"
	}
	return p
}

// span is text in one pen.
type span struct {
	text string
	pen  pen
}

// spans is styled text. No two neighbours share a pen.
type spans []span

// spanWriter joins pieces of one pen without copying them again and again.
type spanWriter struct {
	done spans
	pen  pen
	text strings.Builder
}

func (w *spanWriter) write(p pen, text string) {
	if text == "" {
		return
	}
	if p != w.pen {
		w.spans()
		w.pen = p
	}
	w.text.WriteString(text)
}

func (w *spanWriter) spans() spans {
	if w.text.Len() > 0 {
		w.done = append(w.done, span{w.text.String(), w.pen})
		w.text.Reset()
	}
	return w.done
}

// paint returns the styled text of each piece. The pieces are in order.
func (s spans) paint(pieces []piece) []string {
	lines := make([]string, len(pieces))
	offset := 0 // of s[0]
	for i, p := range pieces {
		if p.tooWide {
			lines[i] = "?"
			continue
		}
		var line strings.Builder
		for len(s) > 0 && offset < p.end {
			text := s[0].text
			if from, to := max(p.start-offset, 0), min(p.end-offset, len(text)); from < to {
				line.WriteString(s[0].pen.paint(text[from:to]))
			}
			if offset+len(text) > p.end {
				break
			}
			offset, s = offset+len(text), s[1:]
		}
		lines[i] = line.String()
	}
	return lines
}
