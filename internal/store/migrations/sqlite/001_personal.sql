-- +goose Up
CREATE TABLE sessions (
    id       TEXT PRIMARY KEY,
    account  TEXT NOT NULL,
    member   TEXT NOT NULL,    -- '' while it is being deleted
    parent   TEXT NOT NULL,    -- '' unless it is a subtask
    launched TEXT NOT NULL,
    dir      TEXT NOT NULL,
    updated  INTEGER NOT NULL, -- Unix microseconds
    live     BOOLEAN NOT NULL,
    state    TEXT NOT NULL,    -- what the entries up to seq add up to
    indexed  INTEGER NOT NULL DEFAULT 0, -- the last entry that passages covers
    seq      INTEGER NOT NULL
);
CREATE INDEX sessions_recent ON sessions (account, member, parent, updated);
CREATE INDEX sessions_live ON sessions (account, member) WHERE live;
CREATE INDEX sessions_unindexed ON sessions (account, member) WHERE indexed < seq;
CREATE INDEX sessions_dir ON sessions (account, member, dir, updated) WHERE parent = '';
CREATE INDEX sessions_launched ON sessions (account, member, launched, updated) WHERE parent = '' AND launched <> dir;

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

CREATE TABLE trust (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    subject TEXT NOT NULL, -- what is trusted: its kind, place and name
    hash    TEXT NOT NULL, -- of the content that was trusted
    PRIMARY KEY (account, member, subject)
);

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

-- The searchable text of entries.
CREATE TABLE passages (
    id      INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    seq     INTEGER NOT NULL,
    text    TEXT NOT NULL,
    UNIQUE (session, seq)
);

-- Trigrams find any substring, in any script. The index only narrows down the
-- passages to read, so it need not hold positions.
CREATE VIRTUAL TABLE trigrams USING fts5 (text, content = passages, content_rowid = id, tokenize = trigram, detail = none, columnsize = 0);
CREATE VIRTUAL TABLE trigram_terms USING fts5vocab (trigrams, row);

-- +goose StatementBegin
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO trigrams (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO trigrams (trigrams, rowid, text) VALUES ('delete', old.id, old.text);
END;
-- +goose StatementEnd

CREATE TABLE triggers (
    id      TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    body    TEXT NOT NULL
);

-- A row decides whether an agent has a skill, whatever its definition says.
CREATE TABLE agent_skills (
    account TEXT NOT NULL,
    agent   TEXT NOT NULL,
    skill   TEXT NOT NULL,
    bound   BOOLEAN NOT NULL,
    PRIMARY KEY (account, agent, skill)
);

-- Which sessions use which stored files. A row can come before its session does.
CREATE TABLE attached (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    session TEXT NOT NULL,
    name    TEXT NOT NULL,
    seq     INTEGER NOT NULL, -- the session's last entry when it first did
    PRIMARY KEY (session, name)
);
CREATE INDEX attached_name ON attached (account, member, name);
