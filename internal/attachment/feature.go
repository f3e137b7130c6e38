package attachment

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/tool"
)

// A courier brings files to a run's model, in the form that it can take.
type courier struct {
	run   *session.Run
	store sessionFiles
}

// Feature stores the long texts of a run's messages and the binary content of its
// results.
func (l *Library) Feature(r *session.Run) session.Feature {
	c := courier{r, sessionFiles{l, r.Session}}
	return session.Feature{BeforeMessage: c.beforeMessage, AfterCall: c.afterCall}
}

func (c courier) beforeMessage(ctx context.Context, in *protocol.Input) (err error) {
	in.Attachments = slices.Clone(in.Attachments)
	if err := c.spill(in); err != nil {
		return err
	}
	blind := false
	for i, a := range in.Attachments {
		// It may be from another session, such as a subtask's parent.
		if name := storedName(a); name != "" {
			if err := c.store.use(name); err != nil {
				return err
			}
		}
		if blind = blind || a.Image != nil && !c.run.Kit.Model.Images; a.File == "" {
			continue
		}
		where, err := c.deliver(ctx, a.File)
		if err != nil {
			return err
		}
		in.Attachments[i].Text += "\nThe whole of it is the file " + where
	}
	if !blind {
		return nil
	}
	in.Notes = append(in.Notes, protocol.Note{Key: "images", Text: "You cannot see images. If a model for spawn takes them, hand it the image by its number; if none does, tell the user."})
	return c.run.Notify(i18n.English("%s does not take images, so it can only hand them to a subtask on a model that does. If it does take them, add \"multimodal\" to its strengths.", c.run.Kit.Model.Ref()))
}

func storedName(a protocol.Attachment) string {
	if a.Image != nil {
		return a.Image.File
	}
	return a.File
}

// spill stores each text of a message that would fill half the window, and
// leaves its head and tail.
func (c courier) spill(in *protocol.Input) (err error) {
	size := len(in.Text)
	for _, a := range in.Attachments {
		size += len(a.Text)
	}
	if size < 4000 {
		return nil // with no need to know the window
	}
	room := c.run.Window() / 2
	if size <= room*agent.BytesPerToken {
		return nil
	}
	each := room / (len(in.Attachments) + 1)
	for i, a := range in.Attachments {
		if clipped := agent.Clip(a.Text, each); clipped != a.Text && err == nil {
			in.Attachments[i].Text = clipped
			in.Attachments[i].File, err = Save(c.store, []byte(a.Text), ".txt")
		}
	}
	if clipped := agent.Clip(in.Text, each); clipped != in.Text && err == nil {
		whole := protocol.Attachment{Name: "the message below, which was too long"}
		whole.File, err = Save(c.store, []byte(in.Text), ".txt")
		in.Text, in.Attachments = clipped, append(in.Attachments, whole)
	}
	return err
}

// deliver returns a path at which the run's tools find a stored file.
func (c courier) deliver(ctx context.Context, name string) (string, error) {
	m, err := c.run.Machine(ctx)
	if err != nil || !m.Info().Remote {
		return filepath.Join(string(c.store.Folder), name), err
	}
	data, err := c.store.Get(name)
	if err != nil {
		return "", err
	}
	where := path.Join(m.Info().Temp, name)
	return where, m.WriteFile(where, bytes.NewReader(data), 0o600)
}

// afterCall stores the images and other binary content of a result.
func (c courier) afterCall(ctx context.Context, _ protocol.ToolCall, _ string, out *tool.Output) {
	content := out.Images
	out.Images = nil
	for _, piece := range content {
		if err := c.keep(ctx, piece, out); err != nil {
			out.Text += fmt.Sprintf("\n[Content of type %s is left out: %v]", piece.MediaType, err)
		}
	}
}

func (c courier) keep(ctx context.Context, piece llm.Image, out *tool.Output) error {
	if IsImage(piece.Data) || strings.HasPrefix(piece.MediaType, "image/") && piece.MediaType != "image/svg+xml" {
		image, err := SaveImage(c.store, piece.Data)
		if err == nil {
			out.Images = append(out.Images, image)
		}
		return err
	}
	name, err := Save(c.store, piece.Data, Extension(piece.MediaType))
	if err != nil {
		return err
	}
	where, err := c.deliver(ctx, name)
	if err == nil {
		out.Text += fmt.Sprintf("\n[Content of type %s, %d bytes, is the file %s]", piece.MediaType, len(piece.Data), where)
	}
	return err
}
