-- +goose Up

-- The server's own tables, which the tenant role cannot touch.

CREATE TABLE accounts (
    name          TEXT PRIMARY KEY,
    owner         TEXT NOT NULL,
    budget_cost   DOUBLE PRECISION, -- US dollars a month; NULL for no limit
    budget_tokens BIGINT,
    first         BOOLEAN NOT NULL, -- ever created
    removed       BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX ON accounts (first) WHERE first;

CREATE TABLE users (
    account TEXT NOT NULL REFERENCES accounts,
    name    TEXT NOT NULL,
    removed BOOLEAN NOT NULL DEFAULT false,
    erased  BOOLEAN NOT NULL DEFAULT false, -- with all that the user stored
    PRIMARY KEY (account, name)
);

CREATE TABLE tokens (
    id      TEXT PRIMARY KEY,
    hash    BYTEA NOT NULL UNIQUE, -- SHA-256
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    created BIGINT NOT NULL,       -- Unix microseconds
    revoked BOOLEAN NOT NULL DEFAULT false,
    FOREIGN KEY (account, member) REFERENCES users
);

CREATE TABLE public_skills (
    source  TEXT NOT NULL,
    name    TEXT NOT NULL,
    about   TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (source, name)
);

-- Any role may LISTEN and NOTIFY, so the names of the nodes' channels are secret.
CREATE TABLE secret AS SELECT gen_random_uuid()::text AS value;

-- A sample that is sealed with the operator's key, which shows a node whether it has that key.
CREATE TABLE key_check (
    single BOOLEAN PRIMARY KEY DEFAULT true CHECK (single),
    sealed TEXT NOT NULL
);

-- A node holds the advisory lock of its number for as long as it lives.
CREATE FUNCTION alive(node BIGINT) RETURNS BOOLEAN LANGUAGE sql AS 'SELECT NOT pg_try_advisory_xact_lock_shared(node)';

CREATE TABLE leases (
    session TEXT PRIMARY KEY,
    node    BIGINT NOT NULL
);

-- fence fails a transaction unless the node has the lease, and holds up any
-- takeover until that transaction is over.
-- +goose StatementBegin
CREATE FUNCTION fence(id TEXT, writer BIGINT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM leases WHERE session = id AND node = writer FOR SHARE;
    IF NOT FOUND THEN
        RAISE 'the lease on session % is lost', id USING ERRCODE = 'SU001';
    END IF;
END $$;
-- +goose StatementEnd

-- What tenants store. The columns are explained in ../sqlite.

CREATE TABLE sessions (
    id       TEXT COLLATE "C" PRIMARY KEY,
    account  TEXT NOT NULL,
    member   TEXT NOT NULL,
    parent   TEXT NOT NULL,
    launched TEXT NOT NULL,
    dir      TEXT NOT NULL,
    updated  BIGINT NOT NULL,
    live     BOOLEAN NOT NULL,
    state    TEXT NOT NULL,
    indexed  BIGINT NOT NULL DEFAULT 0,
    seq      BIGINT NOT NULL
);
CREATE INDEX ON sessions (account, member, parent, updated);
CREATE INDEX ON sessions (account, member, dir, updated) WHERE parent = '';
CREATE INDEX ON sessions (account, member, launched, updated) WHERE parent = '' AND launched <> dir;
CREATE INDEX ON sessions (account, member) WHERE live;
CREATE INDEX ON sessions (account, member) WHERE indexed < seq;

CREATE TABLE entries (
    session TEXT COLLATE "C" NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq     BIGINT NOT NULL,
    account TEXT NOT NULL,
    member  TEXT NOT NULL DEFAULT current_setting('suna.member'),
    body    TEXT NOT NULL,
    PRIMARY KEY (session, seq)
);

CREATE TABLE passages (
    id      BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    session TEXT COLLATE "C" NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq     BIGINT NOT NULL,
    text    TEXT NOT NULL,
    UNIQUE (session, seq)
);
CREATE INDEX ON passages (account, member, id);

CREATE TABLE spending (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    session TEXT NOT NULL,
    time    BIGINT NOT NULL,
    model   TEXT NOT NULL,
    purpose TEXT NOT NULL,
    input   BIGINT NOT NULL,
    output  BIGINT NOT NULL,
    cached  BIGINT NOT NULL,
    cost    DOUBLE PRECISION
);
CREATE INDEX ON spending (account, member, time);

CREATE TABLE trust (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    subject TEXT NOT NULL,
    hash    TEXT NOT NULL,
    PRIMARY KEY (account, member, subject)
);

CREATE TABLE memories (
    account  TEXT NOT NULL,
    member   TEXT NOT NULL,
    id       TEXT NOT NULL,
    text     TEXT NOT NULL,
    standing BOOLEAN NOT NULL,
    updated  BIGINT NOT NULL,
    PRIMARY KEY (account, member, id)
);

CREATE TABLE words (
    id      TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    model   TEXT NOT NULL,
    session TEXT COLLATE "C" NOT NULL REFERENCES sessions ON DELETE CASCADE,
    text    TEXT NOT NULL,
    time    BIGINT NOT NULL
);
CREATE INDEX ON words (account, member, model);

CREATE TABLE triggers (
    id      TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    body    TEXT NOT NULL
);

CREATE TABLE attached (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    session TEXT COLLATE "C" NOT NULL,
    name    TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    PRIMARY KEY (session, name)
);
CREATE INDEX ON attached (account, member, name);

-- What a personal machine keeps in files.

CREATE TABLE attachments (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    name    TEXT NOT NULL,
    data    BYTEA NOT NULL,
    PRIMARY KEY (account, member, name)
);

CREATE TABLE preferences (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    value   TEXT NOT NULL,
    sealed  BOOLEAN NOT NULL,
    PRIMARY KEY (account, member, kind, name)
);

CREATE TABLE agents (
    account TEXT NOT NULL,
    id      TEXT NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (account, id)
);

CREATE TABLE skills (
    account TEXT NOT NULL,
    name    TEXT NOT NULL,
    about   TEXT NOT NULL, -- what a listing shows, with the agent that it is private to, if any
    content TEXT NOT NULL, -- its files
    PRIMARY KEY (account, name)
);

CREATE TABLE agent_skills (
    account TEXT NOT NULL,
    agent   TEXT NOT NULL,
    skill   TEXT NOT NULL,
    bound   BOOLEAN NOT NULL,
    PRIMARY KEY (account, agent, skill)
);

-- Budgets are checked before every request, so spending is added up as it
-- happens: in several rows, or all of an account's runs would queue for one.
CREATE TABLE months (
    account TEXT NOT NULL,
    month   TEXT NOT NULL, -- such as 2027-01, in UTC
    shard   INTEGER NOT NULL,
    cost    DOUBLE PRECISION NOT NULL,
    tokens  BIGINT NOT NULL,
    PRIMARY KEY (account, month, shard)
);
CREATE FUNCTION this_month() RETURNS TEXT STABLE LANGUAGE sql AS $$ SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM') $$;

-- +goose StatementBegin
CREATE FUNCTION add_to_month() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO months VALUES (new.account, this_month(), pg_backend_pid() % 32, coalesce(new.cost, 0), new.input + new.output)
    ON CONFLICT (account, month, shard) DO UPDATE SET cost = months.cost + excluded.cost, tokens = months.tokens + excluded.tokens;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER spent AFTER INSERT ON spending FOR EACH ROW EXECUTE FUNCTION add_to_month();

-- The sessions that have a run, subtasks aside, where all of an account's members can count them.
CREATE TABLE runs (
    session TEXT COLLATE "C" PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    account TEXT NOT NULL
);
CREATE INDEX ON runs (account);

-- +goose StatementBegin
CREATE FUNCTION admit(id TEXT, tenant TEXT, most BIGINT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('suna runs'), hashtext(tenant));
    IF (SELECT count(*) FROM runs WHERE account = tenant AND session <> id) >= most THEN
        RAISE 'too many runs' USING ERRCODE = 'SU002';
    END IF;
    INSERT INTO runs VALUES (id, tenant) ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION end_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM runs WHERE session = new.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER ended AFTER UPDATE OF live ON sessions FOR EACH ROW WHEN (old.live AND NOT new.live) EXECUTE FUNCTION end_run();

-- isolate confines every query on a table to the account that the transaction
-- names and, if the table has members, to the member. FORCE binds its owner too.
-- +goose StatementBegin
CREATE PROCEDURE isolate(VARIADIC tables regclass[]) LANGUAGE plpgsql AS $$
DECLARE
    t regclass;
BEGIN
    FOREACH t IN ARRAY tables LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', t);
        EXECUTE format('CREATE POLICY own ON %s USING (account = nullif(current_setting(''suna.account'', true), '''') %s)', t,
            (SELECT 'AND member = current_setting(''suna.member'', true)' FROM pg_attribute WHERE attrelid = t AND attname = 'member'));
    END LOOP;
END $$;
-- +goose StatementEnd
CALL isolate('sessions', 'entries', 'passages', 'spending', 'trust', 'memories', 'words', 'triggers', 'attached', 'attachments', 'preferences', 'agents', 'skills', 'agent_skills', 'months', 'runs');
