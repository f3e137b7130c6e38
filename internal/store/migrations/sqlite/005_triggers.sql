-- +goose Up
CREATE TABLE triggers (
    id      TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    member  TEXT NOT NULL,
    body    TEXT NOT NULL
);
