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

func TestADeleteThatACrashCutShortIsFinished(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "memory.db"))
	s := db.For(Local)
	check(t, say(s, "gone", "word"), say(s, "kept", "word"), s.Sync(), s.write(s.deleting("gone", `UPDATE sessions SET member = ''`)...))
	equal(t, len(must(s.Search("word", 9)))+len(must(s.Sessions("", 9))), 2)
	db.Tidy()
	awaitPurges(db)
	equal(t, fmt.Sprint(must(read(s, stmt(`SELECT session FROM entries UNION SELECT session FROM passages UNION SELECT id FROM sessions`), column[string]))), "[kept]")
}

func TestAPurgeLeavesASessionThatIsDeletedMeanwhileToTheNext(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "memory.db"))
	s := db.For(Local)
	check(t, say(s, "first", "word"), say(s, "second", "word"), s.Sync(), s.write(stmt(`CREATE TRIGGER meanwhile AFTER DELETE ON entries
		BEGIN UPDATE sessions SET member = '' WHERE id = 'second'; END`)), s.Delete("first"))
	awaitPurges(db)
	// Its row is all that tells the next daemon that the search index has its text.
	equal(t, fmt.Sprint(must(read(s, stmt(disowned, s.Account), column[string]))), "[second]")
}

func TestASessionThatIsDeletedWhileItIsIndexedStaysOutOfTheIndex(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "memory.db")).For(Local)
	check(t, say(s, "gone", "word"), s.write(s.deleting("gone", `UPDATE sessions SET member = ''`)...))
	must(s.indexAfter("gone", 0))
	equal(t, len(must(read(s, stmt(`SELECT text FROM passages`), column[string]))), 0)
}

func awaitPurges(db database) {
	if file, ok := db.For(Local).db.dialect.(*sqlite); ok {
		file.purges.Wait()
	}
}

func TestADeletedSessionLeavesNoTraceAmongMany(t *testing.T) {
	path := filepath.Join(t.TempDir(), "memory.db")
	db := open(t, path)
	s := db.For(Local)
	// Enough for the index to take several steps. No other trigram starts as these do, so it holds them whole.
	var long strings.Builder
	for i := range 150_000 {
		long.WriteRune(rune(0x4e00 + i*i%4001))
		long.WriteRune(rune(0x4e00 + i%3001))
	}
	check(t, say(s, "gone", "😀😁😂"), s.Sync(), say(s, "kept", long.String()+" word"), s.Sync(), s.Delete("gone"))
	awaitPurges(db)
	for _, file := range []string{path, path + "-wal"} {
		equal(t, bytes.Contains(must(os.ReadFile(file)), []byte("😁😂")), false)
	}
	equal(t, len(must(s.Search("word", 9))), 1)
}
