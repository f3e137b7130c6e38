package daemon

import (
	"context"

	"suna/internal/config"
	"suna/internal/protocol"
)

func (c *caller) setConfig(_ context.Context, p protocol.Setting) (protocol.None, error) {
	return protocol.None{}, config.SetText(c.configPath(), p.Key, p.Value)
}

// allowAlways saves the rules that a person wants to hold from now on.
func (c *caller) allowAlways(rules ...config.Rule) error {
	if c.tenant != nil {
		return c.tenant.Allow(rules...)
	}
	return config.Allow(c.configPath(), rules...)
}
