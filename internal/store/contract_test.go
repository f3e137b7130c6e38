package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"suna/internal/llm"
	"suna/internal/memory"
	"suna/internal/protocol"
	"suna/internal/testenv/property"
)

type database interface{ For(Owner) *Store }

// TestContract holds both dialects to the same behaviour.
func TestContract(t *testing.T) {
	for dialect, fresh := range map[string]func(*testing.T) database{
		"sqlite":   func(t *testing.T) database { return open(t, filepath.Join(t.TempDir(), "memory.db")) },
		"postgres": func(t *testing.T) database { return openPostgres(t, "postgres") },
	} {
		for name, test := range map[string]func(*testing.T, database){
			"log":       aLogIsKeptWhole,
			"finding":   sessionsAreFoundAndDeleted,
			"files":     filesBelongToTheSessionsThatUseThem,
			"spending":  spendingAddsUp,
			"profile":   theProfileIsKept,
			"isolation": ownersSeeNothingOfEachOther,
			"search":    searchFindsExactlyWhatAScanWould,
		} {
			t.Run(dialect+"/"+name, func(t *testing.T) { test(t, fresh(t)) })
		}
	}
}

var ann = Owner{"acme", "ann"}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result; a failure is a panic, which names its line.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

type appender interface {
	Append(protocol.State, []protocol.Event) error
}

// extend numbers entries and appends them, moving the state on if that succeeds.
func extend(s appender, state *protocol.State, entries ...protocol.Event) error {
	next := *state
	for i := range entries {
		entries[i].Seq, entries[i].Time = next.Seq+1, time.Now()
		next.Apply(entries[i])
	}
	err := s.Append(next, entries)
	if err == nil {
		*state = next
	}
	return err
}

func started(text string) protocol.Event {
	return protocol.Event{Type: protocol.RunStarted, Input: &protocol.Input{Text: text}}
}

func ended() protocol.Event {
	return protocol.Event{Type: protocol.RunEnded, End: &protocol.RunEnd{Status: protocol.Done}}
}

func spent(model string, tokens int, cost *float64) protocol.Event {
	return protocol.Event{Type: protocol.Spent, Spend: &protocol.Spend{Model: model, Usage: llm.Usage{Input: tokens, Output: 1}, Cost: cost}}
}

func aLogIsKeptWhole(t *testing.T, db database) {
	const odd = "NUL \x00, '); DROP TABLE entries; -- 中文 \\u0000"
	s, state := db.For(ann), protocol.State{ID: "abc"}
	check(t, extend(s, &state, started(odd)), extend(s, &state, protocol.Event{Type: protocol.Asked, Question: &protocol.Question{ID: 2}}))
	equal(t, must(s.State("abc")).Status, protocol.Waiting)
	equal(t, must(s.Entries("abc", 0, 1))[0].Input.Text, odd)
	equal(t, must(s.Unfinished())[0], "abc")

	// The second of these has a number that is taken, so the first must not stay.
	if s.Append(state, []protocol.Event{{Seq: 3, Type: protocol.Notice}, {Seq: 2, Type: protocol.Notice}}) == nil {
		t.Fatal("an entry was written twice")
	}
	equal(t, len(must(s.Entries("abc", 0, 10))), 2)
	check(t, extend(s, &state, ended()), s.Sync())
	equal(t, len(must(s.Unfinished())), 0)
	equal(t, must(s.Entries("abc", 2, 10))[0].Seq, 3)
	equal(t, must(s.Prompts("", 10))[0], odd)
}

func sessionsAreFoundAndDeleted(t *testing.T, db database) {
	s := db.For(ann)
	for _, state := range []protocol.State{
		{ID: "ab1", Origin: protocol.Origin{Launched: "/one"}},
		{ID: "ab2", Origin: protocol.Origin{Launched: "/two"}},
		{ID: "cd1", Origin: protocol.Origin{Parent: "ab1"}},
	} {
		check(t, extend(s, &state, started("hi"), ended()))
	}
	equal(t, len(must(s.Sessions("", 10))), 2)
	equal(t, must(s.Sessions("/one", 10))[0].ID, "ab1")
	for id, launched := range map[string]string{"in": "/two", "stayed": "/one"} {
		check(t, extend(s, &protocol.State{ID: id, Origin: protocol.Origin{Launched: launched}, Settings: protocol.Settings{Dir: "/one"}}, started("hi"), ended()))
		equal(t, must(s.Sessions("/one", 1))[0].ID, id)
	}
	equal(t, len(must(s.Sessions("/one", 10))), 3)
	equal(t, must(s.Find(" CD1")), "cd1")
	for _, prefix := range []string{"ab", "cd", "", "%", "a_1", "\x00", "\xff"} {
		if id, err := s.Find(prefix); protocol.Code(err) != protocol.CodeUsage {
			t.Errorf("%q found %q: %v", prefix, id, err)
		}
	}
	check(t, s.Delete("ab1"))
	equal(t, must(s.Find("a")), "ab2")
	awaitPurges(db)
	equal(t, len(must(s.Entries("ab1", 0, 10)))+len(must(s.Entries("cd1", 0, 10))), 0)
}

func filesBelongToTheSessionsThatUseThem(t *testing.T, db database) {
	s := db.For(ann)
	check(t, extend(s, &protocol.State{ID: "a"}, started("one"), ended(), started("two"), ended()), extend(s, &protocol.State{ID: "fork"}, started("one"), ended()),
		extend(s, &protocol.State{ID: "sub", Origin: protocol.Origin{Parent: "a"}}, started("hi"), ended()),
		s.Attach("a", 0, "early"), s.Attach("a", 2, "early"), s.Attach("a", 2, "late"), s.Attach("sub", 0, "late"), s.Attach("sub", 0, "own"),
		db.For(Owner{"acme", "bob"}).Attach("b", 0, "own"), s.Inherit("a", "fork"))
	only := func(id string) string { return fmt.Sprint(slices.Sorted(slices.Values(must(s.OnlyIn(id))))) }
	equal(t, only("a")+only("sub")+only("fork")+only("b"), "[late own][own][][]")
	check(t, s.Delete("a"))
	equal(t, only("fork")+only("sub"), "[early][]")
}

func spendingAddsUp(t *testing.T, db database) {
	s, state := db.For(ann), protocol.State{ID: "abc"}
	check(t, extend(s, &state, started("hi"), spent("a", 3e9, new(0.5)), spent("a", 10, new(0.25)), spent("b", 5, nil), ended()), s.Delete("abc"))
	since := time.Now().Add(-time.Hour)
	equal(t, must(s.UsageSince(since)), llm.Usage{Input: 3e9 + 15, Output: 3})
	report := must(s.SpendingSince(since))
	equal(t, report.Total, protocol.Tally{Usage: llm.Usage{Input: 3e9 + 15, Output: 3}, Requests: 3, Cost: 0.75, Unpriced: 1})
	equal(t, report.Models[0].Name+report.Models[1].Name+report.Sessions[0].Name, "ababc")
	equal(t, must(s.UsageSince(time.Now().Add(time.Hour))), llm.Usage{})
}

var hook = protocol.Extension{Kind: "hook", Name: "n", Path: "/p", Hash: "h"}

// fill stores one of everything.
func fill(t *testing.T, s *Store, id string) {
	state := protocol.State{ID: id}
	check(t, extend(s, &state, started("secret"), protocol.Event{Type: protocol.UserMessage, Input: &protocol.Input{Text: "secret"}}, spent("a", 1, nil), ended()),
		s.Sync(), s.SaveMemory(protocol.Memory{ID: "m", Text: "secret", Standing: true}), s.AddWords("a", memory.Words{ID: id, Session: id, Text: "secret"}),
		s.SetTrust([]protocol.Extension{hook}, true), s.AddTrigger(protocol.Trigger{ID: id}), s.Attach(id, 0, "f"))
}

func trusts(t *testing.T, s *Store, e protocol.Extension) bool {
	list := []protocol.Extension{e}
	check(t, s.MarkTrusted(list))
	return list[0].Trusted
}

func theProfileIsKept(t *testing.T, db database) {
	s := db.For(ann)
	fill(t, s, "abc")
	changed := protocol.Memory{ID: "m", Text: "other", Updated: time.UnixMicro(17).UTC()}
	check(t, s.SaveMemory(changed))
	equal(t, must(s.Memories())[0], changed)
	check(t, s.ForgetMemory("m"), s.DropWords(must(s.Words("a"))))
	equal(t, len(must(s.Memories()))+len(must(s.Words("a"))), 0)
	edited := hook
	edited.Hash = "other"
	equal(t, trusts(t, s, hook) && !trusts(t, s, edited), true)

	old := must(s.Triggers())[0]
	fired := old
	fired.Session = "abc"
	equal(t, must(s.SwapTrigger(old, fired)), true)
	equal(t, must(s.SwapTrigger(old, fired)), false)
	equal(t, must(s.Triggers())[0].Session, "abc")
}

func ownersSeeNothingOfEachOther(t *testing.T, db database) {
	fill(t, db.For(ann), "abc")
	for _, other := range []Owner{{"acme", "bob"}, {"rival", "ann"}} {
		s := db.For(other)
		_, stateErr := s.State("abc")
		_, findErr := s.Find("abc")
		equal(t, stateErr != nil && findErr != nil && !trusts(t, s, hook), true)
		equal(t, len(must(s.Sessions("", 9)))+len(must(s.Search("secret", 9)))+len(must(s.Memories()))+len(must(s.Words("a")))+
			len(must(s.Prompts("", 9)))+len(must(s.Triggers()))+must(s.UsageSince(time.Unix(0, 0))).Input, 0)
		check(t, s.Delete("abc"), s.ForgetMemory("m"), s.RemoveTrigger("abc"))
	}
	s := db.For(ann)
	equal(t, len(must(s.Search("secret", 9)))+len(must(s.Memories()))+len(must(s.Triggers())), 3)
}

func searchFindsExactlyWhatAScanWould(t *testing.T, db database) {
	alphabet := rapid.SampledFrom([]rune(`aAbÉé中文😀 "'%_*-(\`))
	owners := 0
	property.Check(t, func(t *rapid.T) {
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
