package walk

import (
	"context"
	"errors"
	"io/fs"
	"time"
)

// Names lists the paths in a folder of this machine that no ignore file excludes.
// It gives up on a huge tree early, since someone is waiting to type on.
func Names(ctx context.Context, dir string) ([]string, error) {
	const most, longest = 300_000, 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	paths := []string{}
	err := Walk(ctx, OS{}, dir, Options{Project: dir}, func(e Entry) error {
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
