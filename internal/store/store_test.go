package store

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
