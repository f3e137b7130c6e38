-- +goose Up
-- A row decides whether an agent has a skill, whatever its definition says.
CREATE TABLE agent_skills (
    account TEXT NOT NULL,
    agent   TEXT NOT NULL,
    skill   TEXT NOT NULL,
    bound   BOOLEAN NOT NULL,
    PRIMARY KEY (account, agent, skill)
);
