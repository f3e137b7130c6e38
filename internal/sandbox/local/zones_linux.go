package local

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"suna/internal/sandbox"
)

// A zone is an existing path whose level differs from that of its folder.
type zone struct {
	path  string
	level level
	// A rule holds on to a file, not its name, so a replaced file needs a new one.
	fileID
}

// findZones returns the zones, each after those above it, and stamps that stay
// current for as long as the zones do. Most of a policy's paths are missing from
// a few folders, so the stamps are much quicker to check than the paths.
func findZones(r reach) (zones []zone, stamps []stamp) {
	var dotFiles []string
	if dir := r.Policy.DotFiles; dir != "" {
		stamps = append(stamps, stampContent(dir))
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), ".") {
				dotFiles = append(dotFiles, filepath.Join(dir, entry.Name()))
			}
		}
	}
	folders := map[string]stamp{}
	// vacancy returns a stamp that a missing path would outdate by appearing.
	var vacancy func(path string) stamp
	vacancy = func(path string) stamp {
		dir := filepath.Dir(path)
		if _, ok := folders[dir]; !ok {
			folders[dir] = stampContent(dir)
		}
		switch folder := folders[dir]; {
		case !folder.exists() && dir != path:
			return vacancy(dir)
		case folder.kind == unix.S_IFDIR && !r.canWrite(dir): // others change all the time
			return folder
		}
		return stamp{path: path}
	}
	for _, path := range r.boundaries(dotFiles...) {
		id, _ := identify(path)
		if !id.exists() {
			if s := vacancy(path); !slices.Contains(stamps, s) {
				stamps = append(stamps, s)
			}
			continue
		}
		stamps = append(stamps, stamp{path: path, fileID: id})
		if level := r.level(path); path == "/" || level != zoneOf(zones, path).level {
			zones = append(zones, zone{path, level, id})
		}
	}
	return zones, stamps
}

// zoneOf returns the innermost of the sorted zones that holds a path.
func zoneOf(zones []zone, path string) zone {
	for _, z := range slices.Backward(zones) {
		if sandbox.Within(z.path, path) {
			return z
		}
	}
	return zone{}
}

func zonesBelow(zones []zone, least level) []string {
	var paths []string
	for _, z := range zones {
		if z.level < least {
			paths = append(paths, z.path)
		}
	}
	return paths
}
