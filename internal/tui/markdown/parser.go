package markdown

import (
	"bytes"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// dialect leaves out HTML, so that Vec<T> is not swallowed as a tag, and link
// definitions, which would change blocks that are already frozen.
var dialect = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(inOrder[parser.BlockParser](
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(),
			shallow{parser.NewListParser()}, parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(),
			fenceParser{parser.NewFencedCodeBlockParser()},
			shallow{parser.NewBlockquoteParser()}, paged{parser.NewParagraphParser()})...),
		parser.WithInlineParsers(inOrder[parser.InlineParser](
			parser.NewCodeSpanParser(), linkParser{parser.NewLinkParser()}, parser.NewAutoLinkParser(), emphasisParser{})...),
		parser.WithExtensions(extension.NewTableParser(), extension.NewTaskListItemParser()),
	)
})

// inOrder ranks parsers as they are listed, after those of the extensions.
func inOrder[T any](parsers ...T) []util.PrioritizedValue[T] {
	ranked := make([]util.PrioritizedValue[T], len(parsers))
	for i, p := range parsers {
		ranked[i] = util.Prioritized(p, 1000+i)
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

// paged starts another paragraph when one has gone on for very many lines, so
// that those can be frozen. It leaves alone what may be a table.
type paged struct{ parser.BlockParser }

func (paged) CanInterruptParagraph() bool { return true }

func (p paged) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	const page = 100
	if open, ok := pc.LastOpenedBlock().Node.(*ast.Paragraph); ok {
		lines := open.Source()
		if len(lines) != page || bytes.IndexByte(reader.Source()[lines[0].Start:lines[page-1].Stop], '|') >= 0 {
			return nil, parser.NoChildren
		}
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
		node.SetAttribute("indent", text.NewMultiLineValueFromString(spaces(pc.BlockOffset()), text.IdentityDecoder))
	}
	return node, state
}

func fenceIndent(n *ast.CodeBlock) string {
	indent, _ := n.Attribute("indent")
	return indent.Str(nil)
}

// emphasisParser reads *, _ and ~~. Unlike CommonMark it accepts **注意：**这里,
// where Chinese has no space to put after the punctuation, and it leaves the
// single tildes of 1~5 alone.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (emphasisParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecedingCharacter()
	line, segment := block.PeekLine()
	mark := line[0]
	length := len(line) - len(bytes.TrimLeft(line, string(mark)))
	if mark == '~' && (length != 2 || before == '~') {
		return nil
	}
	if mark == '_' || length == len(line) || !isCJK(before) && !isCJK(util.ToRune(line, length)) {
		return parser.ParseDelimiter(block, 1, delimiter(mark), pc)
	}
	d := parser.NewDelimiter(!unicode.IsSpace(util.ToRune(line, length)), !unicode.IsSpace(before), length, mark, delimiter(mark))
	d.Value = text.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+length), block.Decoder())
	block.Advance(length)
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
	switch {
	case d == '~':
		return east.NewStrikethrough()
	case length == 1:
		return ast.NewEmphasis()
	}
	return ast.NewStrong()
}
