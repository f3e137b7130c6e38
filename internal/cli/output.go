package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

// report prints a value as JSON if that was asked for, and otherwise has text
// write it, with tabs between columns.
func (a *app) report(value any, text func(w io.Writer)) error {
	if a.json {
		encoder := newEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	var b strings.Builder
	text(&b)
	_, err := os.Stdout.WriteString(report.Align(plain.Text(b.String())))
	return err
}

// show makes a call and reports its result.
func show[P, R any](ctx context.Context, a *app, method protocol.Method[P, R], params P, text func(io.Writer, R)) error {
	result, err := method.Call(ctx, a, params)
	if err != nil {
		return err
	}
	return a.report(result, func(w io.Writer) { text(w, result) })
}

// showRows makes a call and reports the list that it returns, or that it is empty.
func showRows[P, R any](ctx context.Context, a *app, method protocol.Method[P, []R], params P, empty string, row func(io.Writer, R)) error {
	rows, err := method.Call(ctx, a, params)
	if err != nil {
		return err
	}
	return reportRows(a, rows, empty, row)
}

func reportRows[R any](a *app, rows []R, empty string, row func(io.Writer, R)) error {
	return a.report(rows, func(w io.Writer) {
		if len(rows) == 0 {
			fmt.Fprintln(w, a.lang().Translate(empty))
		}
		for _, each := range rows {
			row(w, each)
		}
	})
}

// done says what a command that has no result did. As JSON, that is what it was done to.
func (a *app) done(subject any, message string) error {
	return a.report(subject, func(w io.Writer) { fmt.Fprintln(w, message) })
}

// columns writes one row of a table.
func columns(w io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = plain.Line(cell)
	}
	fmt.Fprintln(w, strings.Join(cells, "\t"))
}

// warn writes a message on stderr.
func (a *app) warn(message string) {
	fmt.Fprintln(os.Stderr, "suna:", plain.Text(a.lang().Translate(message)))
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
