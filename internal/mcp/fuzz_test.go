package mcp

import "testing"

func FuzzParseProject(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "x", "args": [1, true, "${B:-c}"], "env": {"D": null}}, "e": {"type": "SSE", "url": "f"}}}`)
	f.Add("{\"servers\": {\"a\": 1}\n")
	f.Fuzz(func(t *testing.T, text string) {
		servers, _ := ParseProject("f", []byte(text))
		for _, d := range servers {
			if (d.Command == "") == (d.URL == "") || len(d.Extension().Findings) == 0 {
				t.Errorf("took %+v", d)
			}
		}
	})
}
