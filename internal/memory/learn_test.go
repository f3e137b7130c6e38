package memory_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"suna/internal/memory"
	"suna/internal/protocol"
	"suna/internal/store"
)

func TestMessagesThatNoModelReadsDoNotPileUp(t *testing.T) {
	db, err := store.OpenSQLite(filepath.Join(t.TempDir(), "memory.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := db.For(store.Local)
	err = s.Append(protocol.State{ID: "s"}, []protocol.Event{{Seq: 1, Type: protocol.Notice}})
	for i := 0; i < 40 && err == nil; i++ {
		_, err = memory.Profile{Store: s}.Hear("model", "s", fmt.Sprint(i), false)
	}
	if waiting, _ := s.Words("model"); err != nil || len(waiting) != 16 || waiting[15].Text != "39" {
		t.Fatalf("%d wait: %v", len(waiting), err)
	}
}
