package builtin

import (
	"context"
	"fmt"
	"strings"

	"suna/internal/i18n"
	"suna/internal/tool"
)

const (
	maxSteps    = 100
	maxStepText = 1000
)

type planInput struct {
	Steps []struct {
		Text   string `json:"text"`
		Status string `json:"status" enum:"pending,active,done"`
	} `json:"steps"`
}

func plan() tool.Tool {
	return tool.New(tool.Def[planInput]{
		Name:        "plan",
		Description: "Show the user your plan for a longer task. Send the whole list at each update.",
		Run: func(_ context.Context, _ *tool.Env, in planInput) (tool.Output, error) {
			if len(in.Steps) > maxSteps {
				return tool.Output{}, fmt.Errorf("a plan can have at most %d steps", maxSteps)
			}
			steps, done := []tool.Step{}, 0 // not nil, so that an empty list clears the plan
			for i, step := range in.Steps {
				if step.Text = strings.TrimSpace(step.Text); step.Text == "" || len(step.Text) > maxStepText {
					return tool.Output{}, fmt.Errorf("the text of step %d must be 1 to %d bytes long", i+1, maxStepText)
				}
				if steps = append(steps, tool.Step(step)); step.Status == "done" {
					done++
				}
			}
			summary := i18n.English("%d of %d done", done, len(steps))
			return tool.Output{Text: "Plan updated: " + summary + ".", Summary: summary, Plan: steps}, nil
		},
	})
}
