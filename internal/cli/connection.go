package cli

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"suna/internal/client"
	"suna/internal/protocol"
)

// dial makes a new connection to the server, or to the daemon, starting it if need be.
func (a *app) dial(ctx context.Context) (*client.Client, error) {
	caller := a.caller
	// --trust accepts what is there at the launch, so it does not hold for a reconnection.
	caller.Trust = caller.Trust && !a.connected.Load()
	c, err := a.dialAs(ctx, caller)
	if err == nil {
		a.connected.Store(true)
	}
	return c, err
}

func (a *app) dialAs(ctx context.Context, caller protocol.Caller) (*client.Client, error) {
	if a.server != "" {
		return client.Server{URL: a.server, Token: a.env.Get("SUNA_TOKEN"), Dir: caller.Dir, Env: a.env, ConfigFile: a.configPath()}.Dial(ctx)
	}
	return client.Dial(ctx, a.folder, caller)
}

// Call makes the app a protocol.Conn, which connects on first use.
func (a *app) Call(ctx context.Context, method string, params, result any) (err error) {
	c, err := a.connect(ctx, nil)
	if err != nil {
		return err
	}
	err = c.Call(ctx, method, params, result)
	// A server's runs outlive its nodes, so following or stopping one does too.
	for a.server != "" && errors.Is(err, client.ErrLost) && (method == protocol.Events.Name || method == protocol.Cancel.Name) {
		if c, err = backoff.Retry(ctx, func() (*client.Client, error) {
			again, err := a.connect(ctx, c)
			if protocol.Code(err) == protocol.CodeUsage {
				err = backoff.Permanent(err)
			}
			return again, err
		}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second/4)), backoff.WithMaxElapsedTime(time.Minute)); err != nil {
			return err
		}
		err = c.Call(ctx, method, params, result)
	}
	return err
}

// connect returns the app's connection, making one if there is none or it is the lost one.
func (a *app) connect(ctx context.Context, lost *client.Client) (*client.Client, error) {
	a.connecting.Lock()
	defer a.connecting.Unlock()
	if a.client == lost {
		c, err := a.dial(ctx)
		if err != nil {
			return nil, err
		}
		a.client = c
	}
	return a.client, nil
}

func (a *app) close() {
	a.connecting.Lock()
	defer a.connecting.Unlock()
	if a.client != nil {
		a.client.Close()
	}
}
