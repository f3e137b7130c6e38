package builtin

import (
	"context"
	"fmt"
	"strings"

	"suna/internal/tool"
	"suna/internal/tool/textfile"
)

const maxEdits = 500

type editInput struct {
	Path  string `json:"path"`
	Edits []struct {
		Old string `json:"old_string"`
		New string `json:"new_string"`
		All bool   `json:"replace_all,omitempty"`
	} `json:"edits"`
	Encoding string `json:"encoding,omitempty"`
}

func editfile() tool.Tool {
	return tool.New(tool.Def[editInput]{
		Name:        "editfile",
		Description: "Replace exact text in a file. Each old_string must match once, unless replace_all. Edits apply in order, all or none.",
		Prepare: func(ctx context.Context, env *tool.Env, in editInput) (tool.Action, error) {
			if len(in.Edits) == 0 || len(in.Edits) > maxEdits {
				return tool.Action{}, fmt.Errorf("edits must have 1 to %d items", maxEdits)
			}
			return prepareChange(env, in.Path, true, func(t target) (change, error) { return in.change(ctx, t) })
		},
	})
}

func (in editInput) change(ctx context.Context, t target) (change, error) {
	switch {
	case t.version == "":
		return change{}, fmt.Errorf("%s does not exist; to create it, use writefile", t.name)
	case t.tooLarge:
		return change{}, fmt.Errorf("%s is larger than the %s that can be edited; use a command", t.name, size(textfile.MaxSize))
	}
	before, err := textfile.Parse(t.content, in.Encoding)
	if err != nil {
		return change{}, fmt.Errorf("%s was not changed: %w", t.name, err)
	}
	after, replaced := before, 0
	var lines, loose []string
	for i, edit := range in.Edits {
		if err := ctx.Err(); err != nil {
			return change{}, err
		}
		var result textfile.Result
		if after, result, err = after.Edit(textfile.Edit(edit)); err != nil {
			if len(in.Edits) > 1 {
				err = fmt.Errorf("in edit %d of %d, %w", i+1, len(in.Edits), err)
			}
			return change{}, fmt.Errorf("%s was not changed: %w", t.name, err)
		}
		replaced += result.Count
		lines = append(lines, fmt.Sprint(result.Line))
		if result.Loose {
			loose = append(loose, fmt.Sprint(result.Line))
		}
	}
	where := "at"
	if replaced > len(lines) {
		where = "starting at"
	}
	var notes []string
	if loose != nil {
		notes = append(notes, "At line "+strings.Join(loose, ", ")+" white space differed from old_string, and new_string was indented to fit.")
	}
	if t.stale {
		notes = append(notes, "The file had also changed since you read it.")
	}
	report := fmt.Sprintf("Edited %s: %s %s line %s.", t.name, count(replaced, "replacement"), where, strings.Join(lines, ", "))
	return change{content: after.Raw(), diff: t.diff(before.Text(), after.Text()), report: withNotes(report, notes...)}, nil
}
