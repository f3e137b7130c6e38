package store

import (
	"context"
	"io/fs"
	"math"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"suna/internal/i18n"
)

const (
	poolSize = 16 // connections, unless the URL has pool_max_conns
	// silence is how long PostgreSQL lets a node hold locks without a word.
	silence = "15s"
)

// Postgres is the database of a team server. All of it is in the schema "suna".
type Postgres struct {
	Pool *pgxpool.Pool
	// role is the one in which tenants' queries run. It is "none", the URL's own,
	// unless that would bypass row-level security.
	role string
	keys keyring
	jobs *river.Client[pgx.Tx] // only inserts
}

// operator is the owner of queries on the server's own tables.
var operator Owner

// OpenPostgres connects to a database, and creates or upgrades Suna's tables.
func OpenPostgres(ctx context.Context, url string) (*Postgres, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, i18n.Errorf("the database URL is not valid; it looks like postgres://USER:PASSWORD@HOST/DATABASE") // the cause may quote the password
	}
	if !strings.Contains(url, "pool_max_conns") {
		cfg.MaxConns = poolSize
	}
	params := cfg.ConnConfig.RuntimeParams
	params["search_path"], params["idle_in_transaction_session_timeout"], params["tcp_user_timeout"] = "suna", silence, silence
	pg := &Postgres{role: "none"}
	if pg.Pool, err = pgxpool.NewWithConfig(ctx, cfg); err != nil {
		return nil, err
	}
	if pg.jobs, err = river.NewClient(riverpgxv5.New(pg.Pool), &river.Config{Logger: Warnings()}); err == nil {
		err = pg.upgrade(ctx)
	}
	if err != nil {
		pg.Close()
		return nil, i18n.Errorf("cannot use the database: %w", err)
	}
	return pg, nil
}

func (pg *Postgres) upgrade(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, pg.Pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx) // and with it the lock, for which nodes that start together queue
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1, 0)`, applicationID); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `DO $$ BEGIN IF to_regnamespace('suna') IS NULL THEN CREATE SCHEMA suna; END IF; END $$`); err != nil {
		return err
	}
	if err := pg.migrate(ctx); err != nil {
		return err
	}
	var bypasses bool
	if err := conn.QueryRow(ctx, `SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user`).Scan(&bypasses); err != nil || !bypasses {
		return err
	}
	pg.role = "suna_tenant"
	_, err = conn.Exec(ctx, `DO $$ DECLARE t regclass; BEGIN
		BEGIN CREATE ROLE suna_tenant NOLOGIN; GRANT suna_tenant TO current_user;
		EXCEPTION WHEN duplicate_object OR unique_violation THEN END;
		IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'suna_tenant' AND (rolsuper OR rolbypassrls)) THEN
			RAISE 'the role suna_tenant must not bypass row-level security';
		END IF;
		GRANT USAGE ON SCHEMA suna TO suna_tenant;
		FOR t IN SELECT oid FROM pg_class WHERE relnamespace = 'suna'::regnamespace AND relrowsecurity AND NOT has_table_privilege('suna_tenant', oid, 'SELECT') LOOP
			EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO suna_tenant', t);
		END LOOP;
	END $$`)
	return err
}

func (pg *Postgres) migrate(ctx context.Context) error {
	steps, err := fs.Sub(migrations, "migrations/postgres")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pg.Pool), steps, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	defer provider.Close()
	if version, known, err := provider.GetVersions(ctx); err != nil {
		return err
	} else if version > known {
		return i18n.Errorf("it was written by a newer Suna; upgrade this one")
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	jobs, err := rivermigrate.New(riverpgxv5.New(pg.Pool), &rivermigrate.Config{Logger: Warnings()})
	if err == nil {
		_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// For returns an owner's view.
func (pg *Postgres) For(owner Owner) *Store { return (&DB{dialect: pg, keys: pg.keys}).For(owner) }

// Close closes the database.
func (pg *Postgres) Close() error {
	pg.Pool.Close()
	return nil
}

// A commit is safe already.
func (*Postgres) sync() error { return nil }

// queue adds statements that run on an owner's behalf. A batch is one
// transaction and one round trip, so the isolation costs next to nothing.
func (pg *Postgres) queue(batch *pgx.Batch, o Owner, statements ...statement) *pgx.Batch {
	if o != operator {
		batch.Queue(`SELECT set_config('role', $1, true), set_config('suna.account', $2, true), set_config('suna.member', $3, true)`, pg.role, o.Account, o.Member)
	}
	for _, st := range statements {
		for i, arg := range st.args {
			if text, ok := arg.(string); ok { // which here holds neither NUL nor broken UTF-8
				st.args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
			}
		}
		batch.Queue(st.query, st.args...)
	}
	return batch
}

func (pg *Postgres) write(o Owner, statements []statement) error {
	return pg.Pool.SendBatch(context.Background(), pg.queue(&pgx.Batch{}, o, statements...)).Close()
}

func (pg *Postgres) query(o Owner, st statement, scan func(rows) error) error {
	batch := pg.queue(&pgx.Batch{}, o, st)
	batch.QueuedQueries[batch.Len()-1].Query(func(found pgx.Rows) error { return scan(found) })
	return pg.Pool.SendBatch(context.Background(), batch).Close()
}

// commitWith commits a batch and a job, both or neither.
func (pg *Postgres) commitWith(job river.JobArgs, batch *pgx.Batch) error {
	ctx := context.Background()
	return pgx.BeginFunc(ctx, pg.Pool, func(tx pgx.Tx) error {
		// The job comes first, since the batch takes on the tenant's role.
		if _, err := pg.jobs.InsertTx(ctx, tx, job, &river.InsertOpts{MaxAttempts: math.MaxInt16}); err != nil {
			return err
		}
		return tx.SendBatch(ctx, batch).Close()
	})
}
