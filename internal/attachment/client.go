package attachment

import (
	"context"
	"slices"

	"suna/internal/llm"
)

// A request carries at most this many images and bytes of them.
const (
	requestImages = 40
	requestBytes  = 18 << 20
)

// WithImages gives a client the content of the images that messages name.
func WithImages(client llm.Client, store Store) llm.Client {
	return &imageClient{Client: client, store: store, loaded: map[*llm.Message]*llm.Message{}}
}

type imageClient struct {
	llm.Client
	store  Store
	loaded map[*llm.Message]*llm.Message // a message stays the same from request to request
}

func (c *imageClient) Reply(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	var shown []int
	var images, bytes int
	for i, m := range req.Messages {
		if len(m.Images) == 0 {
			continue
		}
		shown = append(shown, i)
		images, bytes = images+len(m.Images), bytes+weight(c.load(m))
		// The oldest go half at a time, since each change costs the provider's cache.
		for len(shown) > 1 && (images > requestImages || bytes > requestBytes) {
			for _, old := range shown[:len(shown)/2] {
				images, bytes = images-len(req.Messages[old].Images), bytes-weight(c.load(req.Messages[old]))
			}
			shown = shown[len(shown)/2:]
		}
	}
	if len(shown) > 0 {
		req.Messages = slices.Clone(req.Messages)
	}
	for _, i := range shown {
		req.Messages[i] = c.load(req.Messages[i])
	}
	return c.Client.Reply(ctx, req, emit)
}

func (c *imageClient) load(m *llm.Message) *llm.Message {
	if c.loaded[m] == nil {
		loaded := *m
		loaded.Images = slices.Clone(m.Images)
		for i, image := range m.Images {
			// For an image without data, the model is told that one is left out.
			loaded.Images[i].Data, _ = c.store.Get(image.File)
		}
		c.loaded[m] = &loaded
	}
	return c.loaded[m]
}

func weight(m *llm.Message) (bytes int) {
	for _, image := range m.Images {
		bytes += len(image.Data)
	}
	return bytes
}
