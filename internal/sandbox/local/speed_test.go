//go:build unix

package local

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"suna/internal/config"
	"suna/internal/sandbox"
	"suna/internal/testenv"
)

// BenchmarkStep compares a command in each tier with the shell alone.
func BenchmarkStep(b *testing.B) {
	home := b.TempDir()
	setup := Setup{
		Project: filepath.Join(home, "project"), Folder: config.Folder(filepath.Join(home, ".suna")),
		Env: config.Env{"HOME=" + home, "PATH=/usr/bin:/bin"}, Config: config.Sandbox{Network: true},
	}
	if os.Mkdir(setup.Project, 0o755) != nil || setup.Folder.Create() != nil {
		b.Fatal("cannot make the folders")
	}
	if err := exec.Command(testenv.Need(b, "git"), "init", "-q", setup.Project).Run(); err != nil {
		b.Fatal(err)
	}
	b.Run("bash", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command("/bin/bash", "-c", "echo hi")
			cmd.Env = setup.Env
			if _, err := cmd.CombinedOutput(); err != nil {
				b.Fatal(err)
			}
		}
	})
	for name, level := range map[string]tier{"best": systemTier(false, 0), "landlock": systemTier(true, 0), "none": {}} {
		box, err := newBox(setup, level)
		if err != nil {
			b.Fatal(err)
		}
		step := func(b *testing.B) {
			m, _ := box.Enter(b.Context(), sandbox.Access{})
			p, err := m.Start(sandbox.Command{Script: "echo hi", Dir: setup.Project, Env: setup.Env})
			if err != nil {
				b.Fatal(err)
			}
			if code, err := p.Wait(); code != 0 || err != nil {
				b.Fatal(code, err)
			}
		}
		b.Run(name, func(b *testing.B) {
			step(b)
			for b.Loop() {
				step(b)
			}
		})
		box.Close()
	}
}
