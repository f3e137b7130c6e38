package markdown

import (
	"bytes"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// dialect leaves out HTML, so that Vec<T> is not swallowed as a tag, and link
// definitions, which would change blocks that are already frozen.
var dialect = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(),
			shallow{parser.NewListParser()}, parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(),
			fenceParser{parser.NewFencedCodeBlockParser()},
			shallow{parser.NewBlockquoteParser()}, parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(
			extension.NewTaskCheckBoxParser(), parser.NewCodeSpanParser(),
			linkParser{parser.NewLinkParser()}, parser.NewAutoLinkParser(), emphasisParser{})...),
		parser.WithParagraphTransformers(inOrder(extension.NewTableParagraphTransformer())...),
		parser.WithASTTransformers(inOrder(extension.NewTableASTTransformer())...),
	)
})

func inOrder(values ...any) []util.PrioritizedValue {
	ranked := make([]util.PrioritizedValue, len(values))
	for i, v := range values {
		ranked[i] = util.Prioritized(v, i)
	}
	return ranked
}

// shallow stops nesting at a depth that only a model in a loop reaches, since a
// prelude grows with the square of it.
type shallow struct{ parser.BlockParser }

func (p shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	const deepest = 40
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	// In a list, the parser is asked only so that it can make way for the next item.
	if depth > deepest && parent.Kind() != ast.KindList {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// linkParser gives up on an address that goes on and on. goldmark would read to
// the end of the line again for each one.
type linkParser struct{ parser.InlineParser }

func (p linkParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	const longest = 2048
	if line, _ := block.PeekLine(); len(line) > longest && line[0] == ']' && line[1] == '(' && bytes.IndexByte(line[:longest], ')') < 0 {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

func (p linkParser) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	p.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, pc)
}

// fenceParser records how far a code fence is indented, which a prelude repeats.
type fenceParser struct{ parser.BlockParser }

func (p fenceParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	node, state := p.BlockParser.Open(parent, reader, pc)
	if node != nil {
		node.SetAttributeString("indent", pc.BlockOffset())
	}
	return node, state
}

func fenceIndent(n *ast.FencedCodeBlock) int {
	indent, _ := n.AttributeString("indent")
	return indent.(int)
}

// emphasisParser reads *, _ and ~~. Unlike CommonMark it accepts **注意：**这里,
// where Chinese has no space to put after the punctuation, and it leaves the
// single tildes of 1~5 alone.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (emphasisParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	d := parser.ScanDelimiter(line, before, 1, delimiter(line[0]))
	if d == nil || d.Char == '~' && (d.Length != 2 || before == '~') {
		return nil
	}
	if d.Char != '_' && d.Length < len(line) {
		if after := util.ToRune(line, d.Length); isCJK(before) || isCJK(after) {
			d.CanOpen, d.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
		}
	}
	d.Segment = segment.WithStop(segment.Start + d.Length)
	block.Advance(d.Length)
	pc.PushDelimiter(d)
	return d
}

func isCJK(r rune) bool {
	return r >= 0x1100 && util.IsEastAsianWideRune(r) || r >= 0x3000 && r < 0x3040 || r >= 0xff00 && r < 0xfff0
}

type delimiter byte

func (d delimiter) IsDelimiter(b byte) bool { return b == byte(d) }

func (delimiter) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (d delimiter) OnMatch(length int) ast.Node {
	if d == '~' {
		return east.NewStrikethrough()
	}
	return ast.NewEmphasis(length)
}
