// Package grep finds the lines of a file that match a regular expression, in
// bounded memory and in time proportional to the file. The syntax and the
// results are those of package regexp, applied to each line without its ending.
package grep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp/syntax"
	"slices"

	"suna/internal/tool/textfile"
)

const (
	maxProgram = 20_000 // instructions
	chunkSize  = 128 << 10
	// A line longer than this is searched in pieces.
	maxLine = 32 << 20
)

// A Pattern is a compiled expression, which goroutines may share.
type Pattern struct {
	prog   *syntax.Prog
	filter filter // without needles when looking for them would not pay
	// Needles are strings of which every match holds one, in some case of its ASCII
	// letters. There may be none.
	Needles []string
}

// Compile compiles an expression.
func Compile(expression string, ignoreCase bool) (*Pattern, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(expression, flags)
	if err != nil {
		return nil, err
	}
	re = re.Simplify()
	if needsNewline(re) {
		return nil, errors.New("a match cannot span lines")
	}
	prog, err := syntax.Compile(re)
	if err != nil {
		return nil, err
	}
	if len(prog.Inst) > maxProgram {
		return nil, fmt.Errorf("the expression is too large: %d steps, where %d is the limit", len(prog.Inst), maxProgram)
	}
	p := &Pattern{prog: prog}
	f := filterFor(re)
	if f.cost < 1 {
		p.filter = f
	}
	for _, n := range f.needles {
		p.Needles = append(p.Needles, string(n.text))
	}
	return p, nil
}

func needsNewline(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		return slices.ContainsFunc(re.Sub, needsNewline)
	}
	return false
}

// A Line is a line that matches, or one near it.
type Line struct {
	Number int
	Text   []byte // without its ending; valid only until the next line
	// MatchEnd is where in Text the first match could end, or -1 in a line of context.
	MatchEnd int
}

// A Searcher searches one file after another, on one goroutine.
type Searcher struct {
	*Pattern
	next   []int // where each needle next is in the chunk, or -1 before looking
	dfa    *dfa
	buffer []byte
	around int
}

// Searcher returns a searcher that reports some lines around each match too.
func (p *Pattern) Searcher(around int) *Searcher {
	return &Searcher{Pattern: p, next: make([]int, len(p.filter.needles)), dfa: newDFA(p.prog, false), buffer: make([]byte, chunkSize), around: around}
}

// Search gives a file's lines to yield, in order, until that returns false. For a
// file that is not text it returns textfile.ErrBinary. A large one is searched in
// parallel if it is a Viewer.
func (s *Searcher) Search(ctx context.Context, file io.Reader, yield func(Line) bool) error {
	// Little is read at first, since that is enough to turn down a binary.
	filled, eof, err := fill(file, s.buffer[:4*textfile.SniffLen])
	if err != nil {
		return err
	}
	switch enc, _ := textfile.Detect(s.buffer[:filled], ""); {
	case enc.Binary:
		return textfile.ErrBinary
	case enc.BOM > 0:
		file = enc.Reader(io.MultiReader(bytes.NewReader(bytes.Clone(s.buffer[enc.BOM:filled])), file))
		filled, eof = 0, false
	}
	c := cursor{yield: yield, around: s.around, number: 1}
	for read := int64(filled); ctx.Err() == nil; {
		if viewer, ok := file.(Viewer); ok && read >= shareSize && !s.matchesEmptyLine() {
			thinned := s.thin(viewer, read, s.around)
			defer thinned.close()
			file = thinned
		}
		if !eof {
			var n int
			// One byte is kept free, to end a last line that has no ending.
			if n, eof, err = fill(file, s.buffer[filled:len(s.buffer)-1]); err != nil {
				return err
			}
			filled, read = filled+n, read+int64(n)
		}
		end := bytes.LastIndexByte(s.buffer[:filled], '\n') + 1
		cut := !eof && end <= c.searched && filled >= maxLine
		if cut || eof && end < filled {
			s.buffer[filled] = '\n'
			filled++
			end = filled
		}
		if !s.searchChunk(&c, s.buffer[:end]) || eof {
			return nil
		}
		filled = copy(s.buffer, s.buffer[c.discard(s.buffer[:end], cut):filled])
		if filled > len(s.buffer)/2 {
			s.buffer = append(s.buffer, make([]byte, len(s.buffer))...)
		}
	}
	return ctx.Err()
}

func fill(r io.Reader, buffer []byte) (n int, eof bool, err error) {
	n, err = io.ReadFull(r, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return n, true, nil
	}
	return n, false, err
}

// searchChunk reports the matches in whole lines, and whether to go on.
func (s *Searcher) searchChunk(c *cursor, chunk []byte) bool {
	s.rewind()
	for {
		end := s.find(chunk, c.searched)
		if end < 0 {
			c.searched = len(chunk)
			return c.finishContext(chunk, len(chunk))
		}
		if !c.report(chunk, end) {
			return false
		}
	}
}

// rewind makes the searcher ready for another chunk.
func (s *Searcher) rewind() {
	for i := range s.next {
		s.next[i] = -1
	}
}

func (s *Searcher) matchesEmptyLine() bool { return s.dfa.find([]byte("\n"), 0) >= 0 }

// find returns where the first match ends in the lines from an offset on, or -1.
func (s *Searcher) find(chunk []byte, from int) int {
	for from < len(chunk) {
		to := len(chunk)
		if s.filter.needles != nil {
			for i := range s.filter.needles {
				if s.next[i] < from {
					s.next[i] = s.filter.needles[i].index(chunk, from)
				}
			}
			at := slices.Min(s.next)
			if at == len(chunk) {
				break
			}
			if from, to = at, nextLine(chunk, at); !s.filter.leads {
				from = lineStart(chunk, at)
			}
		}
		if end := s.dfa.find(chunk[:to], from); end >= 0 {
			return end
		}
		from = to
	}
	return -1
}

func lineStart(chunk []byte, at int) int { return bytes.LastIndexByte(chunk[:at], '\n') + 1 }

func nextLine(chunk []byte, at int) int { return at + bytes.IndexByte(chunk[at:], '\n') + 1 }
