package markdown

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Wrap breaks plain text into lines no wider than width, between words or CJK
// characters where it can. It removes escape sequences and expands tabs.
func Wrap(text string, width int) []string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		s := spans{{text: clean(line)}}
		lines = append(lines, s.paint(s.wrap(max(width, 1)))...)
	}
	return lines
}

// piece is the range of bytes that makes up one line.
type piece struct {
	start, end, width int
	tooWide           bool // one character that is wider than the line
}

// graphemes yields each cluster with its width in cells.
func (s spans) graphemes() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, sp := range s {
			for text := sp.text; text != ""; {
				g, width := text[:1], 1
				if text[0] >= utf8.RuneSelf || len(text) > 1 && text[1] >= utf8.RuneSelf {
					g, width = ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
				}
				if !yield(g, width) {
					return
				}
				text = text[len(g):]
			}
		}
	}
}

func textWidth(text string) int {
	total := 0
	for _, width := range (spans{{text: text}}).graphemes() {
		total += width
	}
	return total
}

// wrap breaks prose. It drops the spaces at a break, and returns at least one piece.
func (s spans) wrap(limit int) []piece {
	var (
		pieces   []piece
		line     piece // up to the last character that is not a space
		fits     piece // line, as it was at the last place to break
		next     int   // the offset of that place
		nextCol  int
		offset   int
		column   int
		previous string
		wasWide  bool
	)
	restart := func(done piece, at, col int) {
		pieces = append(pieces, done)
		column -= col
		line, fits = piece{start: at, end: max(at, line.end), width: max(0, line.width-col)}, piece{}
	}
	for g, width := range s.graphemes() {
		switch g {
		case "\n":
			restart(line, offset+1, column)
		case " ":
			column++
		default:
			if line.width > 0 && (previous == " " || (wasWide || width > 1) && mayBreak(previous, g)) {
				fits, next, nextCol = line, offset, column
			}
			if column+width > limit && fits.width > 0 {
				restart(fits, next, nextCol)
			}
			if column+width > limit && line.width > 0 {
				restart(line, offset, column)
			}
			if column+width > limit {
				line, column = piece{start: offset}, 0 // only spaces came before
			}
			column += min(width, limit)
			line.end, line.width, line.tooWide = offset+len(g), column, line.tooWide || width > limit
		}
		previous, wasWide = g, width > 1
		offset += len(g)
	}
	return append(pieces, line)
}

// mayBreak keeps closing punctuation off the start of a line, and opening
// punctuation off its end.
func mayBreak(before, after string) bool {
	return !strings.Contains("，。、；：？！）］｝】》〉」』〕”’…—～％·ー々,.;:?!)]}%", after) &&
		!strings.Contains("（［｛【《〈「『〔“‘([{", before)
}

// chop breaks code, in which every space counts, wherever a line is full.
func (s spans) chop(limit int) []piece {
	var pieces []piece
	var line piece
	for g, width := range s.graphemes() {
		if line.width > 0 && line.width+width > limit {
			pieces, line = append(pieces, line), piece{start: line.end, end: line.end}
		}
		line.end += len(g)
		line.width += min(width, limit)
		line.tooWide = line.tooWide || width > limit
	}
	return append(pieces, line)
}
