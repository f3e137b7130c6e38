package provider

import (
	"net/url"
	"slices"
	"strings"

	"suna/internal/llm"
)

// A Preset is a provider that Suna knows.
type Preset struct {
	Name     string
	Label    string
	Protocol llm.Protocol
	BaseURL  string
	Model    string // a good first choice
	KeyVar   string // empty for a server that users run themselves

	aliases []string
	// baseVar is the variable by which the provider's own tools are pointed
	// elsewhere. Where it is set, the key in KeyVar was meant for that server.
	baseVar string
	regions []string // the provider's other hosts
	vendor  string   // its list in the catalogue
}

// presets are in the order in which a key in the environment selects the default.
var presets = []Preset{
	{
		Name: "anthropic", Label: "Anthropic", Protocol: llm.Anthropic, BaseURL: "https://api.anthropic.com",
		Model: "claude-sonnet-5", KeyVar: "ANTHROPIC_API_KEY", baseVar: "ANTHROPIC_BASE_URL", vendor: "anthropic",
	},
	{
		Name: "openai", Label: "OpenAI", Protocol: llm.Responses, BaseURL: "https://api.openai.com/v1",
		Model: "gpt-5.6-terra", KeyVar: "OPENAI_API_KEY", baseVar: "OPENAI_BASE_URL", vendor: "openai",
	},
	{
		Name: "deepseek", Label: "DeepSeek", Protocol: llm.Chat, BaseURL: "https://api.deepseek.com",
		Model: "deepseek-v4-pro", KeyVar: "DEEPSEEK_API_KEY", vendor: "deepseek",
	},
	{
		Name: "gemini", Label: "Google Gemini", Protocol: llm.Chat, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
		Model: "gemini-3.7-flash", KeyVar: "GEMINI_API_KEY", aliases: []string{"google"}, vendor: "gemini",
	},
	{
		Name: "qwen", Label: "Qwen", Protocol: llm.Chat, BaseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
		Model: "qwen3.7-plus", KeyVar: "DASHSCOPE_API_KEY", aliases: []string{"dashscope"}, vendor: "alibaba-singapore",
		regions: []string{"dashscope.aliyuncs.com", "dashscope-us.aliyuncs.com"},
	},
	{
		Name: "kimi", Label: "Kimi", Protocol: llm.Chat, BaseURL: "https://api.moonshot.ai/v1",
		Model: "kimi-k3", KeyVar: "MOONSHOT_API_KEY", aliases: []string{"moonshot"}, regions: []string{"api.moonshot.cn"}, vendor: "moonshot",
	},
	{
		Name: "glm", Label: "GLM (Z.ai)", Protocol: llm.Chat, BaseURL: "https://api.z.ai/api/paas/v4",
		Model: "glm-5.1", KeyVar: "ZAI_API_KEY", aliases: []string{"zai"}, vendor: "zai",
	},
	{
		Name: "zhipu", Label: "GLM (Zhipu)", Protocol: llm.Chat, BaseURL: "https://open.bigmodel.cn/api/paas/v4",
		Model: "glm-5.1", KeyVar: "ZHIPU_API_KEY", vendor: "zhipu",
	},
	{
		Name: "minimax", Label: "MiniMax", Protocol: llm.Anthropic, BaseURL: "https://api.minimax.io/anthropic",
		Model: "MiniMax-M2.7", KeyVar: "MINIMAX_API_KEY", regions: []string{"api.minimaxi.com"}, vendor: "minimax",
	},
	{
		Name: "openrouter", Label: "OpenRouter", Protocol: llm.Chat, BaseURL: "https://openrouter.ai/api/v1",
		Model: "anthropic/claude-sonnet-5", KeyVar: "OPENROUTER_API_KEY", vendor: "openrouter",
	},
	{
		Name: "xai", Label: "xAI", Protocol: llm.Chat, BaseURL: "https://api.x.ai/v1",
		Model: "grok-4.5", KeyVar: "XAI_API_KEY", vendor: "xai",
	},
	{
		Name: "mistral", Label: "Mistral", Protocol: llm.Chat, BaseURL: "https://api.mistral.ai/v1",
		Model: "mistral-medium-latest", KeyVar: "MISTRAL_API_KEY",
	},
	{
		Name: "groq", Label: "Groq", Protocol: llm.Chat, BaseURL: "https://api.groq.com/openai/v1",
		Model: "moonshotai/kimi-k2-instruct-0905", KeyVar: "GROQ_API_KEY", vendor: "groq",
	},
	{Name: "ollama", Label: "Ollama", Protocol: llm.Chat, BaseURL: "http://localhost:11434/v1"},
	{Name: "llamacpp", Label: "llama.cpp", Protocol: llm.Chat, BaseURL: "http://localhost:8080/v1", aliases: []string{"llama.cpp", "llama-cpp"}},
	{Name: "lmstudio", Label: "LM Studio", Protocol: llm.Chat, BaseURL: "http://localhost:1234/v1", aliases: []string{"lm-studio"}},
	{Name: "vllm", Label: "vLLM", Protocol: llm.Chat, BaseURL: "http://localhost:8000/v1"},
}

// presetNamed returns the preset of a provider, which is zero if there is none.
func presetNamed(name string) Preset {
	return findPreset(func(p Preset) bool { return p.Name == name || slices.Contains(p.aliases, name) })
}

// presetAt returns the hosted provider that an address belongs to, if any.
func presetAt(base string) Preset {
	if !strings.HasPrefix(base, "https://") {
		return Preset{}
	}
	host := hostOf(base)
	return findPreset(func(p Preset) bool {
		usual, _, _ := strings.Cut(strings.TrimPrefix(p.BaseURL, "https://"), "/")
		return !p.selfHosted() && (usual == host || slices.Contains(p.regions, host))
	})
}

func findPreset(match func(Preset) bool) Preset {
	if i := slices.IndexFunc(presets, match); i >= 0 {
		return presets[i]
	}
	return Preset{}
}

// selfHosted reports whether the preset is of a server that users run themselves.
func (p Preset) selfHosted() bool { return p.Name != "" && p.KeyVar == "" }

func hostOf(base string) string {
	u, err := url.Parse(base)
	if err != nil {
		return ""
	}
	return u.Hostname()
}
