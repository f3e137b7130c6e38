package guard

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suna/internal/sandbox"
)

// places are the paths that the rules speak of, on one machine. All use forward
// slashes. Lists hold each place both as named and with its links followed.
type places struct {
	// caseless file systems take .ENV for .env. Every list is then in lower case.
	caseless  bool
	dir       string
	home      string
	workspace string
	skills    string // the writable copies of skills, which a workspace does not shut out

	config   []string // the settings file
	state    []string // the data folder and the daemon's socket
	shared   []string // what tools may read of the data folder
	settings []string // what steers Suna
	keys     []string // where other programs keep credentials
}

func locate(m sandbox.Machine, setup Setup) places {
	info := m.Info()
	at := places{caseless: info.OS == "darwin" || info.OS == "windows"}
	both := func(paths ...string) (all []string) {
		for _, p := range paths {
			if p != "" {
				all = append(all, at.fold(filepath.ToSlash(p)), at.fold(resolve(m, p)))
			}
		}
		return slices.Compact(all)
	}
	at.dir = resolve(m, setup.Dir)
	if info.Home != "" {
		at.home = resolve(m, info.Home)
		keychain := []string{"Library/Keychains"} // open in the sandbox, as it holds certificates too
		for _, place := range slices.Concat(sandbox.KeyPlaces, sandbox.SettingsWithKeys, keychain) {
			at.keys = append(at.keys, at.fold(at.home+"/"+place))
		}
		// People often keep these two elsewhere, behind a link.
		at.keys = append(at.keys, both(at.home+"/.ssh", at.home+"/.aws")...)
	}
	if setup.Workspace != "" {
		at.workspace = resolve(m, setup.Workspace)
		if copies := setup.Env.SkillCopies(); !info.Remote {
			// The folder itself is not resolved, since a command could make it a link.
			at.skills = path.Join(resolve(m, filepath.Dir(copies)), filepath.Base(copies))
		}
	}
	at.settings = both(setup.ConfigFile, setup.Dir+"/.suna", setup.Dir+"/.mcp.json")
	at.config = both(setup.ConfigFile)
	at.shared = slices.Clone(at.config)
	if f := setup.Folder; f != "" && !info.Remote {
		at.state = both(string(f), filepath.Dir(f.Socket()), f.Credentials(), f.Database())
		at.shared = append(at.shared, both(f.Shared()...)...)
		at.settings = append(at.settings, both(f.Config(), f.Join("AGENTS.md"), f.Join("agents"), f.Join("skills"))...)
	}
	return at
}

// resolve follows the links in a path, as far as the machine will tell.
func resolve(m sandbox.Reader, name string) string {
	if resolved, err := m.Resolve(name); err == nil {
		name = resolved
	}
	return path.Clean(filepath.ToSlash(name))
}

func (at *places) fold(name string) string {
	if at.caseless {
		return sandbox.Fold(name)
	}
	return name
}

func (at *places) within(dir, name string) bool { return sandbox.Within(at.fold(dir), at.fold(name)) }

// sealed reports whether a path is Suna's own state, which no tool may reach.
func (at *places) sealed(name string) bool {
	name = at.fold(name)
	return sandbox.WithinAny(at.state, name) && !sandbox.WithinAny(at.shared, name)
}

// steers reports whether changing a path would change Suna's settings or hooks.
func (at *places) steers(name string) bool {
	name = at.fold(name)
	return sandbox.WithinAny(at.settings, name) || strings.HasSuffix(name, "/.suna/hooks.toml")
}

func (at *places) isConfig(name string) bool { return slices.Contains(at.config, at.fold(name)) }

// holds reports whether one of places lies at or below dir.
func (at *places) holds(dir string, places []string) bool {
	dir = at.fold(dir)
	return slices.ContainsFunc(places, func(place string) bool { return sandbox.Within(dir, place) })
}

// secret reports whether a path is likely to hold passwords or keys.
func (at *places) secret(name string) bool {
	name = at.fold(name)
	base := path.Base(name)
	if strings.HasSuffix(base, ".pub") {
		return false
	}
	return secretName(strings.ToLower(base)) || sandbox.WithinAny(at.keys, name) ||
		name == "/etc/shadow" || name == "/etc/gshadow" ||
		strings.HasPrefix(name, "/etc/ssh/ssh_host_") ||
		strings.HasPrefix(name, "/proc/") && (base == "environ" || base == "mem")
}

func secretName(base string) bool {
	switch base {
	case ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials", ".htpasswd", ".my.cnf",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
		"credentials.json", "service-account.json", "application_default_credentials.json":
		return true
	}
	switch path.Ext(base) {
	case ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx":
		return true
	case ".pem": // most are certificates, which are public
		return strings.Contains(base, "key") || strings.Contains(base, "priv")
	}
	return sandbox.IsEnvFile(base)
}

// vital reports whether wiping a folder would wipe the home folder or the system.
func (at *places) vital(dir string) bool {
	if at.within(dir, at.home) {
		return true
	}
	if len(dir) >= 2 && dir[1] == ':' { // a Windows drive
		dir = "/" + strings.ToLower(strings.TrimPrefix(dir[2:], "/"))
	}
	switch dir {
	case "/", "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib64", "/root", "/sbin", "/usr", "/usr/bin", "/usr/lib", "/usr/sbin", "/var",
		"/Applications", "/Library", "/System", "/Users", "/private", "/private/etc", "/private/var",
		"/windows", "/users", "/program files":
		return true
	}
	return false
}

// isDisk reports whether a path names a disk or a partition.
func isDisk(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	return ok && slices.ContainsFunc(
		[]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "root"},
		func(kind string) bool { return strings.HasPrefix(device, kind) })
}

// show returns a path as short as it can be while still being clear.
func (at *places) show(name string) string {
	if rest, ok := strings.CutPrefix(name, at.dir+"/"); ok {
		return rest
	}
	if rest, ok := strings.CutPrefix(name, at.home+"/"); ok && at.home != "" {
		return "~/" + rest
	}
	return name
}
