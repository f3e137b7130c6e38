package daemon

import (
	"cmp"
	"context"

	"suna/internal/protocol"
	"suna/internal/tool/walk"
)

func (c *caller) prompts(context.Context, protocol.None) ([]string, error) {
	const most = 200
	return c.store.Prompts(c.Dir, most)
}

func (c *caller) fileNames(ctx context.Context, p protocol.FilesParams) ([]string, error) {
	dir, err := c.directory(cmp.Or(p.Dir, "."))
	if err != nil {
		return nil, protocol.Usage(err)
	}
	return walk.Names(ctx, dir)
}
