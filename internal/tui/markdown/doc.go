// Package markdown turns Markdown, whole or as it streams, into styled terminal
// lines. Each line stands alone: it ends with its styles reset, is no wider
// than asked, and holds no escape sequence that came from the source.
//
// The dialect is GitHub's, as written in a chat: a line break stays a line
// break, and HTML and link definitions are shown as the text that they are.
package markdown

import (
	"strings"

	"suna/internal/plain"
)

// Doc is a growing document at one width. Append only stores text; Len lays out
// what can still change, and Line highlights code when it is first shown.
// A Doc is not safe for concurrent use.
type Doc struct {
	palette *palette
	width   int

	unread []byte // appended text that is not yet part of open
	stale  bool

	open   []byte // clean, complete lines that can still change their look
	resume resume // what the frozen text before open left behind
	rows   []row
	frozen int // rows[:frozen] are final
}

// row is one terminal line. Code is coloured late, so it follows text.
type row struct {
	text string
	code *codeLine
	part int
}

// New returns an empty document.
func New(style Style, width int) *Doc {
	return &Doc{palette: newPalette(style), width: max(width, 1)}
}

// Render returns the lines of a whole text.
func Render(style Style, width int, text string) []string {
	d := New(style, width)
	d.Append(text)
	lines := make([]string, d.Len())
	for i := range lines {
		lines[i] = d.Line(i)
	}
	return lines
}

// Append adds text, which may end anywhere, even inside a character.
func (d *Doc) Append(text string) {
	d.unread = append(d.unread, text...)
	d.stale = d.stale || text != ""
}

// Len returns the number of lines.
func (d *Doc) Len() int {
	d.layOut()
	return len(d.rows)
}

// Line returns line i, for 0 <= i < Len().
func (d *Doc) Line(i int) string {
	d.layOut()
	r := d.rows[i]
	if r.code == nil {
		return r.text
	}
	return r.text + r.code.part(d.palette, r.part)
}

// Uncoloured is Line without the cost of highlighting code, for a search.
func (d *Doc) Uncoloured(i int) string {
	d.layOut()
	r := d.rows[i]
	if r.code == nil {
		return r.text
	}
	part := r.code.pieces[r.part]
	return r.text + r.code.text[part.start:part.end]
}

func (d *Doc) layOut() {
	if !d.stale {
		return
	}
	d.stale = false

	// Cleaning by whole lines keeps the result independent of how text arrived.
	var partial string
	for line := range strings.Lines(string(d.unread)) {
		if body, complete := strings.CutSuffix(line, "\n"); complete {
			d.open = append(append(d.open, clean(body)...), '\n')
		} else {
			partial = line
		}
	}
	d.unread = []byte(partial)

	source := append([]byte(d.resume.prelude), d.open...)
	r := renderer{
		palette: d.palette, width: d.width, rows: d.rows[:d.frozen],
		resume: d.resume, complete: len(source),
		source: append(append(source, clean(partial)...), '\n'),
	}
	r.document()
	d.rows = r.rows
	if r.cut.node != nil {
		d.open = append([]byte(nil), r.source[r.cut.offset:r.complete]...)
		d.resume, d.frozen = r.resumeAt(r.cut), r.cut.rows
	}
}

// clean makes one line safe to show, and turns its tabs into spaces.
func clean(line string) string {
	line = plain.Text(line)
	if !strings.Contains(line, "\t") {
		return line
	}
	const tabStop = 4
	var b strings.Builder
	for {
		before, after, found := strings.Cut(line, "\t")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		b.WriteString(spaces(tabStop - textWidth(before)%tabStop))
		line = after
	}
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
