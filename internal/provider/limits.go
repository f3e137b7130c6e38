package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/provider/catalogue"
)

// describe gives a model its limits, abilities and price: those of the settings,
// else those of the catalogue.
func describe(m *llm.Model, settings config.Model) error {
	entry := lookUpEntry(*m)
	if strings.EqualFold(entry.Name, m.Name) && presetAt(m.BaseURL).Name != "" {
		m.Name = entry.Name
	}
	m.ContextWindow = cmp.Or(settings.ContextWindow, entry.Window)
	m.MaxOutput = cmp.Or(settings.MaxOutputTokens, usableOutput(entry.Output, m.ContextWindow))
	m.Images = entry.Images || slices.Contains(settings.Strengths, "multimodal")
	m.Thinking, m.Strengths, m.Price = entry.Thinking, settings.Strengths, entry.Price
	m.StallTimeout = time.Duration(settings.StallTimeout) * time.Second
	if settings.Price != nil {
		m.Price = new(llm.Price(*settings.Price))
	}
	if len(settings.Reasoning) == 0 {
		return nil
	}
	var err error
	if m.Extra, err = json.Marshal(settings.Reasoning); err != nil {
		return &config.Error{Key: "reasoning", Err: i18n.Errorf("cannot be sent to %s: %w", m.Ref(), err)}
	}
	return nil
}

// usableOutput lowers a model's greatest output to what is worth asking for:
// servers count the allowance against the window, and some against the quota.
func usableOutput(most, window int) int {
	const plenty = 64_000
	return min(most, plenty, cmp.Or(window/4, plenty))
}

func lookUpEntry(m llm.Model) catalogue.Entry {
	host, named := presetAt(m.BaseURL), presetNamed(m.Provider)
	if host.Name != "" {
		if entry, ok := catalogue.Find(host.vendor, m.Name); ok {
			return entry
		}
		return newerEntry(host.vendor, m.Name)
	}
	if named.selfHosted() {
		return catalogue.Entry{}
	}
	// Behind a gateway, a model that only its maker serves has its usual limits.
	// Its price is taken to be the usual one if the user called the gateway by the maker's name.
	for _, vendor := range []string{"anthropic", "openai", "gemini", "xai"} {
		if entry, ok := catalogue.Find(vendor, m.Name); ok {
			if vendor != named.vendor {
				entry.Price = nil
			}
			return entry
		}
	}
	return catalogue.Entry{}
}

// newerEntry is what can be assumed of a model that is newer than the catalogue.
func newerEntry(vendor, name string) catalogue.Entry {
	var generation int
	_, _ = fmt.Sscanf(name, "gpt-%d", &generation)
	switch {
	case vendor == "openai" && generation >= 5 && !strings.Contains(name, "chat"):
		return catalogue.Entry{Images: true, Thinking: llm.Adaptive}
	case vendor == "anthropic", vendor == "gemini":
		return catalogue.Entry{Images: true}
	}
	return catalogue.Entry{}
}
