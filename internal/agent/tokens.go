package agent

import (
	"fmt"
	"strings"

	"suna/internal/llm"
	"suna/internal/protocol"
)

// Only the provider can count tokens, and it does so with each reply. What it
// has not counted yet is estimated, on the high side: three bytes a token holds
// for Chinese and for dense code, where English prose has four.
const (
	BytesPerToken    = 3
	tokensPerMessage = 8
	tokensPerImage   = 1600
)

func textTokens(text string) int { return len(text) / BytesPerToken }

func messageTokens(m *llm.Message) int {
	n := tokensPerMessage + textTokens(m.Text) + textTokens(m.Reasoning) + len(m.Images)*tokensPerImage
	for _, call := range m.Calls {
		n += tokensPerMessage + textTokens(call.Arguments)
	}
	return n
}

// Tokens returns the size of the next request.
func (c *Context) Tokens() int { return c.tokens }

// Shares estimates where the tokens go.
func (c *Context) Shares() []protocol.Share {
	shares := []protocol.Share{{Part: "system"}, {Part: "tools"}, {Part: "summary"}, {Part: "user"}, {Part: "replies"}, {Part: "results"}}
	if c.prefix != nil {
		shares[0].Tokens = textTokens(c.prefix.System)
		for _, spec := range c.prefix.Tools {
			shares[1].Tokens += textTokens(spec.Name+spec.Description) + len(spec.Schema)/BytesPerToken
		}
	}
	part := map[llm.Role]int{llm.User: 3, llm.Assistant: 4, llm.Tool: 5}
	for i, it := range c.items {
		if i == 0 && c.summary != "" {
			shares[2].Tokens = messageTokens(it.message)
		} else {
			shares[part[it.message.Role]].Tokens += messageTokens(it.message)
		}
	}
	return shares
}

func (c *Context) recount() {
	c.tokens = 0
	for _, share := range c.Shares() {
		c.tokens += share.Tokens
	}
}

// Clip shortens a text to about so many tokens, keeping its head and tail.
func Clip(text string, tokens int) string {
	half := tokens * BytesPerToken / 2
	if len(text) <= 2*half+100 {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out to fit the context window]\n%s",
		text[:half], len(text)-2*half, text[len(text)-half:]), "")
}
