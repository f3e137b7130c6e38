package daemon

import (
	"context"
	"strings"

	"suna/internal/memory"
	"suna/internal/protocol"
	"suna/internal/session"
)

func (s *setup) memoryFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	if !s.config.Memory.Enabled {
		return session.Feature{}, nil
	}
	fromPerson := s.conn != nil // a trigger says the same thing every time
	return memory.Feature(r, s.store, &s.learning, fromPerson), nil
}

func (c *caller) memories(context.Context, protocol.None) ([]protocol.Memory, error) {
	return c.store.Memories()
}

func (c *caller) remember(_ context.Context, p protocol.MemoryParams) (protocol.Memory, error) {
	cfg, err := c.loadConfig()
	if err != nil {
		return protocol.Memory{}, err
	}
	return memory.Profile{Store: c.store, Keys: c.source(cfg).Keys()}.Save(strings.ToLower(p.ID), p.Text)
}

func (c *caller) forget(_ context.Context, p protocol.MemoryParams) (protocol.None, error) {
	return protocol.None{}, memory.Profile{Store: c.store}.Forget(strings.ToLower(p.ID))
}
