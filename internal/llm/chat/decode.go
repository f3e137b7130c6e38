package chat

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"suna/internal/llm"
)

type chunk struct {
	Choices []struct {
		Delta  delta           `json:"delta"`
		Finish string          `json:"finish_reason"`
		Usage  *usage          `json:"usage"` // Kimi
		Error  json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *usage `json:"usage"`

	Error   json.RawMessage `json:"error"`
	Message json.RawMessage `json:"message"` // an error with no wrapper
	MiniMax struct {
		Status int `json:"status_code"`
	} `json:"base_resp"`
}

type delta struct {
	Content          json.RawMessage `json:"content"` // a string or parts
	Refusal          string          `json:"refusal"`
	ReasoningContent string          `json:"reasoning_content"`
	Reasoning        string          `json:"reasoning"`
	ReasoningText    string          `json:"reasoning_text"`
	Details          []detail        `json:"reasoning_details"`
	Calls            []callDelta     `json:"tool_calls"`
	Extra            json.RawMessage `json:"extra_content"`
}

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"` // a string, or from some servers the object itself
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CacheHits int `json:"prompt_cache_hit_tokens"`
	Cached    int `json:"cached_tokens"`
}

type decoder struct {
	draft    *llm.Draft
	tags     tagSplitter
	field    string
	details  []*growingDetail
	calls    []*pendingCall
	extra    json.RawMessage // arrived before its call
	finished bool
}

type pendingCall struct {
	*llm.DraftCall
	index *int
	extra json.RawMessage
}

type growingDetail struct {
	detail
	text, summary strings.Builder
}

func (*wire) Decoder(draft *llm.Draft) llm.Decoder {
	return &decoder{draft: draft, tags: tagSplitter{draft: draft}}
}

func (d *decoder) Event(data string) (last bool, err error) {
	if data == "[DONE]" {
		d.finished = true
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal([]byte(data), &c); err != nil {
		return false, err
	}
	failed := isSet(c.Error) || isSet(c.Message) && c.Choices == nil || c.MiniMax.Status != 0
	if len(c.Choices) > 0 {
		choice := &c.Choices[0]
		c.Usage = cmp.Or(c.Usage, choice.Usage)
		if err := d.delta(&choice.Delta); err != nil {
			return false, err
		}
		d.finished = d.finished || choice.Finish != ""
		switch choice.Finish {
		case "length", "model_length", "max_tokens":
			d.draft.Stop = llm.CutOff
		case "content_filter", "sensitive":
			d.draft.Stop = llm.Refused
		case "error", "network_error", "insufficient_system_resource", "abort":
			if !failed && !isSet(choice.Error) {
				return false, llm.StreamError("the reply ended with " + choice.Finish)
			}
		}
		failed = failed || isSet(choice.Error)
	}
	if u := c.Usage; u != nil && u.Prompt+u.Completion > 0 {
		d.draft.Usage = llm.Usage{
			Input:      u.Prompt,
			Output:     max(u.Completion, u.Total-u.Prompt), // xAI and Gemini leave reasoning out of the first
			Cached:     cmp.Or(u.Details.Cached, u.CacheHits, u.Cached),
			CacheWrite: u.Details.CacheWrite,
		}
	}
	if failed {
		return false, llm.StreamError(data)
	}
	return false, nil
}

func (d *decoder) delta(in *delta) error {
	switch {
	case in.ReasoningContent != "":
		d.think("reasoning_content", in.ReasoningContent)
	case in.Reasoning != "":
		d.think("reasoning", in.Reasoning)
	case in.ReasoningText != "":
		d.think("reasoning_text", in.ReasoningText)
	}
	for _, piece := range in.Details {
		d.detail(piece)
	}
	if err := d.content(in.Content); err != nil {
		return err
	}
	if in.Refusal != "" {
		d.draft.Say(in.Refusal)
		d.draft.Stop = llm.Refused
	}
	for _, piece := range in.Calls {
		d.call(piece)
	}
	if isSet(in.Extra) {
		d.extra = in.Extra
	}
	return nil
}

func (d *decoder) think(field, text string) {
	d.field = field
	d.draft.Think(text)
}

func (d *decoder) content(raw json.RawMessage) error {
	if !isSet(raw) {
		return nil
	}
	if raw[0] != '[' {
		d.tags.write(unquote(raw))
		return nil
	}
	var parts []part
	if err := json.Unmarshal(raw, &parts); err != nil {
		return err
	}
	for _, p := range parts {
		for _, thought := range p.Thinking {
			d.think(inParts, thought.Text)
		}
		d.tags.write(p.Text)
	}
	return nil
}

// detail joins the pieces of one text or summary, since its signature covers the whole.
func (d *decoder) detail(piece detail) {
	if d.field == "" {
		d.draft.Think(piece.Text + piece.Summary)
	}
	var whole *growingDetail
	if n := len(d.details); n > 0 {
		whole = d.details[n-1]
	}
	if whole == nil || piece.Data != "" || piece.Type != whole.Type || !sameIndex(piece.Index, whole.Index) {
		whole = &growingDetail{detail: piece}
		d.details = append(d.details, whole)
	}
	whole.text.WriteString(piece.Text)
	whole.summary.WriteString(piece.Summary)
	whole.Signature = cmp.Or(piece.Signature, whole.Signature)
	whole.ID, whole.Format = cmp.Or(whole.ID, piece.ID), cmp.Or(whole.Format, piece.Format)
}

func (d *decoder) call(piece callDelta) {
	call, arguments := d.continued(piece), unquote(piece.Function.Arguments)
	// A name and an opening brace after whole arguments are either the same call
	// said again, or another that neither index nor ID tells apart.
	if call != nil && piece.Function.Name != "" && strings.HasPrefix(arguments, "{") && json.Valid([]byte(call.Arguments.String())) {
		if was := call.Arguments.String(); piece.Function.Name == call.Name && (was == arguments || was == "{}") {
			call.Arguments.Reset()
		} else {
			call = nil
		}
	}
	if call == nil {
		if piece.ID == "" && piece.Function.Name == "" && arguments == "" {
			if isSet(piece.Extra) {
				d.extra = piece.Extra
			}
			return
		}
		if n := len(d.calls); n > 0 {
			d.draft.Announce(d.calls[n-1].DraftCall)
		}
		call = &pendingCall{DraftCall: d.draft.StartCall("", ""), index: piece.Index}
		d.calls = append(d.calls, call)
	}
	call.ID, call.Name = cmp.Or(call.ID, piece.ID), cmp.Or(call.Name, piece.Function.Name)
	call.Arguments.WriteString(arguments)
	if isSet(piece.Extra) {
		call.extra = piece.Extra
	}
}

// continued returns the call that a piece belongs to, or nil if it starts one.
func (d *decoder) continued(piece callDelta) *pendingCall {
	for _, call := range slices.Backward(d.calls) {
		if (piece.Index == nil || sameIndex(piece.Index, call.index)) && (piece.ID == "" || call.ID == "" || piece.ID == call.ID) {
			return call
		}
	}
	return nil
}

func (d *decoder) End() error {
	if !d.finished {
		return io.ErrUnexpectedEOF
	}
	kept := replay{Field: d.field}
	if d.tags.end() {
		kept.Field = cmp.Or(kept.Field, inTags)
	}
	for _, whole := range d.details {
		whole.Text, whole.Summary = whole.text.String(), whole.summary.String()
		kept.Details = append(kept.Details, whole.detail)
	}
	for _, call := range d.calls {
		kept.Extras = append(kept.Extras, call.extra)
	}
	if len(kept.Extras) > 0 && kept.Extras[0] == nil {
		kept.Extras[0] = d.extra
	}
	if !slices.ContainsFunc(kept.Extras, isSet) {
		kept.Extras = nil
	}
	if kept.Field != "" || kept.Details != nil || kept.Extras != nil {
		d.draft.Replay = llm.AppendJSON(nil, kept)
	}
	return nil
}

func sameIndex(a, b *int) bool { return a == b || a != nil && b != nil && *a == *b }

// unquote returns the text of a JSON string, and any other value as it is.
func unquote(raw json.RawMessage) (text string) {
	if len(raw) > 0 && json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
