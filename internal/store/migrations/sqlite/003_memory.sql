-- +goose Up
CREATE TABLE memories (
    account  TEXT NOT NULL,
    member   TEXT NOT NULL,
    id       TEXT NOT NULL,
    text     TEXT NOT NULL,
    standing BOOLEAN NOT NULL,
    updated  INTEGER NOT NULL, -- Unix microseconds
    PRIMARY KEY (account, member, id)
);

-- Messages that have yet to be read for memories.
CREATE TABLE words (
    id      TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    model   TEXT NOT NULL,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    text    TEXT NOT NULL,
    time    INTEGER NOT NULL -- Unix microseconds
);
