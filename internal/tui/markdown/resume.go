package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
)

// goldmark cannot pause in the middle of a document. To freeze what is finished,
// the source before a cut is therefore replaced with a prelude: a few made-up
// lines that open the same lists, quotes and code fence, and that draw nothing.

// cut is a place before which no later text can change a row.
type cut struct {
	node   ast.Node // the block that starts there, or that goes on there
	inside bool     // the cut is between the lines of a code block or table
	offset int      // in the source, at the start of a line
	rows   int
	span   multiline // in code, the comment or string that is open
}

// resume is what the text after a cut needs to know of the text before it.
type resume struct {
	prelude string
	numbers []int // of the open list items, outermost first
	inside  bool
	span    multiline
}

// mayCut notes a cut at the line that holds offset. An unfinished line can
// still turn into something else, so it never is one.
func (r *renderer) mayCut(c cut) {
	markerDue := slices.ContainsFunc(r.margins, func(m margin) bool { return m.first != m.rest })
	if !markerDue && c.offset >= len(r.resume.prelude) && c.offset < r.complete {
		c.offset, c.rows = r.lineStart(c.offset), len(r.rows)
		r.cut = c
	}
}

func (r *renderer) resumeAt(c cut) resume {
	var around []ast.Node
	if _, ok := c.node.(*ast.ListItem); ok {
		around = append(around, c.node.PreviousSibling())
	}
	for n := c.node.Parent(); n != nil; n = n.Parent() {
		around = append(around, n)
	}

	// An empty heading fills each container, as nothing can continue a heading.
	next := resume{prelude: "#\n", inside: c.inside, span: c.span}
	indent := ""
	for _, n := range slices.Backward(around) {
		switch n := n.(type) {
		case *ast.Blockquote:
			indent += "> "
			next.prelude += indent + "#\n"
		case *ast.ListItem:
			next.prelude += indent + itemOpener(n) + "#\n"
			next.numbers = append(next.numbers, itemNumber(n))
			indent += spaces(n.Offset())
		}
	}
	if c.inside {
		switch n := c.node.(type) {
		case *ast.CodeBlock:
			line, _, _ := bytes.Cut(r.source[n.Pos():], []byte("\n"))
			next.prelude += indent + fenceIndent(n) + string(line) + "\n"
		case *east.Table:
			head := r.lineStart(n.Pos())
			next.prelude += string(r.source[head:r.lineStart(n.FirstChild().NextSibling().Pos())])
		}
	}
	return next
}

// itemOpener returns a marker of the item's list, as wide as the item's indent.
func itemOpener(item *ast.ListItem) string {
	list := item.Parent().(*ast.List)
	marker := string(list.Marker)
	if list.IsOrdered() {
		// Markdown allows three spaces before a marker and four after it.
		marker = strings.Repeat("1", max(1, item.Offset()-8)) + marker
	}
	after := max(1, min(4, item.Offset()-len(marker)))
	return spaces(item.Offset()-len(marker)-after) + marker + spaces(after)
}

func itemNumber(item ast.Node) int {
	number := item.Parent().(*ast.List).Start
	for n := item.PreviousSibling(); n != nil; n = n.PreviousSibling() {
		number++
	}
	return number
}

func (r *renderer) lineStart(offset int) int {
	return bytes.LastIndexByte(r.source[:offset], '\n') + 1
}
