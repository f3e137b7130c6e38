package markdown

import (
	"math"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
)

const (
	// tablePage is the number of rows that share column widths and a header.
	// Any row can change the widths, so only a full page can be frozen.
	tablePage = 100
	// narrowestColumn is the width below which a table is shown as records.
	narrowestColumn = 10
	columnGap       = 2
)

func (r *renderer) table(table *east.Table) {
	r.resumed = true
	header := r.cells(table.FirstChild(), r.pen()+bold)
	_, topLevel := table.Parent().(*ast.Document)
	var aligns []east.Alignment
	for cell := range table.FirstChild().Children() {
		aligns = append(aligns, cell.(*east.TableCell).Alignment)
	}
	var page [][]spans
	var first ast.Node
	if body := table.FirstChild().NextSibling(); body != nil {
		first = body.FirstChild()
	}
	for n := first; n != nil; n = n.NextSibling() {
		if len(page) == tablePage {
			r.tablePage(header, page, aligns)
			r.emit(row{})
			page = nil
			if topLevel {
				r.mayCut(cut{node: table, inside: true, offset: n.Pos()})
			}
		}
		page = append(page, r.cells(n, r.pen()))
	}
	r.tablePage(header, page, aligns)
}

func (r *renderer) cells(tableRow ast.Node, p pen) []spans {
	var cells []spans
	for n := tableRow.FirstChild(); n != nil; n = n.NextSibling() {
		cells = append(cells, r.inline(n, p))
	}
	return cells
}

func (r *renderer) tablePage(header []spans, body [][]spans, aligns []east.Alignment) {
	natural := make([]int, len(header))
	for _, cells := range append([][]spans{header}, body...) {
		for i, cell := range cells {
			for _, p := range cell.wrap(math.MaxInt) {
				natural[i] = max(natural[i], p.width, 1)
			}
		}
	}
	widths := fitColumns(natural, r.width-columnGap*(len(natural)-1))
	if widths == nil {
		r.records(header, body)
		return
	}
	dashes := make([]string, len(widths))
	for i, width := range widths {
		dashes[i] = strings.Repeat("─", width)
	}
	r.tableRow(header, widths, aligns)
	r.emit(row{text: r.palette.border.paint(strings.Join(dashes, spaces(columnGap)))})
	for i, cells := range body {
		if i > 0 && !slices.Equal(widths, natural) {
			r.emit(row{}) // rows of several lines would run together
		}
		r.tableRow(cells, widths, aligns)
	}
}

// fitColumns lets narrow columns keep their width and shares the remaining room
// equally. It returns nil when that would leave a column too narrow to read.
func fitColumns(natural []int, room int) []int {
	limit := math.MaxInt
	for i, width := range slices.Sorted(slices.Values(natural)) {
		if share := room / (len(natural) - i); width > share {
			limit = share
			break
		}
		room -= width
	}
	if limit < narrowestColumn {
		return nil
	}
	widths := make([]int, len(natural))
	for i, width := range natural {
		widths[i] = min(width, limit)
	}
	return widths
}

func (r *renderer) tableRow(cells []spans, widths []int, aligns []east.Alignment) {
	var lines []string
	left := 0 // the width of the columns drawn so far
	for i, cell := range cells {
		pieces := cell.wrap(widths[i])
		painted := cell.paint(pieces)
		for len(lines) < len(pieces) {
			lines = append(lines, spaces(left))
		}
		for j := range lines {
			text, free, before := "", widths[i], 0
			if j < len(pieces) {
				text, free = painted[j], free-pieces[j].width
			}
			switch aligns[i] {
			case east.AlignRight:
				before = free
			case east.AlignCenter:
				before = free / 2
			}
			lines[j] += spaces(before) + text + spaces(free-before+columnGap)
		}
		left += widths[i] + columnGap
	}
	for _, line := range lines {
		r.emit(row{text: line})
	}
}

// records shows each row as lines of "heading: value", which fits any width.
func (r *renderer) records(header []spans, body [][]spans) {
	if len(body) == 0 {
		for _, cell := range header {
			r.prose(cell)
		}
	}
	for i, cells := range body {
		if i > 0 {
			r.emit(row{})
		}
		for j, cell := range cells {
			if len(header[j]) > 0 {
				cell = slices.Concat(header[j], spans{{": ", r.palette.muted + bold}}, cell)
			}
			r.prose(cell)
		}
	}
}
