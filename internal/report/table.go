package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Align turns the tabs between cells into spaces, so that each run of lines with
// tabs is a table. Unlike text/tabwriter, it counts a Chinese character as two columns.
func Align(text string) string {
	var b strings.Builder
	var rows [][]string
	for line := range strings.Lines(text) {
		if strings.Contains(line, "\t") {
			rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
		} else {
			b.WriteString(table(rows, false))
			b.WriteString(line)
			rows = nil
		}
	}
	return b.String() + table(rows, false)
}

// table lays rows out in columns. With figures, those between the first and the
// last are aligned right.
func table(rows [][]string, figures bool) string {
	var widths []int
	for _, row := range rows {
		for i := range len(row) - 1 {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	var b, line strings.Builder
	for _, row := range rows {
		line.Reset()
		for i, cell := range row {
			if i < len(row)-1 {
				if pad := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)); figures && i > 0 {
					cell = pad + cell + "  "
				} else {
					cell += pad + "  "
				}
			}
			line.WriteString(cell)
		}
		b.WriteString(strings.TrimRight(line.String(), " "))
		b.WriteByte('\n')
	}
	return b.String()
}
