package store

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"suna/internal/plain"
	"suna/internal/protocol"
)

// indexBatch is how many entries are indexed before other sessions get a turn to write.
const indexBatch = 200

// index brings the passages up to date. It runs after a run and before a search,
// so that a step never waits for it and a crash leaves nothing out.
func (s *Store) index(liveToo bool) error {
	type progress struct {
		id      string
		indexed int64
	}
	behind, err := read(s, stmt(`SELECT id, indexed FROM sessions WHERE account = $1 AND member = $2 AND indexed < seq AND NOT live
		UNION SELECT id, indexed FROM sessions WHERE account = $1 AND member = $2 AND live AND $3`,
		s.Account, s.Member, liveToo), func(p *progress) []any { return []any{&p.id, &p.indexed} })
	for _, p := range behind {
		for more := true; more && err == nil; p.indexed += indexBatch {
			more, err = s.indexAfter(p.id, p.indexed)
		}
	}
	return err
}

func (s *Store) indexAfter(id string, after int64) (more bool, err error) {
	entries, err := s.Entries(id, after, indexBatch)
	if len(entries) == 0 {
		return false, err
	}
	statements := []statement{stmt(`UPDATE sessions SET indexed = $3 WHERE account = $1 AND id = $2`,
		s.Account, id, entries[len(entries)-1].Seq)}
	for _, e := range entries {
		if text := searchable(e); text != "" {
			// The padding makes the last characters the start of a trigram.
			statements = append(statements, stmt(`INSERT INTO passages (account, member, session, seq, text)
				SELECT account, member, id, $3, $4 FROM sessions WHERE account = $1 AND id = $2 AND member = $5 AND parent = '' ON CONFLICT DO NOTHING`,
				s.Account, id, e.Seq, plain.Text(text)+"  ", s.Member))
		}
	}
	return len(entries) == indexBatch, s.write(statements...)
}

func searchable(e protocol.Event) string {
	switch {
	case e.Type == protocol.UserMessage && !e.Input.Auto:
		return e.Input.Text
	case e.Reply != nil:
		return e.Reply.Text
	case e.Call != nil:
		return e.Call.Subject
	}
	return ""
}

// Search returns the sessions that have all the words of a text in one passage,
// whatever their case, the most recent match first.
func (s *Store) Search(text string, limit int) ([]protocol.Hit, error) {
	hits := []protocol.Hit{}
	words := strings.Fields(strings.ToLower(plain.Text(text)))
	if err := s.index(true); err != nil || len(words) == 0 {
		return hits, err
	}
	candidates, err := s.db.candidates(s, words)
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	err = each(s, candidates, func(row *[2]string) []any { return []any{&row[0], &row[1]} }, func(row [2]string) bool {
		id, passage := row[0], row[1]
		if found[id] {
			return true
		}
		lower := strings.ToLower(passage)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lower, word) }) {
			found[id] = true
			hits = append(hits, protocol.Hit{State: protocol.State{ID: id}, Snippet: snippet(passage, lower, words[0])})
		}
		return len(hits) < limit
	})
	kept := hits[:0]
	for _, hit := range hits {
		var failed error
		if hit.State, failed = s.State(hit.ID); failed == nil {
			kept = append(kept, hit)
		} else if protocol.Code(failed) != protocol.CodeUsage { // which means that it is being deleted
			return nil, failed
		}
	}
	return kept, err
}

func snippet(passage, lower, word string) string {
	// Lowering keeps the number of characters, though not of bytes.
	start := utf8.RuneCountInString(lower[:strings.Index(lower, word)]) - 24
	if start <= 0 {
		return plain.Short(passage, 100)
	}
	return "…" + plain.Short(string([]rune(passage)[start:]), 100)
}

func (*sqlite) candidates(s *Store, words []string) (statement, error) {
	quote := func(term string) string { return `"` + strings.ReplaceAll(term, `"`, `""`) + `"` }
	var conditions []string
	for _, word := range words {
		for runes := []rune(word); len(runes) >= 3 && len(conditions) < 64; runes = runes[1:] {
			conditions = append(conditions, quote(string(runes[:3])))
		}
	}
	if len(conditions) == 0 {
		// A word of one or two characters begins some trigram wherever it stands.
		// One that begins very many, or is in very many passages, is common, and reading finds it at once.
		const manyTerms, manyPassages = 200, 5000
		var term string
		var holders, passages int
		alternatives := []string{`""`}
		common := func() bool { return len(alternatives) > manyTerms || passages > manyPassages }
		err := each(s, stmt(`SELECT term, doc FROM trigram_terms WHERE term >= $1 AND term < $2`, words[0], words[0]+string(utf8.MaxRune)),
			func(*struct{}) []any { return []any{&term, &holders} }, func(struct{}) bool {
				alternatives, passages = append(alternatives, quote(term)), passages+holders
				return !common()
			})
		if err != nil || common() {
			return stmt(`SELECT session, text FROM passages WHERE account = $1 AND member = $2 ORDER BY id DESC`, s.Account, s.Member), err
		}
		conditions = []string{strings.Join(alternatives, " OR ")}
	}
	return stmt(`SELECT p.session, p.text FROM trigrams JOIN passages p ON p.id = trigrams.rowid
		WHERE trigrams MATCH $3 AND p.account = $1 AND p.member = $2 ORDER BY trigrams.rowid DESC`, s.Account, s.Member, strings.Join(conditions, " AND ")), nil
}

// candidates narrows by what has one case or is ASCII, since how PostgreSQL folds
// other letters depends on the locale of the database.
func (*Postgres) candidates(s *Store, words []string) (statement, error) {
	patterns := make([]string, len(words))
	for i, word := range words {
		patterns[i] = "%" + strings.Map(func(r rune) rune {
			if r == '\\' || r >= utf8.RuneSelf && unicode.SimpleFold(r) != r {
				return '%'
			}
			return r
		}, word) + "%"
	}
	return stmt(`SELECT session, text FROM passages WHERE account = $1 AND member = $2 AND lower(text COLLATE "C") LIKE ALL ($3) ORDER BY id DESC`,
		s.Account, s.Member, patterns), nil
}
