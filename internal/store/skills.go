package store

import (
	"encoding/json"
	"fmt"

	"suna/internal/protocol"
)

// Bindings returns what has been bound to, or unbound from, the account's agents.
func (s *Store) Bindings() ([]protocol.SkillBinding, error) {
	return read(s, stmt(`SELECT agent, skill, bound FROM agent_skills WHERE account = $1`, s.Account),
		func(b *protocol.SkillBinding) []any { return []any{&b.Agent, &b.Name, &b.Bound} })
}

// Bind saves a binding.
func (s *Store) Bind(b protocol.SkillBinding) error {
	return s.write(stmt(`INSERT INTO agent_skills (account, agent, skill, bound) VALUES ($1, $2, $3, $4)
		ON CONFLICT (account, agent, skill) DO UPDATE SET bound = excluded.bound`, s.Account, b.Agent, b.Name, b.Bound))
}

// The rest is for a team server, where skills are rows rather than folders.

// PrivateSkills lists the account's own.
func (s *Store) PrivateSkills() ([]protocol.Skill, error) {
	return readJSON[protocol.Skill](s, stmt(`SELECT about FROM skills WHERE account = $1 ORDER BY name`, s.Account))
}

// PrivateSkill returns the files of one of those.
func (s *Store) PrivateSkill(name string) (protocol.SkillBundle, error) {
	return readBundle(s, stmt(`SELECT content FROM skills WHERE account = $1 AND name = $2`, s.Account, name), name)
}

func readBundle(s *Store, st statement, name string) (protocol.SkillBundle, error) {
	found, err := readJSON[protocol.SkillBundle](s, st)
	if err != nil {
		return protocol.SkillBundle{}, err
	} else if len(found) == 0 {
		return protocol.SkillBundle{}, fmt.Errorf("the skill %s has been removed", name)
	}
	return found[0], nil
}

// SaveSkill adds a private skill, or replaces the one of its name.
func (s *Store) SaveSkill(about protocol.Skill, content protocol.SkillBundle) error {
	return s.write(stmt(`INSERT INTO skills (account, name, about, content) VALUES ($1, $2, $3, $4)
		ON CONFLICT (account, name) DO UPDATE SET about = excluded.about, content = excluded.content`, s.Account, about.Name, plainJSON(about), plainJSON(content)))
}

// plainJSON encodes a value that has nothing which could fail to encode.
func plainJSON[T protocol.Skill | protocol.SkillBundle](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// DeleteSkill removes a private skill, and reports whether there was one.
func (s *Store) DeleteSkill(name string) (bool, error) {
	deleted, err := read(s, stmt(`DELETE FROM skills WHERE account = $1 AND name = $2 RETURNING name`, s.Account, name), column[string])
	return len(deleted) > 0, err
}

// PublicSkills lists those that every account has, the operator's before the built-in ones.
func (pg *Postgres) PublicSkills() ([]protocol.Skill, error) {
	return readJSON[protocol.Skill](pg.For(operator), stmt(`SELECT about FROM public_skills ORDER BY source = $1, name`, string(protocol.BuiltIn)))
}

// PublicSkill returns the files of one of those.
func (pg *Postgres) PublicSkill(about protocol.Skill) (protocol.SkillBundle, error) {
	return readBundle(pg.For(operator), stmt(`SELECT content FROM public_skills WHERE source = $1 AND name = $2`, string(about.Source), about.Name), about.Name)
}

// Publish replaces the public skills from one source. Of two with one name, the first stays.
func (pg *Postgres) Publish(source protocol.Source, skills []protocol.Skill, contents []protocol.SkillBundle) error {
	statements := []statement{stmt(`SELECT pg_advisory_xact_lock($1, 1)`, applicationID), stmt(`DELETE FROM public_skills WHERE source = $1`, string(source))}
	for i, about := range skills {
		statements = append(statements, stmt(`INSERT INTO public_skills VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			string(source), about.Name, plainJSON(about), plainJSON(contents[i])))
	}
	return pg.write(operator, statements)
}
