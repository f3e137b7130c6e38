package daemon

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"suna/internal/i18n"
	"suna/internal/memory"
	"suna/internal/protocol"
	"suna/internal/session"
)

// learningTime bounds one extraction of memories.
const learningTime = 2 * time.Minute

// memoryFeature recalls memories with each message, and learns from the user's
// words after the run, so that no reply waits for it.
func (s *setup) memoryFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	if !s.config.Memory.Enabled || r.Parent != nil {
		return session.Feature{}, nil
	}
	l := &listener{run: r, profile: memory.Profile{Store: s.store, Keys: r.Kit.Keys}, deaf: s.conn == nil}
	return session.Feature{
		BeforeMessage: l.beforeMessage,
		Close: func(protocol.RunEnd) {
			if !l.due {
				return
			}
			r.Session.Go(func(ctx context.Context) {
				s.learning.Lock()
				defer s.learning.Unlock()
				ctx, cancel := context.WithTimeout(ctx, learningTime)
				defer cancel()
				if err := l.profile.Learn(ctx, r.Kit.Model.Ref(), r.Ask("memory")); err != nil {
					slog.Warn("cannot extract memories", "error", err)
				}
			})
		},
	}, nil
}

type listener struct {
	run     *session.Run
	profile memory.Profile
	deaf    bool // a trigger says the same thing every time
	due     bool
}

func (l *listener) beforeMessage(_ context.Context, in *protocol.Input) error {
	if !in.Piped && !l.deaf {
		if err := l.hear(in); err != nil {
			return err
		}
	}
	all, err := l.profile.Memories()
	in.Notes = append(in.Notes, memory.Recall(all, in.Text)...)
	return err
}

func (l *listener) hear(in *protocol.Input) error {
	r, first, conflicts := l.run, l.run.FirstMessage(), false
	if fact := memory.Requested(in.Text); fact != "" {
		saved, err := l.profile.Save("", fact)
		outcome := i18n.English("Remembered: %s", saved.Text)
		if err != nil {
			outcome = i18n.English("Not remembered: %s", err)
		}
		in.Notes = append(in.Notes, protocol.Note{Key: "remembering", Text: outcome})
		all, listErr := l.profile.Memories()
		if conflicts = err == nil && listErr == nil && memory.Conflicts(all, saved); !conflicts {
			return r.Notify(outcome)
		}
		if err := r.Notify(outcome); err != nil {
			return err
		}
	}
	due, err := l.profile.Hear(r.Kit.Model.Ref(), r.Session.ID(), in.Text, first && !conflicts)
	l.due = l.due || due || conflicts
	return err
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
