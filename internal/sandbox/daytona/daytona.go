// Package daytona is the sandbox on Daytona (daytona.io), reached through its
// HTTP API.
package daytona

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox/remote"
)

const defaultURL = "https://app.daytona.io/api"

type backend struct {
	api
	settings config.Daytona
	network  bool
}

// New returns the back end. Its key is the one in env, or else the saved one.
func New(settings config.Sandbox, env config.Env, saved config.Credential) (remote.Backend, error) {
	base, err := config.ParseURL(cmp.Or(settings.Daytona.BaseURL, env.Get("DAYTONA_API_URL"), defaultURL))
	if err != nil {
		return nil, &config.Error{Key: "sandbox.daytona.base_url", Err: err}
	}
	if saved.Host != "" && saved.Host != base.Host {
		saved.APIKey = ""
	}
	key, err := config.CleanKey(env.Get(config.DaytonaKeyVar))
	if err != nil {
		return nil, &config.Error{Key: config.DaytonaKeyVar, Err: err}
	} else if key = cmp.Or(key, saved.APIKey); key == "" {
		return nil, errors.New(i18n.English("the daytona sandbox needs a key for %s: set DAYTONA_API_KEY, or api_key under [daytona] in credentials.toml", base.Host))
	}
	client := &http.Client{
		Transport:     &http.Transport{Proxy: env.Proxy, IdleConnTimeout: 45 * time.Second, TLSHandshakeTimeout: 20 * time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &backend{api{strings.TrimSuffix(base.String(), "/"), key, client}, settings.Daytona, settings.Network}, nil
}

func (b *backend) Key() string {
	return fmt.Sprintf("daytona %s %x %t %q", b.base, sha256.Sum256([]byte(b.key)), b.network, b.settings.Dir)
}

// An instance is what Daytona calls a sandbox.
type instance struct {
	ID, Name, Snapshot string
	State, ErrorReason string
	Labels             map[string]string
	NetworkBlockAll    bool
	ToolboxProxyURL    string
}

func (i instance) owner() remote.Owner { return remote.OwnerOf(i.Labels) }

func (i instance) gone() bool { return i.State == "destroyed" || i.State == "destroying" }

type creation struct {
	Name             string            `json:"name"`
	Labels           map[string]string `json:"labels"`
	Snapshot         string            `json:"snapshot,omitempty"`
	User             string            `json:"user,omitempty"`
	Target           string            `json:"target,omitempty"`
	AutoStopInterval *int              `json:"autoStopInterval,omitempty"`
	NetworkBlockAll  bool              `json:"networkBlockAll,omitempty"`
}

func (b *backend) Connect(ctx context.Context, owner remote.Owner) (*remote.Conn, error) {
	conn, err := b.enter(ctx, owner)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errors.New(i18n.English("cannot work in the Daytona sandbox %s: %s", owner.Name(), err)))
	}
	return conn.Settle(ctx, cmp.Or(b.settings.Dir, remote.DefaultDir))
}

func (b *backend) enter(ctx context.Context, owner remote.Owner) (*remote.Conn, error) {
	found, err := b.bringUp(ctx, owner)
	if err != nil {
		return nil, err
	}
	toolbox := b.api
	toolbox.base = strings.TrimSuffix(found.ToolboxProxyURL, "/") + "/" + url.PathEscape(found.ID)
	if strings.HasPrefix(b.base, "https:") && !strings.HasPrefix(toolbox.base, "https:") {
		return nil, errors.New(i18n.English("its toolbox is not behind https, so the key is not sent there"))
	}
	stream, err := openStream(ctx, toolbox)
	if err != nil {
		return nil, err
	}
	return remote.Open(ctx, stream, false)
}

// bringUp takes a sandbox from whatever state it is in to started. It goes by
// name, since a search by label lags behind.
func (b *backend) bringUp(ctx context.Context, owner remote.Owner) (instance, error) {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		var found instance
		err := b.call(ctx, http.MethodGet, "/sandbox/"+owner.Name(), nil, &found)
		switch {
		case refusedWith(err, http.StatusNotFound), err == nil && found.gone():
			err = b.call(ctx, http.MethodPost, "/sandbox", creation{
				Name: owner.Name(), Labels: map[string]string{remote.AccountLabel: owner.Account, remote.ProjectLabel: owner.Project},
				Snapshot: b.settings.Snapshot, User: b.settings.User, Target: b.settings.Target,
				AutoStopInterval: b.settings.AutoStop, NetworkBlockAll: !b.network,
			}, nil)
		case err != nil:
		case found.owner() != owner:
			err = errors.New(i18n.English("a sandbox that is not Suna's has its name"))
		case !b.network && !found.NetworkBlockAll:
			err = errors.New(i18n.English("it was made with a network, and sandbox.network is false; `suna sandbox remove` lets a new one be made"))
		case found.State == "started":
			return found, nil
		case found.State == "error", found.State == "build_failed":
			err = errors.New(i18n.English("it has failed (%s); `suna sandbox remove` lets a new one be made", cmp.Or(found.ErrorReason, found.State)))
		case found.State == "stopped", found.State == "archived", found.State == "paused":
			err = b.call(ctx, http.MethodPost, "/sandbox/"+url.PathEscape(found.ID)+"/start", nil, nil)
		}
		// In a conflict, somebody else is making or starting it.
		if err != nil && !refusedWith(err, http.StatusConflict) {
			return found, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return found, ctx.Err()
		}
	}
}

func (b *backend) List(ctx context.Context, account string) (entries []remote.Entry, err error) {
	labels, err := json.Marshal(map[string]string{remote.AccountLabel: account})
	if err != nil {
		return nil, err
	}
	for query := (url.Values{"labels": {string(labels)}}); ; {
		var page struct {
			Items      []instance
			NextCursor string
		}
		if err := b.call(ctx, http.MethodGet, "/sandbox?"+query.Encode(), nil, &page); err != nil {
			return nil, fmt.Errorf("daytona: %w", err)
		}
		for _, i := range page.Items {
			if !i.gone() && i.owner().Account == account {
				entries = append(entries, remote.Entry{Owner: i.owner(), State: i.State, Place: i.Snapshot})
			}
		}
		if page.NextCursor == "" {
			return entries, nil
		}
		query.Set("cursor", page.NextCursor)
	}
}

func (b *backend) Remove(ctx context.Context, owner remote.Owner) (bool, error) {
	var found instance
	err := b.call(ctx, http.MethodGet, "/sandbox/"+owner.Name(), nil, &found)
	switch {
	case refusedWith(err, http.StatusNotFound), err == nil && (found.gone() || found.owner() != owner):
		return false, remote.ErrNoSandbox
	case err == nil:
		err = b.call(ctx, http.MethodDelete, "/sandbox/"+url.PathEscape(found.ID), nil, nil)
	}
	return err == nil, err
}
