package guard

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/tool"
)

//go:embed review.txt
var reviewInstructions string

const (
	reviewTimeout = 30 * time.Second
	// A longer call goes to a person: a review of part of it would prove nothing.
	longestReviewedCall = 32 << 10
	longestUserWords    = 16 << 10
)

// A reviewCase is all that the reviewer sees. It has no tool output, which could
// instruct the reviewer, and as JSON nothing in it can pose as another part.
type reviewCase struct {
	UserMessages []string `json:"user_messages"`
	Call         struct {
		Tool string `json:"tool"`
		tool.Intent
	} `json:"call"`
	Concern string `json:"concern"`
	Risk    Risk   `json:"risk"`
}

type reviewAnswer struct {
	Decision   string `json:"decision"`
	Reason     string `json:"reason"`
	Suggestion string `json:"suggestion"`
}

// Reviewed has a model settle a verdict of Review as Allow, Ask or Deny. Any other
// verdict comes back as it is. A review that fails in any way asks.
func Reviewed(ctx context.Context, ask llm.Ask, c Call, intent tool.Intent, v Verdict) Verdict {
	if v.Decision != Review {
		return v
	}
	v.Decision = Ask
	if len(intent.Subject)+len(intent.Diff) > longestReviewedCall {
		v.Reason = i18n.English("too long to review: %s", v.Reason)
		return v
	}
	review := reviewCase{UserMessages: fitWords(c.UserWords), Concern: v.Reason, Risk: v.Risk}
	review.Call.Tool, review.Call.Intent = c.Tool, intent
	review.Call.Effects = c.Effects
	var prompt strings.Builder
	encoder := json.NewEncoder(&prompt)
	encoder.SetEscapeHTML(false) // a redirect must look like one
	_ = encoder.Encode(review)   // strings and flags always encode

	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	reply, err := ask(ctx, reviewInstructions, prompt.String())
	switch {
	case ctx.Err() != nil:
		v.Reason = i18n.English("the review took too long: %s", v.Reason)
		return v
	case err != nil:
		v.Reason = i18n.English("the review failed: %s", v.Reason)
		return v
	}

	answer := parseReview(reply)
	reason := cmp.Or(plain.Line(answer.Reason), v.Reason)
	switch strings.ToLower(strings.TrimSpace(answer.Decision)) {
	case "approve":
		v.Decision, v.Reason, v.Grants = Allow, i18n.English("the review approved: %s", reason), nil
	case "confirm":
		v.Reason = i18n.English("the review wants you to confirm: %s", reason)
	case "reject", "suggest":
		v.Decision, v.Reason, v.Grants = Deny, i18n.English("the review rejected this: %s", reason), nil
		if safer := plain.Text(answer.Suggestion); safer != "" {
			v.Reason = i18n.English("the review suggests a safer call: %s (%s)", safer, reason)
		}
	default:
		v.Reason = i18n.English("the review could not be read: %s", v.Reason)
	}
	return v
}

// parseReview reads the one JSON object in a reply, which models like to wrap in a
// fence or a sentence. Two objects are unreadable, since one may be a quotation.
func parseReview(reply string) reviewAnswer {
	if _, after, thought := strings.Cut(reply, "</think>"); thought && strings.HasPrefix(strings.TrimSpace(reply), "<think>") {
		reply = after
	}
	var answer reviewAnswer
	start, end := strings.IndexByte(reply, '{'), strings.LastIndexByte(reply, '}')
	if start < 0 || end < start || json.Unmarshal([]byte(reply[start:end+1]), &answer) != nil {
		return reviewAnswer{}
	}
	return answer
}

// fitWords bounds the user's messages. Each keeps its start and its end, where
// requests and limits usually stand, and short ones stay whole.
func fitWords(messages []string) []string {
	const shortest = 256
	if most := longestUserWords / shortest; len(messages) > most {
		messages = slices.Concat(messages[:most/4], []string{"[…]"}, messages[len(messages)-most*3/4:])
	}
	size := func(limit int) (total int) {
		for _, m := range messages {
			total += min(len(m), limit)
		}
		return total
	}
	limit := longestUserWords
	for limit > shortest && size(limit) > longestUserWords {
		limit /= 2
	}
	fitted := make([]string, len(messages))
	for i, m := range messages {
		if fitted[i] = m; len(m) > limit {
			fitted[i] = strings.ToValidUTF8(m[:limit/2]+" […] "+m[len(m)-limit/2:], "")
		}
	}
	return fitted
}
