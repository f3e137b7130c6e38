-- +goose Up
CREATE INDEX sessions_dir ON sessions (account, member, dir, updated) WHERE parent = '';
CREATE INDEX sessions_launched ON sessions (account, member, launched, updated) WHERE parent = '' AND launched <> dir;
