package report

import (
	"fmt"
	"io"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// Restored says what an undo or a redo did.
func Restored(w io.Writer, l i18n.Lang, redo bool, r protocol.Restored) {
	fmt.Fprintln(w, restoredHeading(l, redo, r))
	for _, file := range r.Files {
		fmt.Fprintf(w, "  %s  %s\n", protocol.ActionName(l, file.Action), protocol.ShowPath(file.Path))
	}
	if len(r.Left) > 0 {
		fmt.Fprintln(w, l.T("Left alone:"))
	}
	for _, left := range r.Left {
		fmt.Fprintf(w, "  %s: %s\n", protocol.ShowPath(left.Path), plain.Line(l.Translate(left.Reason)))
	}
	for _, caveat := range r.Caveats(l) {
		fmt.Fprintln(w, caveat)
	}
}

func restoredHeading(l i18n.Lang, redo bool, r protocol.Restored) string {
	prompt := plain.Short(r.Prompt, 60)
	switch {
	case len(r.Turns) == 0 && redo:
		return l.T("Nothing to redo.")
	case len(r.Turns) == 0:
		return l.T("Nothing to undo.")
	case len(r.Files) == 0:
		return l.T("No file of “%s” can be put back.", prompt)
	case r.DryRun && redo:
		return l.T("Would redo “%s”:", prompt)
	case r.DryRun:
		return l.T("Would undo “%s”:", prompt)
	case redo:
		return l.T("Redid “%s”:", prompt)
	}
	return l.T("Undid “%s”:", prompt)
}
