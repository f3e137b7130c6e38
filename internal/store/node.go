package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	heartbeat = 3 * time.Second
	// chunk is how much of a message goes in one notification, which holds 8000 bytes.
	chunk = 7900
)

// A Node is a server process as PostgreSQL knows it. It lives exactly as long as
// one connection does, which holds its lock and brings its messages. So nothing
// depends on the nodes' clocks, and a live node never misses a message.
type Node struct {
	*Postgres
	ID int64

	conn   *pgx.Conn
	secret string
}

// Join makes this process a new node, to which Listen then delivers messages.
func (pg *Postgres) Join(ctx context.Context, deliver func(message string)) (n *Node, err error) {
	n = &Node{Postgres: pg, ID: rand.Int64()}
	if n.secret, err = one(pg, stmt(`SELECT value FROM secret`), column[string], errors.New("the table secret is empty")); err != nil {
		return nil, err
	}
	cfg := pg.Pool.Config().ConnConfig
	cfg.RuntimeParams["idle_session_timeout"] = silence
	var message strings.Builder
	// The notifications of one transaction arrive together and in order.
	cfg.OnNotification = func(_ *pgconn.PgConn, note *pgconn.Notification) {
		left, piece, _ := strings.Cut(note.Payload, " ")
		if message.WriteString(piece); left == "0" {
			deliver(message.String())
			message.Reset()
		}
	}
	if n.conn, err = pgx.ConnectConfig(ctx, cfg); err != nil {
		return nil, err
	}
	if _, err := n.conn.Exec(ctx, fmt.Sprintf(`LISTEN %s; SELECT pg_advisory_lock(%d)`, n.channel(n.ID), n.ID)); err != nil {
		n.conn.Close(ctx)
		return nil, err
	}
	return n, nil
}

func (n *Node) channel(node int64) string {
	return fmt.Sprintf("suna_%.16x", sha256.Sum256([]byte(n.secret+strconv.FormatInt(node, 10))))
}

// Listen keeps the node alive. When it returns, the node is dead to all others.
func (n *Node) Listen(ctx context.Context) error {
	defer n.conn.Close(context.Background())
	for {
		beat, cancel := context.WithTimeout(ctx, heartbeat)
		var err error
		for err == nil {
			err = n.conn.PgConn().WaitForNotification(beat)
		}
		if cancel(); ctx.Err() != nil {
			return nil
		} else if !pgconn.Timeout(err) {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, 4*heartbeat)
		err = n.conn.Ping(limited)
		if cancel(); err != nil {
			return err
		}
	}
}

// Send passes a message of any length to a node, if that is alive.
func (n *Node) Send(to int64, message string) error {
	var pieces []string
	for rest := strings.ToValidUTF8(message, "\uFFFD"); rest != ""; {
		end := min(len(rest), chunk)
		for end < len(rest) && !utf8.RuneStart(rest[end]) {
			end--
		}
		// The count also keeps PostgreSQL from folding equal pieces into one.
		pieces, rest = append(pieces, strconv.Itoa(len(rest)-end)+" "+rest[:end]), rest[end:]
	}
	return n.write(operator, []statement{stmt(`SELECT pg_notify($1, piece) FROM unnest($2::text[]) piece`, n.channel(to), pieces)})
}

// Dead returns those of some nodes that no longer live.
func (n *Node) Dead(nodes []int64) ([]int64, error) {
	return read(n.For(operator), stmt(`SELECT node FROM unnest($1::bigint[]) node WHERE NOT alive(node)`, nodes), column[int64])
}

// Rescue offers the jobs of dead nodes to the living. River's own rescuer goes
// by a job's age, which says nothing about a run that may wait for days.
func (n *Node) Rescue() error {
	return n.write(operator, []statement{
		stmt(`UPDATE river_job SET state = 'available', scheduled_at = now()
			WHERE state = 'running' AND NOT alive(attempted_by[cardinality(attempted_by)]::bigint)`),
		stmt(`DELETE FROM leases WHERE session IN (SELECT session FROM leases WHERE NOT alive(node) FOR UPDATE SKIP LOCKED)`),
	})
}

// Warnings is a logger for River, which has much to say when all is well.
func Warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}
