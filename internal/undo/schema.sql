PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN;

-- Times are Unix nanoseconds. Paths are relative to a root, with forward slashes.

-- The content of files and the targets of links, by SHA-256, compressed with Snappy.
CREATE TABLE blobs (hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);

CREATE TABLE projects (
    root       TEXT PRIMARY KEY,
    used       INTEGER NOT NULL,
    huge_until INTEGER NOT NULL -- before this time, do not count its files again
);

-- The index: each folder's entries as last seen.
CREATE TABLE listings (
    root    TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    dir     TEXT NOT NULL,
    entries BLOB NOT NULL,
    PRIMARY KEY (root, dir)
);

CREATE TABLE turns (
    id       INTEGER PRIMARY KEY,
    session  TEXT NOT NULL,
    number   INTEGER NOT NULL,
    root     TEXT NOT NULL,
    undone   INTEGER NOT NULL DEFAULT 0,
    moved    INTEGER NOT NULL,           -- when it was last made, undone or redone
    coverage TEXT NOT NULL DEFAULT '{}', -- JSON: what its commands could change unseen
    expired  INTEGER NOT NULL DEFAULT 0  -- its changes were dropped to make room
);
CREATE INDEX turns_by_session ON turns (session);

CREATE TABLE changes (
    turn   INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    path   TEXT NOT NULL,
    author INTEGER NOT NULL,
    before BLOB NOT NULL,
    after  BLOB NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (turn, path)
) WITHOUT ROWID;

-- The calls that are running, or were when the process died.
CREATE TABLE calls (
    id      INTEGER PRIMARY KEY,
    turn    INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    command INTEGER NOT NULL,
    whole   INTEGER NOT NULL, -- the index held the whole folder
    scope   TEXT NOT NULL,    -- paths, each ended by NUL
    alive   INTEGER NOT NULL
);

PRAGMA application_id = 0x53756e55;
PRAGMA user_version = 1;
COMMIT;
