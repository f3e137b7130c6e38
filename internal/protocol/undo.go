package protocol

import (
	"strings"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/undo"
)

// The methods that take back what turns did. Restore fails while a run goes on.
var (
	Restore = Method[RestoreParams, Restored]{"session.restore"}
	Diff    = Method[DiffParams, []undo.FileDiff]{"session.diff"}
)

// RestoreParams undo the latest turn that wrote, redo the latest undo, or with
// From rewind to just before a turn.
type RestoreParams struct {
	Session string `json:"session"`
	undo.Request
	// Conversation also takes From and the later turns out of what the model
	// sees. With KeepFiles, that is all that happens.
	Conversation bool `json:"conversation,omitempty"`
	KeepFiles    bool `json:"keep_files,omitempty"`
}

// Restored is the result of Restore.
type Restored struct {
	Session string `json:"session"`
	DryRun  bool   `json:"dry_run"`
	// Prompt is what the user wrote for From, or else for the first of Turns.
	Prompt string `json:"prompt"`
	undo.Outcome
}

// DiffParams ask what a turn changed: with no Turn all of them, or the Latest that wrote.
type DiffParams struct {
	Session string `json:"session"`
	Turn    int64  `json:"turn,omitempty"`
	Latest  bool   `json:"latest,omitempty"`
}

// ActionName is the word for what is done to a file.
func ActionName(l i18n.Lang, action undo.Action) string {
	switch action {
	case undo.Delete:
		return l.T("delete")
	case undo.Recreate:
		return l.T("recreate")
	}
	return l.T("restore")
}

// Caveats are sentences about what the turns may have changed besides.
func (r Restored) Caveats(l i18n.Lang) (all []string) {
	if r.Expired {
		all = append(all, l.T("Some of these turns are too old: their copies were dropped to make room, so their changes stay."))
	}
	if r.Partial {
		all = append(all, l.T("This folder is your home or has too many files, so what commands changed in it is not covered, unless it is listed."))
	}
	if len(r.Ignored) > 0 {
		all = append(all, l.T("Not covered: anything that commands changed outside this folder or in %s.", plain.Line(strings.Join(r.Ignored, ", "))))
	}
	return all
}

// ShowPath writes a path on one line, with nothing in it hidden.
func ShowPath(path string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(plain.Visible(path))
}
