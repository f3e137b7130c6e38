-- +goose Up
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
