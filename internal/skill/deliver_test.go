//go:build unix

package skill

import (
	"os"
	"path/filepath"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
)

func TestDeliveryRepairsACopyWithoutFollowingLinks(t *testing.T) {
	home := t.TempDir()
	write(t, home, "project/run.sh", "the user's own")
	env := config.Env{"HOME=" + home}
	box, err := local.New(local.Setup{Project: home + "/project", Env: env, Config: config.Sandbox{Backend: "local"}})
	must(t, err)
	defer box.Close()
	m, err := box.Enter(t.Context(), sandbox.Access{})
	must(t, err)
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
