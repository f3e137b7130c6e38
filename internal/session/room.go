package session

import (
	"cmp"
	"context"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

// anyModelHolds is a number of tokens that fits in every window, so a first
// request need not wait for a server to report its own.
const anyModelHolds = 3000

func (c *conversation) room() agent.Room {
	return agent.Room{Window: cmp.Or(c.window, c.Window()), MaxOutput: c.Kit.Model.MaxOutput}
}

// makeRoom compacts the context before it fills the window. If that fails, the
// request is still worth a try.
func (c *conversation) makeRoom(ctx context.Context) error {
	tokens := recall(c.Session, (*history).Tokens)
	if tokens < anyModelHolds || tokens <= c.room().Limit() || c.compactionFailed {
		return nil
	}
	compacted, err := c.compact(ctx, true, false)
	if err == nil || compacted || ctx.Err() != nil {
		return err
	}
	c.compactionFailed = true
	return c.Notify(i18n.English("Could not compact the conversation: %s", err))
}

// shrink answers a provider's overflow error, which shows that the window is
// smaller than the context, whatever was assumed.
func (c *conversation) shrink(ctx context.Context, all bool, overflow error) error {
	c.window = min(c.room().Window, recall(c.Session, (*history).Tokens))
	compacted, err := c.compact(ctx, !all, all)
	if err != nil {
		return i18n.Errorf("the context window is full, and compacting failed: %w", err)
	}
	if !compacted {
		return overflow
	}
	return nil
}

// compactNow compacts because the user asked.
func (c *conversation) compactNow(ctx context.Context) error {
	compacted, err := c.compact(ctx, false, false)
	if err != nil || compacted {
		return err
	}
	return c.Notify(i18n.English("there is nothing to compact yet"))
}

// compact logs a compaction, if one would gain anything. Until that entry is
// committed nothing has changed, so a failure loses nothing.
func (c *conversation) compact(ctx context.Context, mayShed, all bool) (bool, error) {
	s, room := c.Session, c.room()
	var compaction *protocol.Compaction
	if mayShed {
		compaction = recall(s, func(h *history) *protocol.Compaction { return h.Shed(room) })
	}
	if compaction == nil {
		digest := recall(s, func(h *history) *agent.Digest { return h.Digest(room, s.state.Plan, all) })
		if digest == nil {
			return false, nil
		}
		var err error
		if compaction, err = digest.Summarise(ctx, c.Ask("compaction")); err != nil {
			return false, err
		}
	}
	if err := s.Append(protocol.Event{Type: protocol.Compacted, Compaction: compaction}); err != nil {
		return false, err
	}
	_, err := c.brief(ctx)
	return true, err
}
