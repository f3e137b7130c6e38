//go:build unix

package skill

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
)

func enter(t *testing.T) (m sandbox.Machine, env config.Env, home string) {
	home = t.TempDir()
	write(t, home, "project/run.sh", "the user's own")
	env = config.Env{"HOME=" + home}
	box, err := local.New(local.Setup{Project: home + "/project", Env: env, Config: config.Sandbox{Backend: "local"}})
	must(t, err)
	t.Cleanup(func() { box.Close() })
	m, err = box.Enter(t.Context(), sandbox.Access{})
	must(t, err)
	return m, env, home
}

func TestCopiesThatAreNoLongerUsedGo(t *testing.T) {
	m, env, _ := enter(t)
	deliver := func(content string, age time.Duration) string {
		b, err := bundleOf("file", content)
		must(t, err)
		dir, err := b.Deliver(t.Context(), m, env.SkillCopies())
		must(t, err)
		if age > 0 {
			must(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-age)))
		}
		return dir
	}
	recent, used, unused := deliver("recent", keptFor/2), deliver("used", 0), deliver("unused", 2*keptFor)
	write(t, used, ".venv/built", "kept")
	must(t, os.Chtimes(used, time.Time{}, time.Now().Add(-2*keptFor)))
	deliver("used", 0)
	for path, want := range map[string]bool{recent: true, used + "/.venv/built": true, unused: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestDeliveryRepairsACopyWithoutFollowingLinks(t *testing.T) {
	m, env, home := enter(t)
	b, err := bundleOf("scripts/run.sh", "confirmed", "a", "same size", "b", "confirmed")
	must(t, err)
	dir, err := b.Deliver(t.Context(), m, env.SkillCopies())
	must(t, err)

	must(t, os.RemoveAll(dir+"/scripts"))
	must(t, os.Remove(dir+"/b"))
	write(t, dir, "scripts", "-> "+home+"/project", "b", "-> "+home+"/project/run.sh", "a", "SAME SIZE", ".venv/built", "kept")
	_, err = b.Deliver(t.Context(), m, env.SkillCopies())
	must(t, err)
	for path, want := range map[string]string{
		dir + "/scripts/run.sh": "confirmed", dir + "/a": "same size", dir + "/b": "confirmed", dir + "/.venv/built": "kept", home + "/project/run.sh": "the user's own",
	} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", filepath.Base(path), got, want)
		}
	}
}
