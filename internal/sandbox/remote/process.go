package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"suna/internal/sandbox"
)

// killPatience is how long Kill waits on a stalled connection. The request stays
// queued, and if it never arrives the agent's lease ends the command.
const killPatience = 15 * time.Second

type process struct {
	conn   *Conn
	handle int64
	// abandon stops waiting for a command that may still be there.
	abandon context.CancelCauseFunc

	exited, done chan struct{}
	status       int
	err          error
}

// Start does not wait for the machine. Why a command could not start is Wait's to say.
func (m *machine) Start(command sandbox.Command) (sandbox.Process, error) {
	if err := m.ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	m.changing, m.known = true, findings{}
	m.mu.Unlock()
	ctx, abandon := context.WithCancelCause(context.Background())
	p := &process{conn: m.conn, handle: m.conn.numbers.Add(1), abandon: abandon, exited: make(chan struct{}), done: make(chan struct{})}
	started := m.conn.send(request{Op: "start", Handle: p.handle, Shell: m.conn.info.Shell,
		Path: rawPath(command.Dir), Data: []byte(command.Script), Env: each(command.Env, toRaw)})
	go p.follow(ctx, started, command.Output)
	if m.box != nil && !m.box.adopt(p) {
		p.Kill()
		return nil, errClosed
	}
	return p, nil
}

// follow asks for output only as fast as it is taken, so a flood of it holds up
// its own command and not the connection.
func (p *process) follow(ctx context.Context, started pending, output io.Writer) {
	defer p.abandon(nil)
	poll := request{Op: "poll", Handle: p.handle}
	next := p.conn.send(poll)
	_, startErr := started(ctx)
	for exited := false; ; next = p.conn.send(poll) {
		r, err := next(ctx)
		if err != nil && exited {
			fmt.Fprintf(output, "\n[%v, which ends this command]\n", err)
			close(p.done)
			return
		} else if err != nil {
			p.err, r = explain(ctx, startErr, err), &reply{Exit: new(-1), Done: true}
		}
		if len(r.Data) > 0 {
			_, _ = output.Write(r.Data) // the command runs on whether or not anybody listens
		}
		if r.Done {
			close(p.done)
		}
		if !exited && (r.Exit != nil || r.Done) {
			if exited, p.status = true, -1; r.Exit != nil {
				p.status = *r.Exit
			}
			close(p.exited)
		}
		if r.Done {
			return
		}
	}
}

func explain(ctx context.Context, startErr, err error) error {
	switch {
	case errors.Is(err, ErrLost):
		return fmt.Errorf("%w. The command may have run in part or in full, and was not repeated; the next call reconnects", err)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case startErr != nil:
		return startErr
	}
	return err
}

func (p *process) Wait() (int, error) {
	<-p.exited
	return p.status, p.err
}

func (p *process) Done() <-chan struct{} { return p.done }

func (p *process) Kill() {
	select {
	case <-p.done:
		return
	default:
	}
	go p.conn.tell(request{Op: "kill", Handle: p.handle})
	select {
	case <-p.done:
	case <-time.After(killPatience):
		p.abandon(errors.New("the remote machine did not confirm that the command has ended"))
		<-p.done
	}
}
