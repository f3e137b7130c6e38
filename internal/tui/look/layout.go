package look

import (
	"image"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"suna/internal/plain"
	"suna/internal/tui/markdown"
)

// A Frame is a stack of drawn lines, and the caret's place in them if it has one.
type Frame struct {
	Lines []string
	Caret *image.Point
}

// Add puts lines below the frame.
func (f *Frame) Add(lines ...string) { f.Lines = append(f.Lines, lines...) }

// Stack puts another frame below the frame.
func (f *Frame) Stack(below Frame) {
	if below.Caret != nil {
		f.Caret = new(below.Caret.Add(image.Pt(0, len(f.Lines))))
	}
	f.Add(below.Lines...)
}

// Behind returns the frame with a prefix on its first line and the rest aligned.
func (f Frame) Behind(prefix string) Frame {
	moved := Frame{Lines: Hang(prefix, f.Lines)}
	if f.Caret != nil {
		moved.Caret = new(f.Caret.Add(image.Pt(Width(prefix), 0)))
	}
	return moved
}

// Rows returns the lines from one row up to another, as far as there are any.
func (f Frame) Rows(from, to int) Frame {
	to = Clamp(to, 0, len(f.Lines))
	from = Clamp(from, 0, to)
	part := Frame{Lines: f.Lines[from:to:to]}
	if f.Caret != nil && from <= f.Caret.Y && f.Caret.Y < to {
		part.Caret = new(f.Caret.Sub(image.Pt(0, from)))
	}
	return part
}

// Lines are drawn lines that may be made only when asked for.
type Lines interface {
	Len() int
	Line(i int) string
}

// Fixed are Lines that are drawn already.
type Fixed []string

// Len returns the number of lines.
func (f Fixed) Len() int { return len(f) }

// Line returns one line.
func (f Fixed) Line(i int) string { return f[i] }

// Clamp returns n within bounds. Where they cross, the lower one wins.
func Clamp(n, lowest, highest int) int { return max(lowest, min(n, highest)) }

// Scroll returns the first row of a window of a height over total rows, moved
// from top just far enough to show one row.
func Scroll(top, row, height, total int) int {
	return Clamp(Clamp(top, row-height+1, row), 0, total-height)
}

// Width is the number of cells that styled text takes.
func Width(text string) int { return ansi.StringWidth(text) }

// Spaces returns n spaces, or none for a negative n.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Cut shortens styled text to a width.
func Cut(text string, width int) string { return ansi.Truncate(text, max(width, 0), "…") }

// Fit cuts or pads styled text to exactly a width.
func Fit(text string, width int) string {
	used := Width(text)
	if used > width {
		text = Cut(text, width)
		used = Width(text)
	}
	return text + Spaces(width-used)
}

// Spread puts one text at each end of a line. The right one goes if it would
// take more than its half from the left one.
func Spread(left, right string, width int) string {
	room := width - Width(right) - 2
	if right == "" || room < min(Width(left), width/2) {
		return Cut(left, width)
	}
	return Fit(left, room) + "  " + right
}

// Wrap makes text safe to show and breaks it into lines of a width.
func Wrap(text string, width int) []string { return markdown.Wrap(plain.Text(text), max(width, 2)) }

// Each returns the lines with a function applied to each.
func Each(lines []string, paint func(string) string) []string {
	painted := make([]string, len(lines))
	for i, line := range lines {
		painted[i] = paint(line)
	}
	return painted
}

// Indent puts a prefix before every line.
func Indent(prefix string, lines []string) []string {
	return Each(lines, func(line string) string { return prefix + line })
}

// Hang puts a prefix before the first line and aligns the rest with it.
func Hang(prefix string, lines []string) []string {
	hung := Indent(Spaces(Width(prefix)), lines)
	if len(lines) > 0 {
		hung[0] = prefix + lines[0]
	}
	return hung
}

// Dotted joins the parts that are not empty, leaving out from the end those that
// do not fit a width.
func (l Look) Dotted(width int, parts ...string) string {
	line := ""
	for _, part := range parts {
		switch {
		case part == "":
		case line == "":
			line = Cut(part, width)
		case Width(line)+3+Width(part) > width:
			return line
		default:
			line += l.Border(" · ") + part
		}
	}
	return line
}

// Hint names a key and what it does.
func (l Look) Hint(key, action string) string { return key + " " + l.Muted(action) }

// Pointer is the two cells that say whether a row is the selected one.
func (l Look) Pointer(selected bool) string {
	if selected {
		return l.Accent("› ")
	}
	return "  "
}

// A Fact is a labelled value.
type Fact struct{ Label, Value string }

// Facts draws facts with their values in one column, leaving out the empty ones.
func (l Look) Facts(width int, facts ...Fact) (lines []string) {
	column := 0
	for _, fact := range facts {
		column = max(column, Width(fact.Label))
	}
	if column > width/2 {
		column = 0
	}
	for _, fact := range facts {
		if fact.Value != "" {
			label := Spaces(column-Width(fact.Label)) + l.Muted(fact.Label+":") + " "
			lines = append(lines, Hang(label, Wrap(fact.Value, width-Width(label)))...)
		}
	}
	return lines
}

// Inside returns the room within a Box of a size.
func (l Look) Inside(width, height int) (int, int) {
	if l.Cramped {
		return width, max(height-1, 1)
	}
	return max(width-4, 1), max(height-2, 1)
}

// Box draws a border, painted by edge, around a frame. On a cramped terminal only
// its top is drawn.
func (l Look) Box(title string, body Frame, width int, edge func(string) string) Frame {
	if title != "" {
		title = " " + Cut(title, width-6) + " "
	}
	rule := func(n int) string { return strings.Repeat("─", max(n, 0)) }
	if l.Cramped {
		box := Frame{Lines: []string{edge("─") + title + edge(rule(width-1-Width(title)))}}
		box.Stack(Frame{Each(body.Lines, func(line string) string { return Cut(line, width) }), body.Caret})
		return box
	}
	box := Frame{Lines: []string{edge("╭─") + title + edge(rule(width-3-Width(title))+"╮")}}
	side := edge("│")
	for _, line := range body.Lines {
		box.Add(side + " " + Fit(line, width-4) + " " + side)
	}
	box.Add(edge("╰" + rule(width-2) + "╯"))
	if body.Caret != nil {
		box.Caret = new(body.Caret.Add(image.Pt(2, 1)))
	}
	return box
}
