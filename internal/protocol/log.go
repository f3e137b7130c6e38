package protocol

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// WholeLog returns a session's state and every entry up to it. It asks for several
// pages at a time: one message could not hold them all, and so the daemon reads
// the next while the client decodes the last.
func WholeLog(ctx context.Context, conn Conn, session string) (Page, error) {
	const pageSize, atOnce = 500, 4
	last, err := Log.Call(ctx, conn, LogParams{Session: session, Limit: pageSize})
	earlier := last.State.Seq - int64(len(last.Entries))
	if err != nil || earlier == 0 {
		return last, err
	}
	whole := Page{State: last.State, Entries: make([]Event, last.State.Seq)}
	copy(whole.Entries[earlier:], last.Entries)
	pages, ctx := errgroup.WithContext(ctx)
	pages.SetLimit(atOnce)
	for end := earlier; end > 0; end -= pageSize {
		pages.Go(func() error {
			page, err := Log.Call(ctx, conn, LogParams{Session: last.State.ID, Before: end + 1, Limit: pageSize})
			copy(whole.Entries[max(end-pageSize, 0):end], page.Entries)
			return err
		})
	}
	return whole, pages.Wait()
}
