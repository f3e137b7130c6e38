package tool_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"suna/internal/llm"
	"suna/internal/tool"
)

type input struct {
	Path  string            `json:"path" jsonschema:"Where"`
	Count int               `json:"count,omitempty"`
	Mode  string            `json:"mode,omitempty" enum:"a,b"`
	Tags  map[string]string `json:"tags,omitempty"`
	Free  json.RawMessage   `json:"free,omitempty"`
	Items []struct {
		Text string `json:"text"`
	} `json:"items,omitempty"`
}

func echo(name string) tool.Tool {
	return tool.New(tool.Def[input]{Name: name, Run: func(_ context.Context, _ *tool.Env, in input) (tool.Output, error) {
		text, err := json.Marshal(in)
		return tool.Output{Text: string(text)}, err
	}})
}

func call(m *tool.Manager, name, arguments string) string {
	action, err := m.Prepare(context.Background(), nil, llm.Call{Name: name, Arguments: arguments})
	if err != nil {
		return err.Error()
	}
	out, _ := action.Run(context.Background(), nil)
	return out.Text
}

func TestSchemaIsPlainAndOrdered(t *testing.T) {
	const want = `{"type":"object","properties":{"path":{"type":"string","description":"Where"},"count":{"type":"integer"},` +
		`"mode":{"type":"string","enum":["a","b"]},"tags":{"type":"object"},"free":{"type":"object"},` +
		`"items":{"type":"array","items":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}}},"required":["path"]}`
	if got := string(echo("echo").Spec().Schema); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := string(tool.New(tool.Def[struct{}]{}).Spec().Schema); got != `{"type":"object","properties":{}}` {
		t.Errorf("with no arguments: %s", got)
	}
}

func TestArguments(t *testing.T) {
	m := tool.NewManager(echo("echo"))
	for arguments, want := range map[string]string{
		`{"path":""}`:                                    `{"path":""}`,
		`{"path":"p","count":10.0}`:                      `"count":10}`,
		`{"path":"p","count":null,"mode":""}`:            `{"path":"p"}`,
		`{"path":"p","free":{"n":12345678901234567891}}`: `12345678901234567891`,
		``:                                      "required argument path is missing",
		`{"path":null}`:                         "required argument path is missing",
		`{"Path":"p"}`:                          `unknown argument "Path"; expected: path, count,`,
		`{"path":1}`:                            "path must be of type string, not number",
		`{"path":"p","count":"3"}`:              "count must be of type integer, not string",
		`{"path":"p","count":1.5}`:              "count must be of type integer, not number",
		`{"path":"p","count":1e99}`:             "count is too large",
		`{"path":"p","mode":"c"}`:               `mode must be one of a, b, not "c"`,
		`{"path":"p","tags":{"k":1}}`:           "tags.k must be of type string",
		`{"path":"p","items":[{"text":""},{}]}`: "items[1].text is missing",
		`{"path":"p","items":[null]}`:           "items[0] must be of type object, not null",
		`{"path":"p`:                            "not valid JSON",
		`{"path":"p"}{"path":"q"}`:              "not valid JSON",
		`[]`:                                    "the arguments must be of type object, not array",
	} {
		if got := call(m, "echo", arguments); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}

func TestOnly(t *testing.T) {
	all := tool.NewManager(echo("a"), echo("b"), echo("c"))
	some, err := all.Only([]string{"c", "a", "c"})
	if err != nil {
		t.Fatal(err)
	}
	if got := call(some, "b", "{}"); got != `there is no tool named "b"; the tools are a, c` {
		t.Error(got)
	}
	if _, err := all.Only([]string{"d"}); err == nil {
		t.Error("an unknown name was accepted")
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"path":"p","count":1,"items":[{"text":"t"}],"tags":{"a":"b"}}`)
	echo := echo("echo")
	f.Fuzz(func(t *testing.T, arguments string) {
		if _, err := echo.Prepare(t.Context(), nil, arguments); err != nil {
			return
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(strings.TrimSpace(arguments)), &object); err != nil || !strings.HasPrefix(string(object["path"]), `"`) {
			t.Errorf("accepted %q", arguments)
		}
	})
}
