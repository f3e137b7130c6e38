package skill

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
)

//go:embed review.txt
var reviewInstructions string

// Review has a model read as much of the skill as fits in so many bytes: the
// instructions, then scripts, then the rest. Its opinion only informs a person.
func (b *Bundle) Review(ctx context.Context, ask llm.Ask, budget int) ([]protocol.SkillFinding, error) {
	type file struct {
		Path string `json:"path"`
		Text string `json:"text"`
	}
	priority := func(f protocol.SkillFile) int {
		return slices.Index([]bool{f.Path == Manifest, isScript(f), true}, true)
	}
	var shown []file
	var unread []string
	for _, f := range slices.SortedStableFunc(slices.Values(b.Files), func(a, b protocol.SkillFile) int { return priority(a) - priority(b) }) {
		text, isText := TextIn(f)
		if !isText || len(text) > budget {
			unread = append(unread, f.Path)
			continue
		}
		shown, budget = append(shown, file{f.Path, text}), budget-len(text)
	}
	if slices.Contains(unread, Manifest) {
		return nil, errors.New(i18n.English("its SKILL.md is too long for this model to review"))
	}
	var prompt strings.Builder
	encoder := json.NewEncoder(&prompt)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(shown) // strings always encode
	reply, err := ask(ctx, reviewInstructions, prompt.String())
	if err != nil {
		return nil, err
	}
	var opinion struct{ Verdict, Reason string }
	_ = json.NewDecoder(strings.NewReader(reply[max(strings.IndexByte(reply, '{'), 0):])).Decode(&opinion) // no verdict is handled below
	var found findings
	switch reason := plain.Short(opinion.Reason, 500); strings.ToLower(opinion.Verdict) {
	case "safe":
		found.add(protocol.SkillNote, i18n.English("the model found nothing wrong: %s", reason))
	case "caution":
		found.add(protocol.SkillCaution, i18n.English("the model has doubts: %s", reason))
	case "danger":
		found.add(protocol.SkillDanger, i18n.English("the model thinks it harmful: %s", reason))
	default:
		return nil, errors.New(i18n.English("the model's review gave no verdict: %s", plain.Short(reply, 200)))
	}
	found.addList(protocol.SkillNote, unread, func(list string) string { return i18n.English("the model did not read: %s", list) })
	return found, nil
}
