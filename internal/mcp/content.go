package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/plain"
	"suna/internal/protocol"
)

// maxFiles is how many images or other files of one result are kept.
const maxFiles = 8

// content gathers what a server sent as text and files.
type content struct {
	lines []string
	files []protocol.MCPFile
}

func (c *content) say(format string, args ...any) {
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
}

func (c *content) add(part sdk.Content) {
	switch part := part.(type) {
	case *sdk.TextContent:
		c.lines = append(c.lines, part.Text)
	case *sdk.ImageContent:
		c.addData(part.MIMEType, part.Data)
	case *sdk.AudioContent:
		c.addData(part.MIMEType, part.Data)
	case *sdk.ResourceLink:
		c.say("[resource %s: %s]", part.URI, cmp.Or(part.Description, part.Title, part.Name))
	case *sdk.EmbeddedResource:
		if part.Resource != nil {
			c.say("[resource %s]", part.Resource.URI)
			c.addResource(part.Resource)
		}
	}
}

func (c *content) addResource(r *sdk.ResourceContents) {
	if len(r.Blob) > 0 {
		c.addData(r.MIMEType, r.Blob)
	} else {
		c.lines = append(c.lines, r.Text)
	}
}

func (c *content) addData(mediaType string, data []byte) {
	switch {
	case utf8.Valid(data) && !slices.Contains(data, 0):
		c.lines = append(c.lines, string(data))
	case len(c.files) < maxFiles:
		c.files = append(c.files, protocol.MCPFile{MediaType: cmp.Or(mediaType, "application/octet-stream"), Data: data})
	default:
		c.say("[%d bytes of %s are left out]", len(data), cmp.Or(mediaType, "binary data"))
	}
}

func (s *Server) result(c content) protocol.MCPResult {
	return protocol.MCPResult{Text: s.redact(plain.Text(strings.Join(c.lines, "\n"))), Files: c.files}
}

func (s *Server) toolResult(called *sdk.CallToolResult) protocol.MCPResult {
	var c content
	for _, part := range called.Content {
		c.add(part)
	}
	var structured json.RawMessage
	if called.StructuredContent != nil {
		structured, _ = json.Marshal(called.StructuredContent) // it came from JSON
		// Servers are to repeat it as text, so it is sent on only where they do not.
		if len(c.lines) == 0 && len(c.files) == 0 {
			c.lines = []string{string(structured)}
		}
	}
	result := s.result(c)
	if result.Failed = called.IsError; structured != nil {
		if redacted := json.RawMessage(s.redact(string(structured))); json.Valid(redacted) {
			result.Structured = redacted
		}
	}
	return result
}
