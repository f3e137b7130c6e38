package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tool"
)

// Room is the space that a model has, in tokens.
type Room struct {
	Window    int
	MaxOutput int // 0 when unknown
}

// Limit is the size past which a request leaves too little room for its reply.
func (r Room) Limit() int { return r.Window - max(r.Window/5, min(r.MaxOutput, r.Window/3)) }

// ForResults is the room for the tool output of one step.
func (r Room) ForResults() int { return r.Window / 4 }

// The shares of the parts of a compacted context add up to about half the window.
func (r Room) forRecent() int  { return min(r.Window/6, 40_000) }
func (r Room) forKept() int    { return min(r.Window/6, 40_000) }
func (r Room) forWords() int   { return min(r.Window/8, 20_000) }
func (r Room) forSummary() int { return min(r.Window/10, 6_000) }

const shedOutput = "[Old output removed to save room. Run the call again if you need it.]"

// Shed returns a compaction that only drops old tool output, which takes no
// model. It returns nil unless that frees enough to last many steps, because
// each compaction costs the provider's cache.
func (c *Context) Shed(room Room) *protocol.Compaction {
	cut := c.cut(room.forRecent())
	if cut == len(c.items) {
		return nil
	}
	left := c.tokens
	for _, it := range c.items[:cut] {
		if c.sheddable(it) {
			left -= messageTokens(it.message) - tokensPerMessage - textTokens(shedOutput)
		}
	}
	if left > room.Window/2 {
		return nil
	}
	return &protocol.Compaction{Before: c.items[cut].seq, From: c.tokens, To: max(left, 0)}
}

func (c *Context) sheddable(it item) bool {
	return it.message.Role == llm.Tool && (len(it.message.Text) > 2*len(shedOutput) || len(it.message.Images) > 0) &&
		!slices.ContainsFunc(c.kept, func(d dated) bool { return d.seq == it.seq })
}

// cut returns where the latest items that fit in so many tokens begin. It never
// parts a result from its call.
func (c *Context) cut(tokens int) int {
	cut := len(c.items)
	for i, it := range slices.Backward(c.items) {
		if tokens -= messageTokens(it.message); tokens < 0 {
			break
		}
		if it.message.Role != llm.Tool {
			cut = i
		}
	}
	return cut
}

// A Digest is a compaction that waits for its summary. It shares nothing that
// changes with the Context, so the model can be asked without holding a lock.
type Digest struct {
	room     Room
	before   int64
	from     int // tokens now
	recent   int // tokens that stay
	summary  string
	old      []*llm.Message
	verbatim []string
}

// Digest picks what to summarise: all but the recent messages, or all there is.
// It returns nil if a summary would gain nothing.
func (c *Context) Digest(room Room, plan []tool.Step, all bool) *Digest {
	cut, first := c.cut(room.forRecent()), 0
	if c.summary != "" {
		first = 1
	}
	if all || cut <= first && c.tokens <= room.Limit() {
		cut = len(c.items)
	}
	if cut <= first {
		return nil
	}
	d := &Digest{room: room, from: c.tokens, summary: c.summary}
	for _, it := range c.items[first:cut] {
		d.old = append(d.old, it.message)
		d.before = max(d.before, it.seq+1)
	}
	shares := c.Shares()
	d.recent = shares[0].Tokens + shares[1].Tokens
	for _, it := range c.items[cut:] {
		d.recent += messageTokens(it.message)
	}
	d.verbatim = append(quote("user_message", c.words, d.before, room.forWords()),
		quote("instructions", c.kept, d.before, room.forKept())...)
	if len(plan) > 0 {
		var steps strings.Builder
		for _, step := range plan {
			fmt.Fprintf(&steps, "- [%s] %s\n", step.Status, step.Text)
		}
		d.verbatim = append(d.verbatim, Tag("plan", "", Clip(steps.String(), room.forSummary())))
	}
	return d
}

// quote returns the texts from before an entry that fit a budget. The first one
// tends to hold the task and its constraints, so it always has a place; the
// rest goes to the newest.
func quote(tag string, texts []dated, before int64, budget int) []string {
	texts = slices.DeleteFunc(slices.Clone(texts), func(d dated) bool { return d.seq >= before })
	if len(texts) == 0 {
		return nil
	}
	first := Tag(tag, texts[0].key, Clip(texts[0].text, budget/min(len(texts), 2)))
	budget -= textTokens(first)
	var rest []string
	for _, d := range slices.Backward(texts[1:]) {
		if budget <= tokensPerMessage {
			break
		}
		rest = append(rest, Tag(tag, d.key, Clip(d.text, budget)))
		budget -= textTokens(rest[len(rest)-1])
	}
	slices.Reverse(rest)
	return append([]string{first}, rest...)
}

// Summarise has a model write the Session State, reading the old messages in as
// many pieces as its window needs.
func (d *Digest) Summarise(ctx context.Context, ask llm.Ask) (*protocol.Compaction, error) {
	system := fmt.Sprintf(prompt("compact"), d.room.forSummary()/2)
	summary, rest := d.summary, transcript(d.old, d.room.Window/8)
	for piece := d.room.Window / 2 * BytesPerToken; rest != ""; {
		n := min(piece, len(rest))
		if line := strings.LastIndexByte(rest[:n], '\n'); n < len(rest) && line > n/2 {
			n = line + 1
		}
		answer, err := ask(ctx, system, Tag("state", "", summary)+"\n\n"+Tag("transcript", "", strings.ToValidUTF8(rest[:n], "")))
		if errors.Is(err, llm.ErrOverflow) && n > 2000 {
			piece = n / 2
			continue
		}
		if err != nil {
			return nil, err
		}
		if summary, rest = Clip(strings.TrimSpace(answer), d.room.forSummary()), rest[n:]; summary == "" {
			return nil, errors.New(i18n.English("the model wrote an empty summary"))
		}
	}
	message := strings.Join(slices.Concat([]string{prompt("state"), Tag("summary", "", summary)}, d.verbatim), "\n\n")
	return &protocol.Compaction{Before: d.before, Message: message, Summary: summary, From: d.from, To: d.recent + textTokens(message)}, nil
}

func transcript(messages []*llm.Message, tokensEach int) string {
	var b strings.Builder
	for _, m := range messages {
		if m.Text != "" {
			fmt.Fprintln(&b, Tag(string(m.Role), "", Clip(m.Text, tokensEach)))
		}
		for _, call := range m.Calls {
			fmt.Fprintln(&b, Tag("call", call.Name, Clip(call.Arguments, tokensEach)))
		}
	}
	return b.String()
}

func (c *Context) compact(compaction *protocol.Compaction) {
	cut := slices.IndexFunc(c.items, func(it item) bool { return it.seq >= compaction.Before })
	if cut < 0 {
		cut = len(c.items)
	}
	if compaction.Message == "" {
		for i, it := range c.items[:cut] {
			if c.sheddable(it) {
				c.items[i].message = &llm.Message{Role: llm.Tool, CallID: it.message.CallID, Text: shedOutput, IsError: it.message.IsError}
			}
		}
		c.tokens = compaction.To
		return
	}
	state := item{message: &llm.Message{Role: llm.User, Text: compaction.Message}}
	c.items = append([]item{state}, c.items[cut:]...)
	// The cache is lost anyway, so the next prefix can catch up on every note.
	c.summary, c.prefix, c.known = compaction.Summary, nil, map[string]string{}
	for _, d := range c.kept {
		c.known[d.key] = "" // it is quoted, if there was room, so it can still need taking back
	}
	for _, it := range c.items {
		c.learn(it.notes)
	}
	c.recount()
}
