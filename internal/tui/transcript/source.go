package transcript

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"suna/internal/report"
	"suna/internal/tui/look"
)

// A Piece is something to copy, as it was written: without margins or the breaks
// of wrapping.
type Piece struct{ Kind, Text string }

// Pieces returns the latest pieces, newest first, a reply before the code in it.
func (t *Transcript) Pieces(l look.Look) (pieces []Piece) {
	const enough = 200
	add := func(kind, text string) {
		if strings.TrimSpace(text) != "" {
			pieces = append(pieces, Piece{kind, text})
		}
	}
	for _, it := range slices.Backward(t.items) {
		switch b := it.block.(type) {
		case message:
			add(l.T("your message"), b.Text)
		case *prose:
			if b.reasoning {
				add(l.T("reasoning"), b.text.String())
				break
			}
			add(l.T("reply"), b.text.String())
			for _, code := range codeBlocks(b.text.String()) {
				add(l.T("code"), code)
			}
		case *toolCall:
			if internal(b.name()) {
				break
			}
			if b.result != nil {
				add(l.T("output"), cmp.Or(b.result.Diff, b.result.Text))
			}
			if b.call != nil {
				add(report.Tool(l.Lang, b.call.Name), b.call.Subject)
			}
		}
		if len(pieces) >= enough {
			break
		}
	}
	return pieces
}

// LastReply returns the text of the latest reply, or "".
func (t *Transcript) LastReply() string {
	for _, it := range slices.Backward(t.items) {
		if p, ok := it.block.(*prose); ok && !p.reasoning && p.text.Len() > 0 {
			return p.text.String()
		}
	}
	return ""
}

func codeBlocks(markdown string) (blocks []string) {
	source := []byte(markdown)
	_ = ast.Walk(parser.New().Parse(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if code, ok := node.(*ast.CodeBlock); ok && entering {
			blocks = append(blocks, string(bytes.TrimSuffix(code.Value.Bytes(source), []byte("\n"))))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}
