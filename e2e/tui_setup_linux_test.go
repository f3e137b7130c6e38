package e2e

import (
	"net"
	"net/http"
	"testing"
)

// The set-up page looks for local servers on their usual ports, so these tests
// run offline.

func TestTUIFirstRunSetsUpAModel(t *testing.T) {
	if !offline(t) {
		return
	}
	w := withoutModel(t)
	w.model.Key = "the-right-key"
	term := w.tui().sees("Set up a model", "Anthropic", "OpenAI Compatible", "suna demo").press("compat", enter).sees("Endpoint")
	term.paste(w.url+"/v1\n").press(enter, "a-wrong-key", enter).sees("Choose a model", "401").press(esc).sees("•••••••••••")
	lacks(t, term.screen(), "a-wrong-key")
	term.press(ctrl('u'), "the-right-key", enter).sees("small", "large").press("lar", enter).sees("Check and activate")
	term.press(up, "code, cheap", up, "lots", down, enter).sees("a number of tokens")
	term.press(up, ctrl('u'), "32k", down, enter).sees("Now using custom/large").send("hello").sees("re: hello")
	contains(t, w.read(w.data.Config()), "custom/large", "32000", "cheap")
	lacks(t, w.read(w.data.Config()), "the-right-key")
	contains(t, w.read(w.data.Credentials()), "the-right-key")
}

func TestTUIOffersAKeyFromTheEnvironment(t *testing.T) {
	if !offline(t) {
		return
	}
	w := newWorld(t)
	w.model.Models = []string{"listed-model"}
	w.setenv("OPENAI_API_KEY=dummy-openai-key", "OPENAI_BASE_URL="+w.url+"/v1")
	term := w.tui().send("/provider add").sees("a key was found").press("openai found", enter).sees("Choose a model", "listed-model")
	term.press(enter).sees("Check and activate", w.url)
}

func TestTUIKeepsAPromptUntilThereIsAModel(t *testing.T) {
	if !offline(t) {
		return
	}
	withoutModel(t).tui("chat", "my question").sees("Set up a model").press(esc).sees("› my question")
}

func TestTUIOffersARunningLocalServer(t *testing.T) {
	if !offline(t) {
		return
	}
	w := withoutModel(t)
	ollama, err := net.Listen("tcp", "127.0.0.1:11434")
	check(t, err)
	defer ollama.Close()
	go func() { _ = http.Serve(ollama, w.model) }()
	term := w.tui().sees("› ● Ollama", "running on this machine").press(enter).sees("Choose a model", "small").press(enter)
	term.sees("Check and activate").press(enter).sees("Now using ollama/small").send("hello").sees("re: hello")
}
