package store

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suna/internal/protocol"
)

func open(t testing.TB, path string) *DB {
	db, err := OpenSQLite(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// say stores a finished session with one message.
func say(s *Store, id, text string) error {
	state := protocol.State{ID: id}
	entries := []protocol.Event{
		{Seq: 1, Type: protocol.RunStarted},
		{Seq: 2, Type: protocol.UserMessage, Input: &protocol.Input{Text: text}},
		{Seq: 3, Type: protocol.RunEnded, End: &protocol.RunEnd{Status: protocol.Done}},
	}
	for _, e := range entries {
		state.Apply(e)
	}
	return s.Append(state, entries)
}

func TestADatabaseThatIsNotOursIsLeftUntouched(t *testing.T) {
	for want, prepare := range map[string]string{
		"another program": "CREATE TABLE theirs (x)",
		"a newer Suna":    fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = 9999", applicationID),
	} {
		path := filepath.Join(t.TempDir(), "memory.db")
		theirs, _ := sql.Open("sqlite", path)
		if _, err := theirs.Exec(prepare); err != nil {
			t.Fatal(err)
		}
		theirs.Close()
		before, _ := os.ReadFile(path)
		_, err := OpenSQLite(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || !bytes.Equal(before, after) {
			t.Errorf("want an error about %s and no change, got %v", want, err)
		}
	}
}

func TestSearchFindsExactlyWhatAScanWould(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "memory.db"))
	alphabet := rapid.SampledFrom([]rune(`aAbÉé中文😀 "'%_*-(`))
	owners := 0
	rapid.Check(t, func(t *rapid.T) {
		owners++ // what the others stored must not show
		s := db.For(Owner{Account: "a", Member: fmt.Sprint(owners)})
		query := rapid.StringOfN(alphabet, 1, 4, -1).Draw(t, "query")
		words := strings.Fields(strings.ToLower(query))
		var want, got []string
		for i, text := range rapid.SliceOfN(rapid.StringOfN(alphabet, 1, 30, -1), 1, 8).Draw(t, "texts") {
			id := fmt.Sprint(owners, "-", i)
			if err := say(s, id, text); err != nil {
				t.Fatal(err)
			}
			if len(words) > 0 && !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(strings.ToLower(text), w) }) {
				want = append(want, id)
			}
		}
		hits, err := s.Search(query, 100)
		for _, hit := range hits {
			got = append(got, hit.ID)
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			t.Fatalf("found %q, want %q: %v", got, want, err)
		}
	})
}
