package markdown

import (
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/yuin/goldmark/v2/ast"
)

// codeLine is a line of code that is laid out at once and coloured on demand.
type codeLine struct {
	text   string
	lexer  chroma.Lexer // nil for a language that is not known
	span   multiline    // what is open where the line starts
	opens  multiline    // and where it ends
	pieces []piece
	parts  []string
}

func (c *codeLine) part(p *palette, i int) string {
	if c.parts == nil {
		c.parts = c.highlight(p).paint(c.pieces)
	}
	return c.parts[i]
}

func (r *renderer) code(n *ast.CodeBlock) {
	indent, more := "  ", r.palette.border.paint("↪")+" "
	if r.width < narrowest+len(indent) {
		indent, more = "", ""
	}
	fenced := n.CodeBlockKind == ast.CodeBlockKindFenced
	var span multiline
	if r.inPrelude(n) {
		span, r.resumed = r.resume.span, true
	}
	language, _ := n.Language(r.source)
	lexer := lexerFor(language)
	for i, segment := range n.Value.Segments() {
		line := &codeLine{text: strings.TrimRight(string(segment.Bytes(r.source)), " \n"), lexer: lexer, span: span}
		if line.text == "" && segment.Start >= r.complete {
			break // nothing has been written on the last line yet
		}
		if fenced && i > 0 {
			r.mayCut(cut{node: n, inside: true, offset: segment.Start, span: span})
		}
		span = line.findOpen()
		line.opens = span
		line.pieces = spans{{text: line.text}}.chop(r.width - len(indent))
		r.emit(row{text: indent, code: line})
		for part := 1; part < len(line.pieces); part++ {
			r.emit(row{text: more, code: line, part: part})
		}
	}
}
