package provider

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/llm"
)

// source makes a caller with these two files, and variables separated by commas.
func source(t *testing.T, settings, credentials, env string) Source {
	t.Helper()
	folder := config.Folder(t.TempDir())
	if err := errors.Join(os.WriteFile(folder.Config(), []byte(settings), 0o600), os.WriteFile(folder.Credentials(), []byte(credentials), 0o600)); err != nil {
		t.Fatal(err)
	}
	return reload(t, Source{Folder: folder, Env: strings.Split(env, ",")})
}

func reload(t *testing.T, s Source) Source {
	t.Helper()
	var err error
	if s.Config, err = config.Load(s.Folder.Config()); err != nil {
		t.Fatal(err)
	}
	return s
}

func saved(provider, model string, lines ...string) string {
	return fmt.Sprintf("[[models]]\nprovider = %q\nmodel = %q\n%s\n", provider, model, strings.Join(lines, "\n"))
}

func TestOneVariableIsEnough(t *testing.T) {
	for _, p := range presets {
		if p.selfHosted() {
			continue
		}
		m, err := source(t, "", "", p.KeyVar+"= key\r").Resolve("")
		if err != nil || m.Provider != p.Name || m.APIKey != "key" || m.Protocol != p.Protocol || m.BaseURL != p.BaseURL {
			t.Errorf("%s: got %+v, %v", p.Name, m, err)
		}
		if p.vendor != "" && (m.ContextWindow == 0 || m.Price == nil) {
			t.Errorf("%s is not in the catalogue", m.Ref())
		}
	}
}

func TestResolve(t *testing.T) {
	const (
		elsewhere = "base_url = 'https://other.test/v1'"
		ownKey    = "[openai]\napi_key = 'saved'"
	)
	for _, test := range []struct{ name, settings, credentials, env, ref, want string }{
		{"variables alone", "", "", "SUNA_MODEL=Lab/org/M,SUNA_BASE_URL= https://other.test/v1/ ,SUNA_API_KEY=k", "", "lab/org/M openai_chat https://other.test/v1 k"},
		{"bare name at an address", "", "", "SUNA_MODEL=m,SUNA_BASE_URL=localhost:9/v1", "", "custom/m openai_chat http://localhost:9/v1 "},
		{"flag in place of SUNA_MODEL", "", "", "SUNA_BASE_URL=other.test,SUNA_API_KEY=k", "a/b", "a/b openai_chat https://other.test k"},
		{"whole endpoint", "", "", "SUNA_MODEL=a/b,SUNA_BASE_URL=https://other.test/v1/messages?x=1", "", "a/b anthropic https://other.test/v1?x=1 "},
		{"protocol", "", "", "SUNA_MODEL=a/b,SUNA_BASE_URL=other.test,SUNA_PROTOCOL= OpenAI_Responses", "", "a/b openai_responses https://other.test "},
		{"default protocol", "", "", "SUNA_MODEL=anthropic/b,SUNA_BASE_URL=other.test", "", "anthropic/b openai_chat https://other.test "},
		{"bare name", "", "", "SUNA_MODEL=a/b,SUNA_BASE_URL=other.test,SUNA_API_KEY=k", "c", "a/c openai_chat https://other.test k"},
		{"letter case", "", "", "OPENAI_API_KEY=k", " OpenAI/GPT-5 ", "openai/gpt-5 openai_responses https://api.openai.com/v1 k"},
		{"provider alone", "", "", "OPENAI_API_KEY=k,GROQ_API_KEY=g", "groq", "groq/moonshotai/kimi-k2-instruct-0905 openai_chat https://api.groq.com/openai/v1 g"},
		{"local server without its path", saved("ollama", "q", "base_url = 'http://box:11434'"), "", "", "", "ollama/q openai_chat http://box:11434/v1 "},
		{"saved name with a slash", saved("lab", "org/m", elsewhere), "", "", "org/m", "lab/org/m openai_chat https://other.test/v1 "},
		{"unsaved sibling", saved("lab", "m", elsewhere, "protocol = 'anthropic'"), "[Lab]\napi_key = 'k'", "", "n", "lab/n anthropic https://other.test/v1 k"},
		{"active model", "active_model = 'lab/n'\n" + saved("lab", "m", elsewhere), "", "OPENAI_API_KEY=k", "", "lab/n openai_chat https://other.test/v1 "},
		{"saved key alone", "", ownKey, "", "", "openai/gpt-5.6-terra openai_responses https://api.openai.com/v1 saved"},
		{"saved key first", "", ownKey, "OPENAI_API_KEY=k", "openai/x", "openai/x openai_responses https://api.openai.com/v1 saved"},
		{"SUNA_API_KEY before that", "", ownKey, "SUNA_MODEL=openai/x,SUNA_API_KEY=k", "", "openai/x openai_responses https://api.openai.com/v1 k"},
		{"known host by another name", saved("work", "x", "base_url = 'https://api.openai.com'"), "", "OPENAI_API_KEY=k", "", "work/x openai_responses https://api.openai.com/v1 k"},
		{"another region", saved("kimi", "x", "base_url = 'https://api.moonshot.cn/v1'"), "", "MOONSHOT_API_KEY=k", "", "kimi/x openai_chat https://api.moonshot.cn/v1 k"},

		// Keys stay with their hosts.
		{"variable, saved address", saved("openai", "x", elsewhere), "", "OPENAI_API_KEY=k", "", "openai/x openai_chat https://other.test/v1 "},
		{"variable, asked for", saved("openai", "x", elsewhere, "api_key_env = 'OPENAI_API_KEY'"), "", "OPENAI_API_KEY=k", "", "openai/x openai_chat https://other.test/v1 k"},
		{"variable, unencrypted", saved("openai", "x", "base_url = 'http://api.openai.com/v1'"), "", "OPENAI_API_KEY=k", "", "openai/x openai_chat http://api.openai.com/v1 "},
		{"any key, SUNA_BASE_URL", saved("openai", "x", "api_key_env = 'MINE'"), ownKey, "MINE=m,OPENAI_API_KEY=k,SUNA_BASE_URL=other.test", "", "openai/x openai_chat https://other.test "},
		{"saved key, saved address", saved("openai", "x", elsewhere), ownKey, "", "", "openai/x openai_chat https://other.test/v1 saved"},
		{"saved key, second address", saved("openai", "x", elsewhere) + saved("openai", "y"), ownKey, "", "x", "openai/x openai_chat https://other.test/v1 "},
		{"saved key with its host", saved("openai", "x", elsewhere), ownKey + "\nhost = 'api.openai.com'", "", "", "openai/x openai_chat https://other.test/v1 "},
		{"saved key, name only in variables", "", "[lab]\napi_key = 'k'", "SUNA_MODEL=lab/m,SUNA_BASE_URL=other.test", "", "lab/m openai_chat https://other.test "},
		{"SUNA_API_KEY, other provider", "", "", "SUNA_MODEL=a/b,SUNA_BASE_URL=other.test,SUNA_API_KEY=k", "ollama/x", "ollama/x openai_chat http://localhost:11434/v1 "},
		{"the vendor's own address variable", "", "", "ANTHROPIC_API_KEY=k,ANTHROPIC_BASE_URL=https://other.test", "anthropic/x", "anthropic/x anthropic https://other.test k"},
		{"which a saved key ignores", "", ownKey, "OPENAI_BASE_URL=https://other.test", "openai/x", "openai/x openai_responses https://api.openai.com/v1 saved"},
	} {
		m, err := source(t, test.settings, test.credentials, test.env).Resolve(test.ref)
		if got := fmt.Sprint(m.Ref(), " ", m.Protocol, " ", m.BaseURL, " ", m.APIKey); err != nil || got != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestResolveExplainsMistakes(t *testing.T) {
	for _, test := range []struct{ settings, env, ref, want string }{
		{"", "", "", "no model is set up yet"},
		{"", "", "gpt-5", "needs its provider"},
		{"", "", "opnai/gpt-5", "did you mean openai?"},
		{"", "", "ollama", "ollama/MODEL"},
		{"", "OPENAI_API_KEY=k", "deepseek/x", "set DEEPSEEK_API_KEY"},
		{"", "OPENAI_API_KEY=a\nb", "", "OPENAI_API_KEY: has a line break"},
		{"", "SUNA_BASE_URL=a.test", "", "set SUNA_MODEL"},
		{"", "SUNA_MODEL=a/b", "", "SUNA_MODEL: unknown provider"},
		{"", "SUNA_MODEL=a/b,SUNA_BASE_URL=sk-1", "", "SUNA_BASE_URL: must be an address"},
		{"", "SUNA_PROTOCOL=grpc", "", "SUNA_PROTOCOL: \"grpc\" is not one of"},
		{"", "SUNA_CONTEXT_WINDOW=big", "", "SUNA_CONTEXT_WINDOW: "},
		{"\nactive_model = 'lab/m'", "", "", "config.toml:2: active_model: unknown provider"},
		{saved("depseek", "m"), "", "", "config.toml:2: models.provider: unknown provider \"depseek\"; did you mean deepseek?"},
		{saved("work", "m", "base_url = 'https://api.openai.com/v1'"), "OPENAI_API_KEY=k,OPENAI_BASE_URL=a.test", "", "is for a.test"},
	} {
		if _, err := source(t, test.settings, "", test.env).Resolve(test.ref); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
	if _, err := source(t, "", "", "").Resolve(""); !errors.Is(err, ErrNoModel) || strings.Count(err.Error(), "\n") != 2 {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	s := source(t, saved("anthropic", "claude-sonnet-4-6", "context_window = 16000", "price = { input = 1, output = 2 }", "reasoning = { a = { b = 1 } }")+
		saved("gate", "claude-haiku-4-5", "base_url = 'gate.test'")+
		saved("ollama", "gpt-4o")+saved("ollama", "eyes", "strengths = ['multimodal']"), "", "ANTHROPIC_API_KEY=k,OPENAI_API_KEY=k")
	for ref, want := range map[string]string{
		"":                 `16000 4000 true adaptive &{1 2 0 0} {"a":{"b":1}}`,
		"claude-haiku-4-5": "200000 50000 true budgeted <nil> ",
		"ollama/gpt-4o":    "0 0 false  <nil> ",
		"eyes":             "0 0 true  <nil> ",
		"openai/gpt-7.1":   "0 0 true adaptive <nil> ",
	} {
		m, err := s.Resolve(ref)
		if got := fmt.Sprintf("%d %d %t %s %v %s", m.ContextWindow, m.MaxOutput, m.Images, m.Thinking, m.Price, m.Extra); err != nil || got != want {
			t.Errorf("%q: got %q, %v", ref, got, err)
		}
	}
	s.Env = append(s.Env, "SUNA_CONTEXT_WINDOW=32k")
	if m, _ := s.Resolve(""); m.ContextWindow != 32000 {
		t.Errorf("got %d", m.ContextWindow)
	}
}

func TestModelsAreThoseThatCanBeUsed(t *testing.T) {
	models, err := source(t, saved("deepseek", "keyless")+saved("zai", "a")+saved("ollama", "q"), "", "ZAI_API_KEY=k,XAI_API_KEY=k").Models()
	if got := refs(models); err != nil || !slices.Equal(got, []string{"zai/a", "ollama/q", "xai/grok-4.5"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func refs(models []llm.Model) (refs []string) {
	for _, m := range models {
		refs = append(refs, m.Ref())
	}
	return refs
}

func TestKeysAreKeptFromCommands(t *testing.T) {
	s := source(t, "sandbox.pass_env = ['GROQ_API_KEY']\n"+saved("ollama", "q", "api_key_env = 'MINE'"), "a.api_key = '5'",
		"PATH=/bin,OPENAI_API_KEY= 1,GROQ_API_KEY=2,MINE=3,SUNA_TOKEN=4")
	if got := s.CommandEnv(); !slices.Equal(got, config.Env{"PATH=/bin", "GROQ_API_KEY=2"}) {
		t.Errorf("got %q", got)
	}
	if got := s.Keys(); !slices.Equal(got, []string{"1", "2", "3", "4", "5"}) {
		t.Errorf("got %q", got)
	}
}
