package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"suna/internal/tool"
	"suna/internal/tool/textfile"
)

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func writefile() tool.Tool {
	return tool.New(tool.Def[writeInput]{
		Name:        "writefile",
		Description: "Create a file and its folders, or replace all of it. For a part, use editfile.",
		Prepare: func(_ context.Context, env *tool.Env, in writeInput) (tool.Action, error) {
			if len(in.Content) > textfile.MaxSize {
				return tool.Action{}, fmt.Errorf("the content is larger than %s", size(textfile.MaxSize))
			}
			if strings.HasSuffix(in.Path, "/") {
				return tool.Action{}, fmt.Errorf("%s names a folder; to make one, use filesystem", in.Path)
			}
			return prepareChange(env, in.Path, false, in.change)
		},
	})
}

func (in writeInput) change(t target) (change, error) {
	if t.stale {
		return change{}, fmt.Errorf("%s has changed since you read it, so nothing was written; read it again", t.name)
	}
	lines := strings.Count(in.Content, "\n")
	if in.Content != "" && !strings.HasSuffix(in.Content, "\n") {
		lines++
	}
	verb := "Wrote"
	if t.version == "" {
		verb = "Created"
	}
	c := change{content: in.Content, report: fmt.Sprintf("%s %s (%s).", verb, t.name, count(lines, "line"))}
	before, err := textfile.Parse(t.content, "")
	if t.tooLarge || errors.Is(err, textfile.ErrBinary) {
		c.diff = t.diff("(binary or very large content)\n", in.Content)
		return c, nil
	} else if err != nil {
		return c, err
	}
	after, err := before.Rewrite(in.Content)
	if err != nil {
		return c, fmt.Errorf("%s was not changed: %w", t.name, err)
	}
	c.content, c.diff = after.Raw(), t.diff(before.Text(), after.Text())
	return c, nil
}
