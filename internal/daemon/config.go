package daemon

import (
	"context"

	"suna/internal/config"
	"suna/internal/protocol"
)

func (c *caller) setConfig(_ context.Context, p protocol.Setting) (protocol.None, error) {
	return protocol.None{}, config.SetText(c.configPath(), p.Key, p.Value)
}
