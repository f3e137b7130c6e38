package markdown

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
)

// narrowest is the least room that margins leave for text.
const narrowest = 8

// renderer lays out one source, which starts with the prelude of resume.
type renderer struct {
	palette  *palette
	width    int // what the margins leave
	source   []byte
	complete int // the length of source without its unfinished line
	resume   resume

	margins []margin
	quoted  int
	resumed bool // a block after the prelude has been reached
	rows    []row
	cut     cut // the last one found
}

// margin is what a list item or quote puts before its first and later rows.
type margin struct{ first, rest string }

func (r *renderer) document() {
	r.children(dialect().Parse(r.source))
}

func (r *renderer) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		r.begin(n)
		r.block(n)
	}
}

// begin draws the gap before a block, and notes that all before it is final.
func (r *renderer) begin(n ast.Node) {
	if r.inPrelude(n) {
		return
	}
	first := !r.resumed
	r.resumed = true
	if first || n.PreviousSibling() == nil {
		return // any gap is among the frozen rows, or belongs to the parent
	}
	start := r.lineStart(position(n))
	apart := len(bytes.Trim(r.source[r.lineStart(max(start-1, 0)):start], "> \n")) == 0
	_, topLevel := n.Parent().(*ast.Document)
	goesOn := ast.IsParagraph(n) && ast.IsParagraph(n.PreviousSibling())
	if apart || topLevel && n.Kind() != ast.KindList && !goesOn {
		r.emit(row{})
	}
	if standsAlone(n, apart) {
		r.mayCut(cut{node: n, offset: start})
	}
}

// standsAlone reports whether a block reads the same after a prelude as after
// the block before it.
func standsAlone(n ast.Node, apart bool) bool {
	previous := n.PreviousSibling()
	if previous.Kind() == ast.KindListItem {
		return previous.HasChildren() // a blank line ends an empty item, and no other
	}
	// A table is carved out of a paragraph, and shares lines with its neighbours.
	// What is left of the paragraph can even follow it, as a heading.
	if position(n) < position(previous) {
		return false
	}
	return apart || n.Kind() != east.KindTable && previous.Kind() != east.KindTable
}

func (r *renderer) inPrelude(n ast.Node) bool { return position(n) < len(r.resume.prelude) }

// position returns an offset in the first line of a block.
func position(n ast.Node) int {
	if lines := n.(ast.BlockNode).Source(); len(lines) > 0 {
		return lines[0].Start
	}
	return n.Pos()
}

func (r *renderer) block(n ast.Node) {
	switch n := n.(type) {
	case *ast.Paragraph:
		r.prose(r.inline(n, r.pen()))
	case *ast.Heading:
		r.heading(n)
	case *ast.ThematicBreak:
		r.emit(row{text: r.palette.border.paint(strings.Repeat("─", r.width))})
	case *ast.Blockquote:
		bar := r.palette.border.paint("▎") + " "
		r.quoted++
		r.indented(n, margin{bar, bar}, 2)
		r.quoted--
	case *ast.List:
		r.list(n)
	case *ast.CodeBlock:
		r.code(n)
	case *east.Table:
		r.table(n)
	}
}

func (r *renderer) pen() pen {
	if r.quoted > 0 {
		return r.palette.muted
	}
	return r.palette.text
}

func (r *renderer) heading(n *ast.Heading) {
	if r.inPrelude(n) {
		r.prefix() // the frozen rows have the list marker
		return
	}
	p := r.pen() + bold
	switch n.Level {
	case 1:
		p = r.palette.accent + bold + underline
	case 2:
		p = r.palette.accent + bold
	case 3:
	default:
		p += italic
	}
	r.prose(r.inline(n, p))
}

func (r *renderer) list(list *ast.List) {
	if r.inPrelude(list) {
		list.Start, r.resume.numbers = r.resume.numbers[0], r.resume.numbers[1:]
	}
	bullet := "• "
	for n := list.Parent(); n != nil; n = n.Parent() {
		if outer, ok := n.(*ast.List); ok && !outer.IsOrdered() {
			bullet = "◦ "
			break
		}
	}
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		p, marker := r.palette.muted, bullet
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
		} else if extension.IsTask(item) {
			p, marker = r.checkBox(item)
		}
		width := textWidth(marker)
		r.begin(item)
		r.indented(item, margin{p.paint(marker), spaces(width)}, width)
		number++
	}
}

func (r *renderer) checkBox(task ast.Node) (pen, string) {
	if status, _ := extension.TaskStatusOf(task); status == extension.TaskStatusCompleted {
		return r.palette.added, "✓ "
	}
	return r.palette.muted, "☐ "
}

// indented draws a container's blocks behind a margin, if there is room for one.
func (r *renderer) indented(n ast.Node, m margin, width int) {
	if r.width-width < narrowest {
		r.children(n)
		return
	}
	r.margins, r.width = append(r.margins, m), r.width-width
	if r.children(n); !n.HasChildren() {
		r.emit(row{})
	}
	r.margins, r.width = r.margins[:len(r.margins)-1], r.width+width
}

func (r *renderer) prose(s spans) {
	for _, line := range s.paint(s.wrap(r.width)) {
		r.emit(row{text: line})
	}
}

func (r *renderer) emit(line row) {
	if line.text = r.prefix() + line.text; line.code == nil {
		line.text = strings.TrimRight(line.text, " ")
	}
	r.rows = append(r.rows, line)
}

// prefix returns the margins for the next row.
func (r *renderer) prefix() string {
	var b strings.Builder
	for i, m := range r.margins {
		b.WriteString(m.first)
		r.margins[i].first = m.rest
	}
	return b.String()
}
