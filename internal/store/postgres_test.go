package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"suna/internal/attachment"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/store/pgtest"
	"suna/internal/testenv"
)

var (
	running   *pgtest.Server
	databases atomic.Int64
	server    = sync.OnceValues(func() (_ *pgtest.Server, err error) {
		running, err = pgtest.Start("fsync=off")
		return running, err
	})
)

func TestMain(m *testing.M) {
	status := m.Run()
	if running != nil {
		_ = running.Stop()
	}
	os.Exit(status)
}

// newDatabase returns the URL of an empty database, which belongs to the
// superuser "postgres" or to the role "plain", which has no privileges.
func newDatabase(t *testing.T, role string) string {
	s, err := server()
	if errors.Is(err, pgtest.ErrMissing) {
		testenv.Lacks(t, "PostgreSQL")
	}
	check(t, err)
	conn := must(pgx.Connect(t.Context(), s.URL("postgres", "postgres")))
	defer conn.Close(t.Context())
	_, _ = conn.Exec(t.Context(), "CREATE ROLE plain LOGIN") // it may be there
	name := fmt.Sprint("test", databases.Add(1))
	must(conn.Exec(t.Context(), "CREATE DATABASE "+name+" OWNER "+role))
	return s.URL(role, name)
}

func openPostgres(t *testing.T, role string) *Postgres {
	pg := must(OpenPostgres(t.Context(), newDatabase(t, role)))
	t.Cleanup(func() { pg.Close() })
	return pg
}

// Whatever a query forgets, the database adds.
func TestRowLevelSecurityBindsEveryRole(t *testing.T) {
	for _, role := range []string{"postgres", "plain"} {
		t.Run(role, func(t *testing.T) {
			pg := openPostgres(t, role)
			s := pg.For(ann)
			fillEveryTable(t, s, "abc")
			for _, table := range tenantTables(pg) {
				count := func(o Owner) int {
					return must(read(pg.For(o), stmt(`SELECT count(*) FROM `+table.name), column[int]))[0]
				}
				rival := Owner{"rival", "ann"}
				check(t, pg.For(rival).write(stmt(`DELETE FROM `+table.name)))
				if !table.forced || count(ann) == 0 || count(rival) != 0 || (count(Owner{"acme", "bob"}) == 0) != table.members {
					t.Errorf("%s is not isolated, or this test stores nothing in it", table.name)
				}
				if err := s.write(stmt(`UPDATE ` + table.name + ` SET account = 'rival'`)); err == nil || !strings.Contains(err.Error(), "row-level security") {
					t.Errorf("a row of %s could be given to another account: %v", table.name, err)
				}
			}
			if _, err := read(s, stmt(`SELECT id FROM tokens`), column[string]); role == "postgres" && err == nil {
				t.Error("the tenant role can read the tokens")
			}
		})
	}
}

func fillEveryTable(t *testing.T, s *Store, id string) {
	fill(t, s, id)
	check(t, s.Prefer(Preference{Kind: "k", Name: "n", Value: "v"}), s.SaveAgent("a", "text"), Attachments{s}.Put("f", []byte("x")),
		s.SaveSkill(protocol.Skill{}, protocol.SkillBundle{}), s.Bind(protocol.SkillBinding{}), s.write(stmt(`SELECT admit($1, $2, 9)`, id, s.Account)))
}

func tenantTables(pg *Postgres) []table {
	return must(read(pg.For(operator), stmt(`SELECT c.relname::text, relforcerowsecurity, EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'member')
				FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attname = 'account'
				WHERE relnamespace = 'suna'::regnamespace AND relkind = 'r' AND relname NOT IN ('users', 'tokens')`),
		func(row *table) []any { return []any{&row.name, &row.forced, &row.members} }))
}

func TestErasingLeavesNoRowOfAUserOrAccountAndAllOfTheOthers(t *testing.T) {
	for _, role := range []string{"postgres", "plain"} {
		pg, bob, rival := openPostgres(t, role), Owner{"acme", "bob"}, Owner{"rival", "ann"}
		check(t, pg.CreateAccount("acme", "ann"), pg.AddUser(bob), pg.CreateAccount("rival", "ann"))
		for i, o := range []Owner{ann, bob, rival} {
			fillEveryTable(t, pg.For(o), fmt.Sprint(i))
		}
		has := func(o Owner, in table) bool {
			return must(read(pg.For(o), stmt(`SELECT count(*) FROM `+in.name), column[int]))[0] > 0
		}
		check(t, pg.EraseUser(bob))
		equal(t, protocol.Code(pg.EraseUser(Owner{Account: "acme"})), protocol.CodeUsage)
		for _, table := range tenantTables(pg) {
			if has(bob, table) == table.members || !has(ann, table) {
				t.Errorf("erasing a user went wrong in %s", table.name)
			}
		}
		check(t, pg.EraseAccount("acme"))
		for _, table := range tenantTables(pg) {
			if has(ann, table) || !has(rival, table) {
				t.Errorf("erasing an account went wrong in %s", table.name)
			}
		}
	}
}

func TestAFileSurvivesADeleteOnAnotherNodeAsItIsAttached(t *testing.T) {
	s := openPostgres(t, "postgres").For(ann)
	here, there := &attachment.Library{Storage: Attachments{s}, Uses: s}, Attachments{s}
	for i := range 200 {
		name, old, fresh := fmt.Sprint("file", i), fmt.Sprint("old", i), fmt.Sprint("new", i)
		check(t, s.Attach(old, 0, name), there.Put(name, nil))
		deleted := make(chan error)
		go func() { deleted <- here.Delete(old) }()
		check(t, s.Attach(fresh, 0, name), there.Put(name, nil), <-deleted)
		_, err := there.Get(name)
		check(t, err, here.Delete(fresh))
	}
	files, _ := there.Size()
	equal(t, files, 0)
}

func few() int { return 3 }

func TestRunsThatStartTogetherKeepToTheAccountsBound(t *testing.T) {
	n, _ := join(t, openPostgres(t, "plain"), nil)
	stores := []*Leased{n.Leased(ann, few), n.Leased(Owner{"acme", "bob"}, few)}
	states := make([]protocol.State, 20)
	var all sync.WaitGroup
	for i := range states {
		states[i].ID = fmt.Sprint(i)
		all.Go(func() {
			if err := extend(stores[i%2], &states[i], started("hi")); err != nil && !strings.Contains(err.Error(), "may have 3 runs") {
				t.Error(err)
			}
		})
	}
	all.Wait()
	equal(t, must(stores[0].CountLive())+must(stores[1].CountLive()), 3)
	i := slices.IndexFunc(states, func(s protocol.State) bool { return s.Seq > 0 })
	check(t, extend(n.Leased(Owner{"rival", "ann"}, few), &protocol.State{ID: "other"}, started("hi")),
		extend(stores[i%2], &protocol.State{ID: "sub", Origin: protocol.Origin{Parent: states[i].ID}}, started("hi")),
		extend(stores[i%2], &states[i], ended()), extend(stores[0], &protocol.State{ID: "next"}, started("hi")))
}

func TestSecretsAreSealedForTheirOwnerAndKeysCanBeChanged(t *testing.T) {
	old, next := strings.Repeat("o", 32), strings.Repeat("n", 32)
	pg, bob := openPostgres(t, "plain"), Owner{"acme", "bob"}
	secret := Preference{Kind: "k", Name: "n", Value: "hunter2", Secret: true}
	check(t, pg.CreateAccount("acme", "ann"), pg.UseKeys(""))
	equal(t, pg.For(ann).Prefer(secret) != nil && pg.UseKeys("short") != nil, true)
	check(t, pg.UseKeys(" "+old+"\r\n"))
	check(t, pg.For(ann).Prefer(secret))
	stored := must(pg.For(ann).storedPreferences())[0].Value
	equal(t, strings.Contains(stored, "hunter2"), false)
	check(t, pg.For(bob).write(stmt(`INSERT INTO preferences VALUES ('acme', 'bob', 'k', 'n', $1, true)`, stored)))
	equal(t, len(must(pg.For(bob).Preferences())), 0)

	equal(t, pg.UseKeys("") != nil && pg.UseKeys(next) != nil, true)
	for _, keys := range []string{old + "," + next, next + ", " + old, next} {
		check(t, pg.UseKeys(keys))
		equal(t, must(pg.For(ann).Preferences())[0], secret)
	}
	equal(t, pg.UseKeys(old) != nil, true)
	check(t, pg.ResetKey(), pg.UseKeys(old))
	equal(t, len(must(pg.For(ann).storedPreferences())), 0)
}

type table struct {
	name            string
	forced, members bool
}

func TestPostgresHasEveryColumnThatSQLiteHas(t *testing.T) {
	theirs := must(read(openPostgres(t, "plain").For(operator), stmt(`SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'suna'`), column[string]))
	for _, name := range must(read(open(t, filepath.Join(t.TempDir(), "memory.db")).For(Local), stmt(`SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'trigram%' AND t.name NOT LIKE 'sqlite%'`), column[string])) {
		if !slices.Contains(theirs, name) {
			t.Errorf("migrations/postgres lacks %s", name)
		}
	}
}

func TestNodesThatStartTogetherMigrateOnceAndNeverBackwards(t *testing.T) {
	url := newDatabase(t, "postgres")
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() { must(OpenPostgres(t.Context(), url)).Close() })
	}
	all.Wait()
	pg := must(OpenPostgres(t.Context(), url))
	defer pg.Close()
	must(pg.Pool.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`))
	if _, err := OpenPostgres(t.Context(), url); err == nil || !strings.Contains(err.Error(), "newer Suna") {
		t.Fatal(err)
	}
}

// join starts a node, and returns it with a function that kills it.
func join(t *testing.T, pg *Postgres, deliver func(string)) (*Node, func()) {
	n := must(pg.Join(t.Context(), deliver))
	ctx, cancel := context.WithCancel(t.Context())
	var listening sync.WaitGroup
	listening.Go(func() { _ = n.Listen(ctx) })
	t.Cleanup(listening.Wait)
	return n, func() {
		for cancel(); len(must(n.Dead([]int64{n.ID}))) == 0; {
			listening.Wait()
		}
	}
}

func TestALeaseFencesOutItsFormerHolder(t *testing.T) {
	pg := openPostgres(t, "postgres")
	one, kill := join(t, pg, nil)
	two, _ := join(t, pg, nil)
	first, second, state := one.Leased(ann, few), two.Leased(ann, few), protocol.State{ID: "abc"}
	child := protocol.State{ID: "sub", Origin: protocol.Origin{Parent: "abc"}}
	check(t, extend(first, &state, started("hi")), extend(first, &child, started("hi")))
	first.Free("sub")
	equal(t, must(read(pg.For(operator), stmt(`SELECT count(*) FROM river_job`), column[int]))[0], 1)
	equal(t, second.Claim("abc"), error(HeldError{one.ID}))
	equal(t, second.Claim("sub"), error(HeldError{one.ID}))
	equal(t, protocol.Code(two.Leased(Owner{"acme", "bob"}, few).Claim("abc")), protocol.CodeUsage)
	equal(t, extend(second, &state, ended()), session.ErrMoved)

	kill()
	check(t, second.Claim("abc"))
	equal(t, extend(first, &state, ended(), started("again")), session.ErrMoved)
	first.Free("abc")
	check(t, two.Rescue(), extend(second, &state, ended()))
	equal(t, len(must(second.Entries("abc", 0, 9))), 2)
	equal(t, must(read(pg.For(operator), stmt(`SELECT count(*) FROM river_job`), column[int]))[0], 1)
}

func TestMessagesOfAnyLengthArriveWhole(t *testing.T) {
	pg, arrived := openPostgres(t, "plain"), make(chan string, 99)
	n, _ := join(t, pg, func(message string) { arrived <- message })
	var want, got []string
	var sending sync.WaitGroup
	for i := range 12 {
		message := strings.Repeat("x", chunk-5+i) + strings.Repeat("中 ", i*i*500)
		want = append(want, message)
		sending.Go(func() { must(0, n.Send(n.ID, message)) })
	}
	sending.Wait()
	for range want {
		got = append(got, <-arrived)
	}
	slices.Sort(want)
	slices.Sort(got)
	equal(t, slices.Equal(got, want), true)
}

func TestTokensAreKeptOnlyAsHashes(t *testing.T) {
	pg := openPostgres(t, "plain")
	check(t, pg.CreateAccount("acme", "ann"))
	id, secret, err := pg.CreateToken(ann)
	check(t, err)
	equal(t, must(pg.Authenticate(secret)).User, "ann")
	row := must(read(pg.For(operator), stmt(`SELECT t::text || encode(hash, 'escape') FROM tokens t`), column[string]))[0]
	equal(t, strings.Contains(row, strings.TrimPrefix(secret, "suna_")), false)
	check(t, pg.RevokeToken(id))
	for _, bad := range []string{secret, id, ""} {
		_, err := pg.Authenticate(bad)
		equal(t, err, ErrBadToken)
	}
}
