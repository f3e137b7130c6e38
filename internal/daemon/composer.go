package daemon

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"suna/internal/protocol"
	"suna/internal/tool/walk"
)

func (c *caller) prompts(context.Context, protocol.None) ([]string, error) {
	const most = 200
	return c.store.Prompts(c.Dir, most)
}

// files gives up on a huge tree early, since someone is waiting to type on.
func (c *caller) files(ctx context.Context, p protocol.FilesParams) ([]string, error) {
	const most, longest = 50_000, time.Second
	dir, err := c.directory(cmp.Or(p.Dir, "."))
	if err != nil {
		return nil, protocol.Usage(err)
	}
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	paths := []string{}
	err = walk.Walk(ctx, walk.OS{}, dir, walk.Options{Project: dir}, func(e walk.Entry) error {
		switch {
		case len(paths) == most:
			return fs.SkipAll
		case e.Ignored:
		case e.IsDir():
			paths = append(paths, e.Rel+"/")
		default:
			paths = append(paths, e.Rel)
		}
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return paths, err
}
