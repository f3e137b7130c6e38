package markdown

import (
	"path"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// Code is coloured a line at a time, so that a line costs the same wherever it
// is, and only lines that are shown cost anything. chroma cannot carry its state
// from line to line; the comment or string left open is carried instead.

// longestHighlighted bounds the time that a minified line can take.
const longestHighlighted = 1000

// multiline is a comment or string that goes on past the end of a line.
type multiline struct {
	open, close string
	token       chroma.TokenType
}

var multilines = [...]multiline{
	{open: `"""`, close: `"""`}, {open: `'''`, close: `'''`}, {open: "`", close: "`"},
	{open: "/*", close: "*/"}, {open: "<!--", close: "-->"},
}

// lexersByName has names, aliases and extensions. chroma's own look-up tries
// every file pattern for a name it does not know, which takes milliseconds.
var lexersByName = sync.OnceValue(func() map[string]chroma.Lexer {
	byName := map[string]chroma.Lexer{}
	all := lexers.GlobalLexerRegistry.All()
	for _, lexer := range all {
		for _, pattern := range lexer.Config().Filenames {
			name := strings.ToLower(strings.TrimPrefix(pattern, "*."))
			if other := byName[name]; other == nil || lexer.Config().Priority > other.Config().Priority {
				byName[name] = lexer
			}
		}
	}
	for _, lexer := range all {
		byName[strings.ToLower(lexer.Config().Name)] = lexer
		for _, alias := range lexer.Config().Aliases {
			byName[alias] = lexer
		}
	}
	return byName
})

// lexerFor takes a language or a file name.
func lexerFor(name string) chroma.Lexer {
	if name == "" {
		return nil
	}
	name = strings.ToLower(name)
	if lexer := lexersByName()[path.Base(name)]; lexer != nil {
		return lexer
	}
	return lexersByName()[strings.TrimPrefix(path.Ext(name), ".")]
}

// tokens returns nothing when the lexer fails: chroma panics on a slow match.
func tokens(lexer chroma.Lexer, text string) (all []chroma.Token) {
	defer func() {
		if recover() != nil {
			all = nil
		}
	}()
	sequence, err := lexer.Tokenise(text)
	if err != nil {
		return nil
	}
	for token := range sequence {
		all = append(all, token)
	}
	return all
}

func (c *codeLine) plain() bool { return c.lexer == nil || len(c.text) > longestHighlighted }

func (c *codeLine) withinSpan() bool {
	return c.span.open != "" && !strings.Contains(c.text, c.span.close)
}

// findOpen asks the lexer what a word on the next line would be part of.
func (c *codeLine) findOpen() multiline {
	if c.withinSpan() {
		return c.span
	}
	if c.plain() {
		return multiline{}
	}
	line := c.span.open + c.text
	for _, m := range multilines {
		last := strings.LastIndex(line, m.open)
		if last < 0 || strings.Contains(line[last+len(m.open):], m.close) ||
			m.open == m.close && strings.Count(line, m.open)%2 == 0 {
			continue
		}
		offset := 0
		for _, t := range tokens(c.lexer, line+"\nx"+m.close+"\n") {
			if offset += len(t.Value); offset > len(line)+1 {
				if m.token = t.Type; t.Type.InCategory(chroma.Comment) || t.Type.InSubCategory(chroma.String) {
					return m
				}
				break
			}
		}
	}
	return multiline{}
}

func (c *codeLine) highlight(p *palette) spans {
	if c.withinSpan() {
		return spans{{c.text, p.token(c.span.token)}}
	}
	if c.plain() || c.text == "" {
		return spans{{c.text, p.text}}
	}
	// Tokens only choose pens; the text is always cut from the line itself.
	var w spanWriter
	boundary := graphemeEnds(c.text)
	done, offset := 0, -len(c.span.open)
	for _, t := range tokens(c.lexer, c.span.open+c.text+"\n"+c.opens.close) {
		offset += len(t.Value)
		if end := min(offset, len(c.text)); end > done && boundary[end] {
			w.write(p.token(t.Type), c.text[done:end])
			done = end
		}
	}
	w.write(p.text, c.text[done:])
	return w.spans()
}

// graphemeEnds marks the offsets at which a colour may change.
func graphemeEnds(text string) []bool {
	ends := make([]bool, len(text)+1)
	offset := 0
	for g := range (spans{{text: text}}).graphemes() {
		offset += len(g)
		ends[offset] = true
	}
	return ends
}

func (p *palette) token(t chroma.TokenType) pen {
	switch {
	case t == chroma.KeywordType, t == chroma.NameClass, t == chroma.NameBuiltin, t == chroma.NameAttribute:
		return p.kind
	case t == chroma.KeywordConstant, t == chroma.NameConstant, t.InSubCategory(chroma.Number):
		return p.number
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.CommentPreproc:
		return p.keyword
	case t.InSubCategory(chroma.String):
		return p.literal
	case t == chroma.NameFunction, t == chroma.NameDecorator, t == chroma.NameTag, t == chroma.GenericHeading:
		return p.function
	case t.InCategory(chroma.Comment), t == chroma.GenericPrompt, t == chroma.GenericSubheading:
		return p.muted
	case t == chroma.GenericInserted:
		return p.added
	case t == chroma.GenericDeleted:
		return p.removed
	}
	return p.text
}
