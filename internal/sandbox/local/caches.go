package local

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"suna/internal/config"
)

// A cache is a folder in which a build tool keeps what it can fetch or make
// again. Folders of installed programs, such as ~/go/bin, are not caches.
type cache struct {
	path    string
	program string // the tool that needs the folder, if it cannot do without
}

func cacheFolders(env config.Env) []cache {
	home := homeFolder(env)
	// at returns a variable's first path, or else one below the home folder.
	at := func(variable, fallback string) string {
		if paths := filepath.SplitList(env.Get(variable)); len(paths) > 0 {
			return filepath.Clean(paths[0])
		}
		return filepath.Join(home, fallback)
	}
	data, cargo, gradle := at("XDG_DATA_HOME", ".local/share"), at("CARGO_HOME", ".cargo"), at("GRADLE_USER_HOME", ".gradle")
	all := []cache{
		{at("XDG_CACHE_HOME", ".cache"), "sh"},
		{filepath.Join(at("GOPATH", "go"), "pkg"), "go"},
		{cmp.Or(env.Get("npm_config_cache"), at("NPM_CONFIG_CACHE", ".npm")), "npm"},
		{filepath.Join(data, "pnpm", "store"), "pnpm"},
		{filepath.Join(home, ".yarn", "berry"), "yarn"},
		{filepath.Join(at("BUN_INSTALL", ".bun"), "install", "cache"), "bun"},
		{filepath.Join(cargo, "registry"), "cargo"},
		{filepath.Join(cargo, "git"), "cargo"},
		{filepath.Join(home, ".m2", "repository"), "mvn"},
		{filepath.Join(home, ".m2", "wrapper"), ""},
		{at("NUGET_PACKAGES", ".nuget/packages"), "dotnet"},
		{at("PUB_CACHE", ".pub-cache"), "dart"},
		{filepath.Join(home, ".ivy2", "cache"), ""},
		{filepath.Join(home, ".ccache"), ""},
	}
	for _, name := range []string{"caches", "wrapper", "daemon", "native", "notifications", "workers", ".tmp"} {
		all = append(all, cache{filepath.Join(gradle, name), "gradle"})
	}
	for _, v := range [][2]string{
		{"GOCACHE", "go"}, {"GOMODCACHE", "go"}, {"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"},
		{"YARN_CACHE_FOLDER", "yarn"}, {"CARGO_TARGET_DIR", "cargo"}, {"CCACHE_DIR", "ccache"},
	} {
		all = append(all, cache{filepath.Clean(env.Get(v[0])), v[1]})
	}
	if runtime.GOOS == "darwin" {
		all = append(all, cache{filepath.Join(home, "Library", "Caches"), ""}, cache{filepath.Join(home, "Library", "pnpm", "store"), ""},
			cache{filepath.Join(home, "Library", "Developer", "Xcode", "DerivedData"), ""})
		if temp := filepath.Clean(env.Get("TMPDIR")); filepath.Base(temp) == "T" { // clang's cache is beside it
			all = append(all, cache{filepath.Join(filepath.Dir(temp), "C"), ""})
		}
	}
	return slices.DeleteFunc(all, func(c cache) bool { return !filepath.IsAbs(c.path) })
}

// makeCaches creates the missing caches of installed tools, which a confined
// command may fill but could not create.
func makeCaches(env config.Env) {
	for _, c := range cacheFolders(env) {
		if _, err := os.Lstat(c.path); err != nil && c.program != "" && lookPath(env, c.program) != "" {
			_ = os.MkdirAll(c.path, 0o755) // if this fails, so would the tool's own attempt
		}
	}
}
