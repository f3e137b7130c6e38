package team

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"suna/internal/daemon"
	"suna/internal/store"
)

func (n *node) startJobs() (err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(n.attend))
	river.AddWorker(workers, river.WorkFunc(n.keepSchedule))
	river.AddWorker(workers, river.WorkFunc(n.erase))
	n.jobs, err = river.NewClient(riverpgxv5.New(n.Pool), &river.Config{
		ID:         strconv.FormatInt(n.ID, 10), // by which Rescue knows a dead node's jobs
		Queues:     map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: river.QueueNumWorkersMax}},
		Workers:    workers,
		JobTimeout: -1,
		Logger:     store.Warnings(),
	})
	if err != nil {
		return err
	}
	return n.jobs.Start(n.dead)
}

// attend is the work of a run's job. The node that accepted the run starts on it
// without waiting for the queue, so the job usually only waits for the end. If
// that node goes first, the job's own takes the run over.
func (n *node) attend(ctx context.Context, job *river.Job[store.RunJob]) error {
	owner, call := job.Args.Owner, daemon.Attend(job.Args.Session)
	running, err := n.For(owner).Running(job.Args.Session)
	if running {
		_, err = n.relay.route(ctx, owner, call, func() (any, error) { return n.do(ctx, owner, call) })
	}
	if errors.Is(err, context.Canceled) {
		return river.JobSnooze(0) // for a node that stays
	}
	return err
}

// keepSchedule is the work of a trigger's job, which sleeps between firings.
func (n *node) keepSchedule(_ context.Context, job *river.Job[store.TriggerJob]) error {
	d, err := n.member(job.Args.Owner)
	if err != nil {
		return err
	}
	again, err := d.Schedules().Keep(job.Args.Trigger)
	if err != nil || again.IsZero() {
		return err
	}
	return river.JobSnooze(max(time.Until(again), 0))
}

// erase deletes whatever was written before every node had heard that its owner
// was erased, and then an account's sandboxes.
func (n *node) erase(ctx context.Context, job *river.Job[store.EraseJob]) error {
	select {
	case <-time.After(3 * tick):
	case <-ctx.Done():
		return river.JobSnooze(0)
	}
	err := n.DeleteRows(job.Args.Owner)
	if job.Args.Member == "" {
		err = errors.Join(err, n.server.RemoveSandboxes(ctx, job.Args.Account, job.Args.First))
	}
	if err != nil {
		slog.Error("cannot finish erasing, and will try again", "account", job.Args.Account, "error", err)
	}
	return err
}
