package responses

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"suna/internal/llm"
)

type event struct {
	Type     string          `json:"type"`
	Index    *int            `json:"output_index"`
	ItemID   string          `json:"item_id"`
	Delta    json.RawMessage `json:"delta"` // a string in the events that we know
	Item     json.RawMessage `json:"item"`
	Error    json.RawMessage `json:"error"`
	Response *response       `json:"response"`
}

type response struct {
	Status     string            `json:"status"`
	Output     []json.RawMessage `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached     int `json:"cached_tokens"`
			CacheWrite int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

// An item is what we read of an item of the output.
type item struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	Status    string `json:"status"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Encrypted string `json:"encrypted_content"`
	Summary   []part `json:"summary"`
	Content   []part `json:"content"`
}

// A slot is the place of one item in the output.
type slot struct {
	item
	index    int
	whole    json.RawMessage // once it is done
	streamed bool
	call     *llm.DraftCall
}

type decoder struct {
	draft    *llm.Draft
	slots    []*slot
	finished bool
}

func (*wire) Decoder(draft *llm.Draft) llm.Decoder { return &decoder{draft: draft} }

func (d *decoder) Event(data string) (last bool, err error) {
	if data == "[DONE]" {
		return true, nil
	}
	var e event
	if err := json.Unmarshal([]byte(data), &e); err != nil {
		return false, err
	}
	switch kind := strings.TrimPrefix(e.Type, "response."); kind {
	case "output_item.added", "output_item.done":
		return false, d.item(e.Index, e.Item, kind == "output_item.done")
	case "output_text.delta", "refusal.delta", "reasoning_summary_text.delta", "reasoning_text.delta", "function_call_arguments.delta":
		var piece string
		err = json.Unmarshal(e.Delta, &piece)
		d.grow(d.slot(e.Index, e.ItemID), kind, piece)
	case "reasoning_summary_part.added":
		// Each part opens with a heading, which must not run on from the last.
		if d.draft.Reasoning.Len() > 0 {
			d.draft.Think("\n\n")
		}
	case "completed", "incomplete", "failed":
		r := cmp.Or(e.Response, &response{})
		u := r.Usage
		d.draft.Usage = llm.Usage{Input: u.Input, Output: u.Output, Cached: u.Details.Cached, CacheWrite: u.Details.CacheWrite}
		if kind == "failed" || r.Status == "failed" {
			return false, llm.StreamError(data)
		}
		return true, d.finish(r, kind == "incomplete" || r.Status == "incomplete")
	case "error", "":
		if kind == "error" || e.Error != nil {
			err = llm.StreamError(data)
		}
	}
	return false, err
}

// slot finds an item by its index. llama.cpp gives none, and names a call only by
// its call ID; with neither an index nor an ID, the latest item is meant.
func (d *decoder) slot(index *int, id string) *slot {
	for _, s := range slices.Backward(d.slots) {
		if index != nil && s.index == *index || index == nil && (id == "" || s.key() == id || s.key() == "" && s.Type == "") {
			return s
		}
	}
	s := &slot{item: item{ID: id}, index: *cmp.Or(index, new(len(d.slots)))}
	d.slots = append(d.slots, s)
	return s
}

func (d *decoder) grow(s *slot, kind, piece string) {
	s.streamed = s.streamed || piece != ""
	switch kind {
	case "output_text.delta":
		d.draft.Say(piece)
	case "refusal.delta":
		d.draft.Say(piece)
		d.draft.Stop = llm.Refused
	case "function_call_arguments.delta":
		if s.call != nil {
			s.call.Arguments.WriteString(piece)
		}
	default:
		d.draft.Think(piece)
	}
}

func (d *decoder) item(index *int, raw json.RawMessage, done bool) error {
	var in item
	// An item of an unknown type may have any shape.
	if err := json.Unmarshal(raw, &in); err != nil && (in.Type == "" || in.isKnown()) {
		return err
	}
	d.update(d.slot(index, in.key()), in, raw, done)
	return nil
}

func (i item) key() string { return cmp.Or(i.ID, i.CallID) }

func (i item) isKnown() bool {
	return i.Type == "message" || i.Type == "reasoning" || i.Type == "function_call"
}

func (i item) isSame(other item) bool {
	return i.ID != "" && i.ID == other.ID || i.CallID != "" && i.CallID == other.CallID
}

// update takes in an item. One that is done is trusted over its deltas, which
// some servers do not send.
func (d *decoder) update(s *slot, in item, raw json.RawMessage, done bool) {
	s.item = in
	if in.Type == "function_call" && s.call == nil {
		s.call = d.draft.StartCall(in.CallID, in.Name)
	}
	if !done {
		return
	}
	s.whole = raw
	switch {
	case s.call != nil:
		s.call.ID, s.call.Name = cmp.Or(in.CallID, s.call.ID), cmp.Or(in.Name, s.call.Name)
		if in.Arguments != "" {
			s.call.Arguments.Reset()
			s.call.Arguments.WriteString(in.Arguments)
		}
		if in.Status == "incomplete" {
			d.draft.Stop = llm.CutOff
		} else {
			d.draft.Announce(s.call)
		}
	case s.streamed:
	case in.Type == "message":
		for _, p := range in.Content {
			d.grow(s, p.Type+".delta", p.Text+p.Refusal)
		}
	case in.Type == "reasoning":
		for _, p := range slices.Concat(in.Summary, in.Content) {
			d.grow(s, "reasoning_text.delta", p.Text)
		}
	}
}

func (d *decoder) finish(r *response, incomplete bool) error {
	d.finished = true
	spoke := d.draft.Text.Len() > 0
	for i, raw := range r.Output {
		var in item
		if json.Unmarshal(raw, &in) != nil {
			continue
		}
		// Gateways renumber and rename items here, which must not make them count twice.
		var s *slot
		if at := slices.IndexFunc(d.slots, func(s *slot) bool { return s.isSame(in) }); at >= 0 {
			s = d.slots[at]
		} else {
			s = d.slot(&i, in.key())
		}
		s.streamed = s.streamed || spoke && in.Type == "message"
		// Azure may give encrypted reasoning only here.
		if s.whole == nil || s.Type == "reasoning" && s.Encrypted == "" && in.Encrypted != "" {
			d.update(s, in, raw, true)
		}
	}
	if incomplete {
		d.draft.Stop = llm.CutOff
		if r.Incomplete.Reason == "content_filter" {
			d.draft.Stop = llm.Refused
		}
	}
	return nil
}

func (d *decoder) End() error {
	if !d.finished {
		return io.ErrUnexpectedEOF
	}
	if kept := d.replay(); len(kept) > 0 && d.draft.Stop == "" {
		d.draft.Replay = llm.AppendJSON(nil, kept)
	}
	return nil
}

// replay returns the items that the server would take back, in their order.
func (d *decoder) replay() (kept []rawItem) {
	slices.SortStableFunc(d.slots, func(a, b *slot) int { return cmp.Compare(a.index, b.index) })
	// Reasoning that holds neither its text nor a sealed copy refers to a stored
	// response, and none is stored. Nor may an item's ID then refer to it.
	lost := slices.ContainsFunc(d.slots, func(s *slot) bool {
		return s.Type == "reasoning" && s.Encrypted == "" && len(s.Content) == 0
	})
	for _, s := range d.slots {
		var raw rawItem
		if json.Unmarshal(s.whole, &raw) != nil {
			return nil
		}
		if !s.isKnown() || lost && s.Type == "reasoning" {
			continue
		}
		if lost {
			delete(raw, "id")
		}
		delete(raw, "call_id")
		delete(raw, "arguments")
		kept = append(kept, raw)
	}
	for len(kept) > 0 && kept[len(kept)-1].is("reasoning") {
		kept = kept[:len(kept)-1]
	}
	return kept
}
