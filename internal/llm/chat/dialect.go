package chat

import (
	"net/url"
	"slices"
	"strings"

	"suna/internal/llm"
)

// A dialect is how one provider departs from the common ground.
type dialect struct {
	domains   []string
	providers []string // for when the provider is reached through another address

	thinking llm.Fields // what turns reasoning on, if not reasoning_effort

	newLimitName     bool // max_completion_tokens in place of max_tokens
	needsReasoning   bool // reasoning_content on every assistant message
	rejectsReasoning bool // no reasoning members on any
	needsSignature   bool // a thought signature on a reply's first call
	shortIDs         bool // call IDs are nine letters and digits
	alternates       bool // only the assistant may come before the user
	marksCache       bool // Claude caches only up to a cache_control mark
}

func dialects() []dialect {
	enabled := llm.Fields{"thinking": `{"type":"enabled"}`}
	always := llm.Fields{}
	return []dialect{
		{domains: []string{"openai.com", "azure.com"}, newLimitName: true},
		{domains: []string{"deepseek.com"}, providers: []string{"deepseek"}, thinking: enabled, needsReasoning: true},
		{domains: []string{"moonshot.ai", "moonshot.cn", "kimi.com"}, providers: []string{"moonshot", "kimi"}, thinking: enabled, needsReasoning: true},
		{domains: []string{"z.ai", "bigmodel.cn"}, providers: []string{"zai", "zhipu", "glm"}, thinking: llm.Fields{"thinking": `{"type":"enabled","clear_thinking":false}`}},
		{domains: []string{"aliyuncs.com"}, providers: []string{"qwen", "dashscope"}, thinking: llm.Fields{"enable_thinking": "true"}},
		{domains: []string{"minimax.io", "minimaxi.com"}, providers: []string{"minimax"}, thinking: llm.Fields{"reasoning_split": "true"}},
		{domains: []string{"openrouter.ai"}, providers: []string{"openrouter"}, thinking: llm.Fields{"reasoning": `{"effort":"medium"}`}, marksCache: true},
		{domains: []string{"generativelanguage.googleapis.com"}, providers: []string{"gemini"}, needsSignature: true},
		{domains: []string{"mistral.ai"}, providers: []string{"mistral"}, thinking: always, rejectsReasoning: true, shortIDs: true, alternates: true},
		{providers: []string{"vllm", "llamacpp"}, thinking: llm.Fields{"chat_template_kwargs": `{"enable_thinking":true}`}},
	}
}

func dialectOf(m llm.Model) dialect {
	host := ""
	if base, err := url.Parse(m.BaseURL); err == nil {
		host = "." + strings.ToLower(base.Hostname())
	}
	all := dialects()
	i := slices.IndexFunc(all, func(d dialect) bool {
		return slices.ContainsFunc(d.domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
	})
	if i < 0 {
		i = slices.IndexFunc(all, func(d dialect) bool { return slices.Contains(d.providers, m.Provider) })
	}
	var d dialect
	if i >= 0 {
		d = all[i]
	}
	if d.thinking == nil {
		d.thinking = llm.Fields{"reasoning_effort": `"medium"`}
	}
	d.marksCache = d.marksCache && strings.Contains(m.Name, "claude")
	return d
}
