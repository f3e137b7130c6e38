package anthropic

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"suna/internal/llm"
)

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   block  `json:"content_block"`
	Message struct {
		Usage *usage `json:"usage"`
	} `json:"message"`
	Delta struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
		StopDetails struct {
			Explanation string `json:"explanation"`
		} `json:"stop_details"`
	} `json:"delta"`
	Usage *usage          `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

type decoder struct {
	draft       *llm.Draft
	blocks      []*growingBlock
	byIndex     map[int]*growingBlock
	usage       usage
	stop        string
	explanation string
	finished    bool
}

type growingBlock struct {
	block
	text strings.Builder
	call *llm.DraftCall
}

func (*wire) Decoder(draft *llm.Draft) llm.Decoder {
	return &decoder{draft: draft, byIndex: map[int]*growingBlock{}}
}

func (d *decoder) Event(data string) (last bool, err error) {
	if data == "[DONE]" {
		return true, nil
	}
	// Counts are cumulative, so each that an event has overwrites the one before.
	e := event{Usage: &d.usage}
	e.Message.Usage = &d.usage
	err = json.Unmarshal([]byte(data), &e)
	if e.Type == "error" || e.Type == "" && e.Error != nil {
		return false, llm.StreamError(data)
	}
	if err != nil && (e.Type == "" || strings.HasPrefix(e.Type, "message_") || strings.HasPrefix(e.Type, "content_block_")) {
		return false, err // an event of an unknown type may have any shape
	}
	u := d.usage
	d.draft.Usage = llm.Usage{Input: u.Input + u.CacheWrite + u.CacheRead, Output: u.Output, Cached: u.CacheRead, CacheWrite: u.CacheWrite}
	switch b := d.byIndex[e.Index]; {
	case e.Type == "content_block_start":
		d.start(e.Index, e.Block)
	case e.Type == "content_block_delta" && b != nil:
		d.grow(b, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON)
		b.Signature += e.Delta.Signature
	case e.Type == "content_block_stop" && b != nil && b.call != nil:
		// The opening input is a placeholder, except from servers that send no deltas.
		if b.call.Arguments.Len() == 0 && len(b.Input) > len("null") {
			b.call.Arguments.Write(b.Input)
		}
		d.draft.Announce(b.call)
	case e.Type == "message_delta":
		d.stop, d.explanation = cmp.Or(e.Delta.StopReason, d.stop), cmp.Or(e.Delta.StopDetails.Explanation, d.explanation)
	case e.Type == "message_stop":
		d.finished = true
	}
	return d.finished, nil
}

func (d *decoder) start(index int, opening block) {
	b := &growingBlock{block: opening}
	d.blocks, d.byIndex[index] = append(d.blocks, b), b
	if b.Type == "tool_use" {
		b.call = d.draft.StartCall(b.ID, b.Name)
	}
	d.grow(b, b.Text)
	if b.Thinking != nil {
		d.grow(b, *b.Thinking)
	}
}

func (d *decoder) grow(b *growingBlock, piece string) {
	switch b.Type {
	case "text":
		b.text.WriteString(piece)
		d.draft.Say(piece)
	case "thinking":
		b.text.WriteString(piece)
		d.draft.Think(piece)
	case "tool_use":
		b.call.Arguments.WriteString(piece)
	}
}

func (d *decoder) End() error {
	if !d.finished {
		return io.ErrUnexpectedEOF
	}
	switch d.stop {
	case "model_context_window_exceeded":
		return &llm.Error{Kind: llm.Overflow, Message: "it filled up during the reply"}
	case "max_tokens":
		d.draft.Stop = llm.CutOff
	case "refusal": // what came before it is not to be used
		d.draft.Text.Reset()
		d.draft.Reasoning.Reset()
		d.draft.Stop, d.draft.Calls = llm.Refused, nil
		d.draft.Say(d.explanation)
		return nil
	}
	if kept := d.replay(); slices.ContainsFunc(kept, block.isThought) {
		d.draft.Replay = llm.AppendJSON(nil, kept)
	}
	return nil
}

// replay returns the blocks that the server would take back, in their order.
func (d *decoder) replay() (kept []block) {
	for _, b := range d.blocks {
		switch text := b.text.String(); {
		case b.Type == "text" && strings.TrimSpace(text) != "":
			kept = append(kept, block{Type: b.Type, Text: text})
		case b.Type == "thinking" && b.Signature != "":
			kept = append(kept, block{Type: b.Type, Thinking: &text, Signature: b.Signature})
		case b.Type == "redacted_thinking", b.Type == "tool_use":
			kept = append(kept, block{Type: b.Type, Data: b.Data})
		}
	}
	for len(kept) > 0 && kept[len(kept)-1].isThought() {
		kept = kept[:len(kept)-1]
	}
	return kept
}
