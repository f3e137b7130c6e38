package acp

import (
	"context"
	"errors"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/client"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// A session is one that the editor has open. It is followed all that time, so the
// editor also sees what other clients do in it.
type session struct {
	*agent
	id     sdk.SessionId
	caller protocol.Caller
	menu   menu

	offering sync.Mutex
	offered  []sdk.AvailableCommand

	// mu also keeps events waiting while a prompt is submitted, so that the turn is
	// there to meet its own.
	mu     sync.Mutex
	daemon *client.Client // nil once it is lost, until the editor next wants something
	cursor protocol.Cursor
	state  protocol.State
	thread *thread
	turn   *turn                        // nil between prompts
	asking map[int64]context.CancelFunc // withdraws each question that the editor has
}

// open makes a session, or given an ID opens one and, with replay, shows its log.
func (a *agent) open(request context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer, replay bool) (*session, error) {
	a.keep(id, nil)
	s := &session{agent: a, id: id, caller: a.Caller, asking: map[int64]context.CancelFunc{}}
	s.caller.Dir, s.caller.Servers = dir, mcpServers(servers)
	daemon, err := a.Dial(request, s.caller)
	if err != nil {
		return nil, err
	}
	s.caller.Trust = false // it accepts what is there now, not at a reconnection
	page, err := s.read(request, daemon, replay)
	if err == nil {
		s.menu, err = loadMenu(request, daemon, page.State.Settings)
	}
	if err != nil {
		daemon.Close()
		return nil, err
	}
	if id == "" {
		s.id = sdk.SessionId(page.State.ID)
	}
	s.daemon, s.state, s.cursor = daemon, page.State, protocol.Cursor{Seq: page.State.Seq}
	s.thread = newThread(a.Lang, s.state.Settings.Dir, s.send)
	for _, e := range protocol.Unrewound(page.Entries) {
		s.thread.show(e)
	}
	a.keep(s.id, s)
	// An editor drops news of a session that it has not heard of, and the request's
	// context ends once it has been answered.
	context.AfterFunc(request, func() {
		s.offerCommands(daemon, page.State.Settings)
		s.mu.Lock()
		if s.state.Status != "" {
			s.showChanges(protocol.State{Settings: s.state.Settings})
		}
		s.syncQuestions()
		s.mu.Unlock()
		s.follow(daemon)
	})
	return s, nil
}

// read returns the state and maybe the log, after making the changes that flags ask for.
func (s *session) read(ctx context.Context, daemon protocol.Conn, replay bool) (page protocol.Page, err error) {
	if s.id != "" {
		if replay {
			page, err = protocol.WholeLog(ctx, daemon, string(s.id))
		} else {
			page, err = protocol.Log.Call(ctx, daemon, protocol.LogParams{Session: string(s.id)})
		}
		if protocol.Code(err) == protocol.CodeUsage {
			err = sdk.NewRequestError(codeNotFound, plain.Text(s.Lang.Translate(err.Error())), nil)
		}
		if err != nil || s.Settings == (protocol.Settings{}) {
			return page, err
		}
	}
	changes := s.Settings
	if page.State.Status.Live() {
		changes = protocol.Settings{Guard: changes.Guard}
	}
	state, err := protocol.Configure.Call(ctx, daemon, protocol.ConfigureParams{Session: page.State.ID, Settings: changes})
	if page.State.Settings = state.Settings; s.id == "" {
		page.State = state
	}
	return page, err
}

// send fails only when the editor has gone, which ends the program anyway.
func (s *session) send(update sdk.SessionUpdate) {
	_ = s.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update})
}

// connectLocked brings back a daemon that was lost. Only the editor's requests do
// that, or `suna stop` would have no lasting effect.
func (s *session) connectLocked(ctx context.Context) error {
	if s.daemon != nil {
		if _, err := protocol.Status.Call(ctx, s.daemon, protocol.None{}); !errors.Is(err, client.ErrLost) {
			return err
		}
		s.disconnectLocked(client.ErrLost)
	}
	daemon, err := s.Dial(ctx, s.caller)
	if err != nil {
		return err
	}
	page, err := protocol.Log.Call(ctx, daemon, protocol.LogParams{Session: s.state.ID})
	if err != nil {
		daemon.Close()
		return err
	}
	// A team server's run may still be waiting. With new entries, following will tell.
	if s.daemon = daemon; page.State.Seq == s.cursor.Seq {
		s.state = page.State
		s.syncQuestions()
	}
	go s.follow(daemon)
	return nil
}

func (s *session) disconnectLocked(why error) {
	if s.daemon != nil {
		s.daemon.Close()
	}
	s.daemon, s.state.Questions = nil, nil
	s.syncQuestions()
	s.endTurn(sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, why)
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.disconnectLocked(nil)
}

// follow passes events on for as long as a connection is the session's.
func (s *session) follow(daemon *client.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.daemon == daemon {
		p := protocol.EventsParams{Session: s.state.ID, Cursor: s.cursor, HoldMS: 20}
		s.mu.Unlock()
		batch, err := protocol.Events.Call(context.Background(), daemon, p)
		s.mu.Lock()
		switch {
		case s.daemon != daemon:
		case err != nil:
			s.thread.closeCalls()
			s.disconnectLocked(err)
		default:
			s.take(batch)
		}
	}
}

func (s *session) take(batch protocol.Batch) {
	var end *protocol.RunEnd
	for i, e := range batch.Events {
		if s.turn != nil && end == nil {
			if end = s.turn.pending.End(e, batch.Events[i+1:]); s.turn.typed && e.Seq == s.turn.pending.Entry {
				s.thread.shown[e.Seq] = true
			}
			if end != nil && end.Status != protocol.Limit {
				e.End = &protocol.RunEnd{} // the response says why it ended
			}
		}
		s.thread.show(e)
	}
	if s.cursor = batch.Cursor; batch.State != nil && batch.State.Seq == batch.Cursor.Seq {
		before := s.state
		s.state, s.thread.dir = *batch.State, batch.State.Settings.Dir
		s.showChanges(before)
		s.syncQuestions()
	}
	if end != nil {
		s.endTurn(response(*end, s.thread.stop))
		// By now servers have started, and the run may have brought trust or a skill.
		go s.offerCommands(s.daemon, s.state.Settings)
	}
}

// showChanges tells the editor how the state differs from an earlier one.
func (s *session) showChanges(before protocol.State) {
	now := s.state
	if now.Title != before.Title {
		s.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(now.Title)}})
	}
	if now.Context.Window > 0 && (now.Context != before.Context || now.Usage != before.Usage) {
		usage := &sdk.SessionUsageUpdate{Used: int64(now.Context.Used), Size: int64(now.Context.Window)}
		if now.Cost != nil {
			usage.Cost = &sdk.Cost{Amount: *now.Cost, Currency: "USD"}
		}
		s.send(sdk.SessionUpdate{UsageUpdate: usage})
	}
	if now.Settings.Guard != before.Settings.Guard {
		s.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.Settings.Guard)}})
	}
	if !now.Settings.Equal(before.Settings) {
		s.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: s.menu.options(s.Lang, now.Settings)}})
	}
}
