-- +goose Up
-- The searchable text of a session's entries up to the one numbered indexed.
ALTER TABLE sessions ADD COLUMN indexed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN seq INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_unindexed ON sessions (account, member) WHERE indexed < seq;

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
