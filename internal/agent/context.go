package agent

import (
	"fmt"
	"slices"
	"strings"

	"suna/internal/llm"
	"suna/internal/protocol"
)

// Context is what the model sees, derived from a session's log. Between
// compactions it only grows, so each request has the one before as its prefix.
type Context struct {
	prefix   *protocol.Prefix // nil when a new one must be frozen
	settings protocol.Settings
	items    []item
	summary  string // the model's part of the Session State in items[0], if any
	tokens   int

	open    []llm.Call      // the latest reply's calls, until all have results
	results map[string]item // those results, which may arrive in any order
	byUser  *protocol.ToolCall

	images []llm.Image       // all so far, by the numbers that the model knows
	known  map[string]string // a hash of each note in items, by key
	words  []dated           // all that the user has sent
	kept   []dated           // instructions that must outlive compaction
}

// An item is a message with the entry that it came from.
type item struct {
	seq     int64
	message *llm.Message
	notes   []protocol.Note
}

type dated struct {
	seq       int64
	key, text string
	piped     bool
}

// Apply adds the next entry of the log.
func (c *Context) Apply(e protocol.Event) {
	switch e.Type {
	case protocol.SettingsChanged:
		// The Guard's mode is the one setting that a note can convey.
		if c.settings.Guard = e.Settings.Guard; !c.settings.Equal(*e.Settings) {
			c.prefix = nil
		}
		c.settings = *e.Settings
	case protocol.PrefixFrozen:
		c.prefix = e.Prefix
		c.recount()
	case protocol.UserMessage:
		c.addInput(e.Seq, *e.Input)
	case protocol.ModelReplied:
		c.addReply(e.Seq, e.Reply.Reply)
	case protocol.ToolCalled:
		if e.Call.ByUser {
			c.byUser = e.Call
		}
	case protocol.ToolFinished:
		c.addResult(e.Seq, e.Result)
	case protocol.Compacted:
		c.compact(e.Compaction)
	}
}

func (c *Context) add(it item) {
	c.items = append(c.items, it)
	c.tokens += messageTokens(it.message)
	c.learn(it.notes)
}

func (c *Context) addInput(seq int64, in protocol.Input) {
	var parts []string
	var images []llm.Image
	for _, note := range in.Notes {
		parts = append(parts, Tag("note", "", note.Text))
		if note.Keep {
			c.keep(seq, note.Key, note.Text)
		}
	}
	for _, attachment := range in.Attachments {
		if attachment.Image != nil {
			attachment.Text = c.number(*attachment.Image)
			images = append(images, *attachment.Image)
		}
		parts = append(parts, Tag("attachment", attachment.Name, attachment.Text))
	}
	if in.Auto {
		parts = append(parts, Tag("note", "", in.Text))
	} else if in.Text != "" {
		parts = append(parts, in.Text)
		c.words = append(c.words, dated{seq: seq, text: in.Text, piped: in.Piped})
	}
	c.add(item{seq, &llm.Message{Role: llm.User, Text: strings.Join(parts, "\n\n"), Images: images}, in.Notes})
}

func (c *Context) addReply(seq int64, reply llm.Reply) {
	// Providers refuse a request that holds an empty message.
	if reply.Stop == llm.Refused || len(reply.Calls) == 0 && strings.TrimSpace(reply.Text) == "" {
		return
	}
	c.add(item{seq: seq, message: &reply.Message})
	c.open, c.results = reply.Calls, map[string]item{}
	if reply.Usage.Input > 0 {
		c.tokens = reply.Usage.Input + reply.Usage.Output
	}
}

func (c *Context) addResult(seq int64, result *protocol.ToolResult) {
	if call := c.byUser; call != nil && call.ID == result.ID {
		c.byUser = nil
		c.addInput(seq, protocol.Input{Attachments: []protocol.Attachment{
			{Name: "a command that the user ran", Text: "$ " + call.Subject + "\n" + result.Text},
		}})
		return
	}
	if result.Keep != "" {
		c.keep(seq, result.Keep, result.Text)
	}
	lines := []string{result.Text}
	for _, image := range result.Images {
		lines = append(lines, c.number(image))
	}
	c.results[result.ID] = item{seq: seq, message: &llm.Message{
		Role: llm.Tool, CallID: result.ID, Text: strings.Join(lines, "\n"), Images: result.Images, IsError: result.Failed,
	}}
	if len(c.results) == len(c.open) {
		for _, call := range c.open {
			c.add(c.results[call.ID])
		}
		c.open, c.results = nil, nil
	}
}

func (c *Context) keep(seq int64, key, text string) {
	c.kept = append(slices.DeleteFunc(c.kept, func(d dated) bool { return d.key == key }), dated{seq: seq, key: key, text: text})
}

// Kept is instructions that outlive compaction.
type Kept struct {
	Key, Text string
	InPlace   bool // they have not been through one, which may have cut them short
}

// Kept returns the latest instructions under each key.
func (c *Context) Kept() (all []Kept) {
	for _, d := range c.kept {
		all = append(all, Kept{d.key, d.text, slices.ContainsFunc(c.items, func(it item) bool { return it.seq == d.seq })})
	}
	return all
}

func (c *Context) learn(notes []protocol.Note) {
	for _, note := range notes {
		if c.known == nil {
			c.known = map[string]string{}
		}
		c.known[note.Key] = hash(note.Text)
	}
}

// Prefix returns the frozen start of each request, or nil if one must be frozen.
func (c *Context) Prefix() *protocol.Prefix { return c.prefix }

// Request returns the next request. There must be a prefix and no open call.
func (c *Context) Request(cacheKey string) llm.Request {
	messages := make([]*llm.Message, len(c.items))
	for i, it := range c.items {
		messages[i] = it.message
	}
	return llm.Request{CacheKey: cacheKey, System: c.prefix.System, Tools: c.prefix.Tools, Messages: messages}
}

// News returns the notes that the model does not know yet. A note without text
// withdraws an earlier one.
func (c *Context) News(notes []protocol.Note) []protocol.Note {
	var news []protocol.Note
	for _, note := range notes {
		known, ok := c.known[note.Key]
		if !ok && c.prefix != nil {
			known, ok = c.prefix.Knows[note.Key]
		}
		if note.Text == "" {
			if !ok {
				continue
			}
			note.Text = "What you were told about " + note.Key + " no longer applies."
		}
		if known != hash(note.Text) {
			news = append(news, note)
		}
	}
	return news
}

// Open returns the calls that have no result yet.
func (c *Context) Open() []llm.Call {
	if c.byUser != nil {
		return []llm.Call{{ID: c.byUser.ID, Name: c.byUser.Name}}
	}
	return slices.DeleteFunc(slices.Clone(c.open), func(call llm.Call) bool { return c.results[call.ID].message != nil })
}

// Len returns how many messages the model sees.
func (c *Context) Len() int { return len(c.items) }

// Unanswered reports whether it is the model's turn to speak.
func (c *Context) Unanswered() bool {
	return len(c.items) > 0 && c.items[len(c.items)-1].message.Role != llm.Assistant
}

// UserWords returns every message that the user typed, oldest first.
func (c *Context) UserWords() []string {
	var words []string
	for _, w := range c.words {
		if !w.piped {
			words = append(words, w.text)
		}
	}
	return words
}

// Tasks returns every message that the user typed or piped, oldest first.
func (c *Context) Tasks() (tasks []string) {
	for _, w := range c.words {
		tasks = append(tasks, w.text)
	}
	return tasks
}

// Images returns every image of the conversation, in the order of their numbers.
func (c *Context) Images() []llm.Image { return c.images }

// number gives an image the number by which the model can hand it to a subtask.
func (c *Context) number(image llm.Image) string {
	c.images = append(c.images, image)
	return fmt.Sprint("Image ", len(c.images)-1)
}
