-- +goose Up
CREATE TABLE sessions (
    id       TEXT PRIMARY KEY,
    account  TEXT NOT NULL,
    member   TEXT NOT NULL,
    parent   TEXT NOT NULL,    -- '' unless it is a subtask
    launched TEXT NOT NULL,
    dir      TEXT NOT NULL,
    updated  INTEGER NOT NULL, -- Unix microseconds
    live     BOOLEAN NOT NULL,
    state    TEXT NOT NULL     -- what the entries up to some point add up to
);
CREATE INDEX sessions_recent ON sessions (account, member, parent, updated);
CREATE INDEX sessions_live ON sessions (account, member) WHERE live;

CREATE TABLE entries (
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    seq     INTEGER NOT NULL,
    account TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (session, seq)
);

-- What was spent stays on record when its session is deleted.
CREATE TABLE spending (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    session TEXT NOT NULL,
    time    INTEGER NOT NULL, -- Unix seconds
    model   TEXT NOT NULL,
    purpose TEXT NOT NULL,
    input   INTEGER NOT NULL,
    output  INTEGER NOT NULL,
    cached  INTEGER NOT NULL,
    cost    REAL              -- US dollars; NULL when the price is unknown
);
CREATE INDEX spending_time ON spending (account, time);
