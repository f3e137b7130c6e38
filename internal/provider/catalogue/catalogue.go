// Package catalogue knows the limits and prices of hosted models.
//
// Its table is generated from catwalk (MIT, © Charmbracelet, Inc). Linking catwalk
// itself would add 640 KB to the program and 5 ms of JSON decoding to the first
// request; the table is searched where it lies.
package catalogue

import (
	_ "embed"
	"fmt"
	"strings"

	"suna/internal/llm"
)

//go:generate go test -run TestTableIsCurrent -update
//go:embed models.tsv
var table string

// An Entry describes one model.
type Entry struct {
	Name           string
	Window, Output int
	Images         bool
	Thinking       llm.Thinking
	Price          *llm.Price // nil when unknown
}

// Find looks a model up in one vendor's list, whatever its letter case. A name
// with a date finds the entry without, and the other way round.
func Find(vendor, name string) (Entry, bool) {
	row := "\n" + vendor + "\t" + strings.ToLower(name)
	undated, _, dated := strings.Cut(row, "-20")
	starts := []string{row + "\t", row + "-20"}
	if dated {
		starts = append(starts, undated+"\t")
	}
	for _, start := range starts {
		if i := strings.Index(table, start); i >= 0 && vendor != "" {
			line, _, _ := strings.Cut(table[i+1:], "\n")
			return parse(line)
		}
	}
	return Entry{}, false
}

func parse(line string) (Entry, bool) {
	var e Entry
	var vendor, lower string
	var p llm.Price
	_, err := fmt.Sscan(line, &vendor, &lower, &e.Name, &e.Window, &e.Output, &e.Images, &e.Thinking, &p.Input, &p.Output, &p.Cached, &p.CacheWrite)
	if e.Name == "-" {
		e.Name = lower
	}
	if e.Thinking == "-" {
		e.Thinking = ""
	}
	if p.Input > 0 || strings.HasSuffix(lower, ":free") {
		e.Price = &p
	}
	return e, err == nil
}
