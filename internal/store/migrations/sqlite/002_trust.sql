-- +goose Up
CREATE TABLE trust (
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    subject TEXT NOT NULL, -- what is trusted: its kind, place and name
    hash    TEXT NOT NULL, -- of the content that was trusted
    PRIMARY KEY (account, member, subject)
);
