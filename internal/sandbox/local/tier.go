package local

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox"
)

// A tier is a way of confining commands.
type tier struct {
	Kind kind
	ABI  int // the version of Landlock to use, or 0
}

type kind int

const (
	none kind = iota
	seatbelt
	landlock
	namespaces // falls back to landlock where the system refuses them
)

// bestTier returns the strongest tier that is worth trying. SUNA_SANDBOX_TIER,
// in the daemon's own environment, asks for a weaker one: "none", "landlock",
// or a tier with an older Landlock, as in "namespaces-4".
var bestTier = sync.OnceValue(func() tier {
	name, version, _ := strings.Cut(os.Getenv("SUNA_SANDBOX_TIER"), "-")
	if name == "none" {
		return tier{}
	}
	abi, _ := strconv.Atoi(version)
	return systemTier(name == "landlock", abi)
})

// Tier returns one line that names the confinement in force on this machine, or
// says that there is none.
func Tier() string {
	switch t := settle(bestTier()); {
	case t.Kind == namespaces && t.ABI == 0:
		return i18n.English("Linux namespaces and seccomp")
	case t.Kind == namespaces:
		return i18n.English("Linux namespaces and Landlock %d", t.ABI)
	case t.Kind == landlock:
		return i18n.English("Landlock %d and seccomp (commands can read the keys in a project's .env)", t.ABI)
	case t.Kind == seatbelt:
		return "macOS sandbox-exec"
	}
	return i18n.English("none: commands are not confined on this system")
}

// Confined reports whether this machine can confine commands at all.
func Confined() bool { return bestTier().Kind != none }

// A jail is what all the commands of one helper have in common.
type jail struct {
	Tier     tier
	Policy   *sandbox.Policy
	SealOnly bool // keep commands from Suna's own data, and from nothing else
	Offline  bool
	Temps    []string // writable, but other programs' sockets live there too
	Exposed  []string // the paths that Landlock alone has to leave open
	Spares   string   // a sealed folder for the helper's own files, or ""
	Mark     mark
}

func sealOnlyJail(t tier, folder config.Folder) jail {
	return jail{Tier: t, Policy: sealedPolicy(folder), SealOnly: true, Spares: sparesFolder(folder)}
}

// A mark is carried by every process of a command, and tells whose it is. Its
// upper half names the helper, and its lower half the command.
type mark uint64

func sparesFolder(folder config.Folder) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(resolved(string(folder)), "run")
}
