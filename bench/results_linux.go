package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

type sample struct {
	measure, agent string
	value          float64
}

// results are all the samples of a run. In every measure, less is better.
type results struct{ samples []sample }

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r *results) names() (measures, agents []string) {
	for _, s := range r.samples {
		if !slices.Contains(measures, s.measure) {
			measures = append(measures, s.measure)
		}
		if !slices.Contains(agents, s.agent) {
			agents = append(agents, s.agent)
		}
	}
	return measures, agents
}

func (r *results) of(measure, agent string) float64 {
	var values []float64
	for _, s := range r.samples {
		if s.measure == measure && s.agent == agent {
			values = append(values, s.value)
		}
	}
	return median(values)
}

// bestPeer returns the peer that does best in a measure, with its figure.
func (r *results) bestPeer(measure string) (name string, best float64) {
	_, agents := r.names()
	best = math.Inf(1)
	for _, agent := range agents {
		if value := r.of(measure, agent); agent != "suna" && value < best {
			name, best = agent, value
		}
	}
	return name, best
}

func figure(value float64) string {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return "-"
	case value < 1:
		return fmt.Sprintf("%.2f", value)
	case value < 30:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.0f", value)
}

// table returns the medians as Markdown.
func (r *results) table() string {
	measures, columns := r.names()
	agents := columns
	compared := len(agents) > 1 && agents[0] == "suna"
	if compared {
		columns = append(slices.Clip(agents), "Best peer ÷ Suna")
	}
	var table strings.Builder
	fmt.Fprintf(&table, "| Measure | %s |\n|---|%s\n", strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)))
	for _, measure := range measures {
		cells := []string{measure}
		for _, agent := range agents {
			cells = append(cells, figure(r.of(measure, agent)))
		}
		if _, best := r.bestPeer(measure); compared {
			cells = append(cells, figure(best/r.of(measure, "suna")))
		}
		fmt.Fprintf(&table, "| %s |\n", strings.Join(cells, " | "))
	}
	return table.String()
}

// chart draws Suna beside the best peer, each measure to its own scale.
func (r *results) chart() string {
	const rowHeight, left, widest = 40, 280, 360.0
	measures, _ := r.names()
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="790" height="%d" font-family="sans-serif" font-size="13">`+"\n", rowHeight*len(measures)+50)
	b.WriteString(`<rect width="100%" height="100%" fill="#fff"/><text x="12" y="24" font-weight="bold">Suna and the best peer in each measure. Shorter is better.</text>` + "\n")
	for i, measure := range measures {
		y, ours := 44+i*rowHeight, r.of(measure, "suna")
		peer, theirs := r.bestPeer(measure)
		fmt.Fprintf(&b, `<text x="12" y="%d">%s</text>`, y+19, html.EscapeString(measure))
		bar := func(y int, name, colour string, value float64) {
			width := max(widest*value/max(ours, theirs, 1e-9), 1)
			fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%.0f" height="14" fill="%s"/><text x="%.0f" y="%d" font-size="12">%s %s</text>`,
				left, y, width, colour, left+width+6, y+11, figure(value), name)
		}
		bar(y, "Suna", "#e08a1e", ours)
		bar(y+16, peer, "#9aa3ad", theirs)
		b.WriteString("\n")
	}
	return b.String() + "</svg>\n"
}
