package memory

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
)

// learningTime bounds one extraction of memories.
const learningTime = 2 * time.Minute

// A listener is memory's part in one run.
type listener struct {
	run        *session.Run
	profile    Profile
	learning   sync.Locker
	fromPerson bool
	due        bool // it is time to learn
}

// Feature recalls memories with each message of a run. If the messages come from a
// person it also learns from them, under a lock that the store's runs share.
func Feature(r *session.Run, store Store, learning sync.Locker, fromPerson bool) session.Feature {
	if r.Parent != nil {
		return session.Feature{}
	}
	l := &listener{run: r, profile: Profile{Store: store, Keys: r.Kit.Keys}, learning: learning, fromPerson: fromPerson}
	return session.Feature{BeforeMessage: l.beforeMessage, Close: func(protocol.RunEnd) {
		if l.due {
			r.Session.Go(l.learn) // so that no reply waits for it
		}
	}}
}

func (l *listener) learn(ctx context.Context) {
	l.learning.Lock()
	defer l.learning.Unlock()
	ctx, cancel := context.WithTimeout(ctx, learningTime)
	defer cancel()
	if err := l.profile.Learn(ctx, l.run.Kit.Model.Ref(), l.run.Ask("memory")); err != nil {
		slog.Warn("cannot extract memories", "error", err)
	}
}

func (l *listener) beforeMessage(_ context.Context, in *protocol.Input) error {
	if !in.Piped && l.fromPerson {
		if err := l.hear(in); err != nil {
			return err
		}
	}
	all, err := l.profile.Memories()
	in.Notes = append(in.Notes, Recall(all, in.Text)...)
	return err
}

func (l *listener) hear(in *protocol.Input) error {
	r, first, conflicts := l.run, l.run.FirstMessage(), false
	if fact := Requested(in.Text); fact != "" {
		saved, err := l.profile.Save("", fact)
		outcome := i18n.English("Remembered: %s", saved.Text)
		if err != nil {
			outcome = i18n.English("Not remembered: %s", err)
		}
		in.Notes = append(in.Notes, protocol.Note{Key: "remembering", Text: outcome})
		all, listErr := l.profile.Memories()
		if conflicts = err == nil && listErr == nil && Conflicts(all, saved); !conflicts {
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
