package mcp

import (
	"context"

	"suna/internal/protocol"
	"suna/internal/session"
)

// Feature starts servers in the background, gives a run what they offer, and
// releases them at its end. Take stores what they attach to a message.
func Feature(ctx context.Context, r *session.Run, servers []*Server, take func(*protocol.Input) error) session.Feature {
	set := Set{Servers: servers, Ask: r.Question, Save: r.SaveOutput}
	feature := session.Feature{
		Facts: func(context.Context) []protocol.Note { return []protocol.Note{set.Overview()} },
		Close: func(protocol.RunEnd) { set.Release() },
	}
	if len(set.Servers) == 0 {
		return feature
	}
	set.Warm()
	if feature.Tools = set.Tools(); r.Kit.Role.MayUse("call_tool") {
		feature.Extras = set.Direct(r.Window)
	} else {
		feature.Extras = set.Chosen(ctx, r.Kit.Role)
	}
	feature.BeforeMessage = func(ctx context.Context, in *protocol.Input) error {
		// What the user names is read unasked, so no program or model may name it.
		if in.Piped || in.Auto || r.Parent != nil {
			return nil
		}
		own := len(in.Attachments)
		if err := set.AttachPrompt(ctx, in); err != nil {
			return err
		}
		for _, failure := range set.AttachResources(ctx, in) {
			if err := r.Notify(failure.Error()); err != nil {
				return err
			}
		}
		if len(in.Attachments) == own {
			return nil
		}
		return take(in)
	}
	return feature
}
