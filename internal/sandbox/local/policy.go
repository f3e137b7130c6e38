package local

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"suna/internal/config"
	"suna/internal/sandbox"
)

// sealedPolicy allows everything but Suna's own state.
func sealedPolicy(folder config.Folder) *sandbox.Policy {
	p := &sandbox.Policy{Writable: roots(), Network: true}
	if folder == "" {
		return p
	}
	data := resolved(string(folder))
	p.Protected = []string{data}
	// The two files may be links into a folder of the user's own.
	for _, path := range []string{data, filepath.Dir(folder.Socket()), folder.Credentials(), folder.Database()} {
		if path = resolved(path); !sandbox.WithinAny(p.Sealed, path) {
			p.Sealed = append(p.Sealed, path)
		}
	}
	for _, path := range folder.Shared() {
		// Not resolved: a link among them must not share what it points to.
		p.Shared = append(p.Shared, filepath.Join(data, strings.TrimPrefix(path, string(folder))))
	}
	if target := resolved(folder.Config()); !sandbox.Within(data, target) {
		p.Protected = append(p.Protected, target)
	}
	return p
}

// newPolicy works out what a session may do. It does so once, because what it
// reads, such as a .git file, could later be rewritten by a command.
func newPolicy(setup Setup, project string, repo repository) (*sandbox.Policy, error) {
	p := sealedPolicy(setup.Folder)
	if p.Seals(project) {
		return nil, fmt.Errorf("cannot work in %s, which holds Suna's own data: start in another folder", project)
	}
	if setup.Config.Backend == "off" {
		return p, nil
	}
	if file := resolved(setup.ConfigFile); filepath.IsAbs(file) && !sandbox.WithinAny(p.Protected, file) {
		p.Protected = append(p.Protected, file)
	}
	p.Network = setup.Config.Network
	p.Writable = append(tempFolders(setup.Env), project)
	home := homeFolder(setup.Env)
	configured := func(paths []string) (found []string) {
		for _, path := range paths {
			path = filepath.Clean(from(project, setup.Env.ExpandHome(path)))
			// A link that a command could have planted is not followed.
			if project == home || !sandbox.Within(project, path) {
				path = resolved(path)
			}
			found = append(found, path)
		}
		return found
	}
	p.Writable, p.Readable = append(p.Writable, configured(setup.Config.Writable)...), configured(setup.Config.Readable)
	if home != "" {
		protectHome(p, home, project, tempFolders(setup.Env))
	}
	for _, dir := range cacheFolders(setup.Env) {
		if !p.CanWrite(dir.path) { // or it, too, could be such a link
			p.Writable = append(p.Writable, resolved(dir.path))
		}
	}
	if repo.common != "" && repo.root != home {
		p.Writable = append(p.Writable, repo.common)
	}
	p.Protected = append(p.Protected, repo.protected()...)
	p.Masked = findMasked(p, home, project, repo)
	p.Secret = append(p.Secret, p.Masked...)
	return p, nil
}

// beyondLandlock lists the paths that Landlock alone has to leave open. To close
// them it would close their folders, in which commands make files all the time.
func beyondLandlock(p *sandbox.Policy, repo repository) []string {
	paths := repo.protected()
	for _, path := range p.Masked {
		if len(sandbox.Nearest(p.Writable, path)) > len(p.Protector(path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func protectHome(p *sandbox.Policy, home, project string, temps []string) {
	for _, name := range sandbox.KeyPlaces {
		if path := resolved(filepath.Join(home, name)); !sandbox.Within(path, project) && !p.Seals(path) {
			p.Secret = append(p.Secret, path)
		}
	}
	switch above := sandbox.Nearest(p.Writable, home); {
	case above == "":
	case above != project && above != home && slices.Contains(temps, above):
		// A home folder is no scratch space, even if it lies in one.
		p.Protected = append(p.Protected, home)
	default:
		p.DotFiles = home
		entries, _ := os.ReadDir(home)
		for _, entry := range entries { // such as .bashrc, kept in ~/dotfiles
			if strings.HasPrefix(entry.Name(), ".") && entry.Type() == fs.ModeSymlink {
				target := resolved(filepath.Join(home, entry.Name()))
				if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && p.CanWrite(target) {
					p.Protected = append(p.Protected, target)
				}
			}
		}
		if runtime.GOOS != "linux" { // where programs are started at login
			p.Protected = append(p.Protected, filepath.Join(home, "Library"), filepath.Join(home, "AppData"))
		}
	}
}

func homeFolder(env config.Env) string {
	if !filepath.IsAbs(env.Home()) {
		return ""
	}
	return resolved(env.Home())
}

// tempFolders lists the folders for temporary files, the preferred one first.
func tempFolders(env config.Env) []string {
	candidates := []string{env.Get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"}
	if runtime.GOOS == "windows" {
		candidates = []string{env.Get("TMP"), env.Get("TEMP"), os.TempDir()}
	}
	var dirs []string
	for _, dir := range candidates {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.IsAbs(dir) {
			if dir = resolved(dir); !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// roots lists paths that between them hold every file.
func roots() []string {
	if runtime.GOOS != "windows" {
		return []string{"/"}
	}
	all := []string{`\\`}
	for drive := 'A'; drive <= 'Z'; drive++ {
		all = append(all, string(drive)+`:\`)
	}
	return all
}
