// Package report puts figures and states into words, for every client alike.
package report

import (
	"fmt"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// Bar is the character that charts are drawn with, at the end of a line.
const Bar = "▇"

const barWidth = 20

// Spending shows what was spent by day, model and session.
func Spending(lang i18n.Lang, s protocol.Spending) string {
	if s.Total.Requests == 0 {
		return lang.T("Nothing was spent in the last %d days.", len(s.Days)) + "\n"
	}
	row := func(name string, t protocol.Tally, more string) []string {
		cost := fmt.Sprintf("$%.2f", t.Cost)
		if t.Unpriced == t.Requests {
			cost = "?"
		} else if t.Unpriced > 0 {
			cost += "+"
		}
		return []string{name, count(t.Input), count(t.Output), percent(t.Cached, t.Input), cost, more}
	}
	head := func(name string) []string {
		return []string{name, lang.T("Input"), lang.T("Output"), lang.T("Cached"), lang.T("Cost"), ""}
	}
	rows := [][]string{head(lang.T("Day"))}
	busiest := slices.MaxFunc(s.Days, func(a, b protocol.Tally) int { return a.Input + a.Output - b.Input - b.Output })
	for _, day := range s.Days {
		if day.Requests > 0 {
			rows = append(rows, row(day.Name, day, bar(day.Input+day.Output, busiest.Input+busiest.Output)))
		}
	}
	rows = append(rows, row(lang.T("Total"), s.Total, ""), nil, head(lang.T("Model")))
	for _, model := range s.Models {
		rows = append(rows, row(plain.Short(model.Name, 32), model, ""))
	}
	rows = append(rows, nil, head(lang.T("Session")))
	for _, session := range s.Sessions {
		rows = append(rows, row(session.Name, session, plain.Short(session.Title, barWidth)))
	}
	if s.Total.Unpriced > 0 {
		return table(rows, true) + "\n" + lang.T("Requests to a model with no known price, left out of the cost: %d", s.Total.Unpriced) + "\n"
	}
	return table(rows, true)
}

// Context shows where the tokens of a session's context go.
func Context(lang i18n.Lang, shares []protocol.Share, context protocol.Context) string {
	names := map[string]string{
		"system": lang.T("System prompt"), "tools": lang.T("Tool descriptions"), "summary": lang.T("Session State"),
		"user": lang.T("Your messages"), "replies": lang.T("Replies"), "results": lang.T("Tool output"),
	}
	total := 0
	for _, share := range shares {
		total += share.Tokens
	}
	var rows [][]string
	for _, share := range shares {
		// The parts are estimates, so they are scaled to what the provider counted.
		tokens := share.Tokens
		if context.Used > 0 {
			tokens = tokens * context.Used / max(total, 1)
		}
		rows = append(rows, []string{names[share.Part], count(tokens), percent(share.Tokens, total), bar(share.Tokens, total)})
	}
	return lang.T("%s of %s tokens are in use (%s).", count(context.Used), count(context.Window), percent(context.Used, context.Window)) + "\n\n" + table(rows, true)
}

func count(n int) string {
	switch {
	case n >= 999_950:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

func percent(part, whole int) string { return fmt.Sprintf("%d%%", (100*part+whole/2)/max(whole, 1)) }

func bar(part, whole int) string {
	return strings.Repeat(Bar, max(barWidth*part+whole-1, 0)/max(whole, 1))
}

// When says when a trigger fires, or why it could not.
func When(lang i18n.Lang, t protocol.Trigger) string {
	when := plain.Line(t.Cron + t.Watch)
	switch {
	case t.Error != "":
		return lang.T("%s (failed: %s)", when, plain.Line(lang.Translate(t.Error)))
	case !t.Next.IsZero():
		return lang.T("%s (next: %s)", when, t.Next.Local().Format("2006-01-02 15:04"))
	}
	return when
}
