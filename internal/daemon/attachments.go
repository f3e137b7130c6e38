package daemon

import (
	"context"

	"suna/internal/attachment"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/store"
)

func (c *caller) attachmentFolder() attachment.Folder {
	return attachment.Folder(c.folder.Join("attachments"))
}

type attachmentStore interface {
	attachment.Store
	Size() (files int, bytes int64)
}

// attachments returns where the caller's files are kept.
func (c *caller) attachments() attachmentStore {
	if c.tenant != nil {
		return store.Attachments{Store: c.store}
	}
	return c.attachmentFolder()
}

// takeAttachments stores what a message brings, or refuses the message.
func (c *caller) takeAttachments(in *protocol.Input) (err error) {
	for i, a := range in.Attachments {
		if in.Attachments[i], err = attachment.Take(c.attachments(), a); err != nil {
			return err
		}
	}
	return nil
}

func (s *setup) attachmentFeature(_ context.Context, r *session.Run) (session.Feature, error) {
	return attachment.Feature(r, s.attachments(), s.attachmentFolder()), nil
}
