package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"suna/internal/plain"
	"suna/internal/tool"
)

const maxOptions = 20

type askInput struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty"`
}

func askuser() tool.Tool {
	return tool.New(tool.Def[askInput]{
		Name:        "askuser",
		Description: "Ask the user what only they can decide, and wait for the answer.",
		Intent: func(_ context.Context, _ *tool.Env, in askInput) (tool.Intent, error) {
			if isBlank(in.Question) || slices.ContainsFunc(in.Options, isBlank) {
				return tool.Intent{}, errors.New("the question and its options cannot be empty")
			}
			if len(in.Options) > maxOptions {
				return tool.Intent{}, fmt.Errorf("there can be at most %d options", maxOptions)
			}
			return tool.Intent{Subject: in.Question}, nil
		},
		Run: func(ctx context.Context, env *tool.Env, in askInput) (tool.Output, error) {
			answer, err := env.Session.Ask(ctx, in.Question, in.Options)
			if err != nil {
				return tool.Output{}, err
			}
			return tool.Output{Text: cmp.Or(answer, "[The user gave no answer.]"), Summary: plain.Short(answer, 60)}, nil
		},
	})
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
