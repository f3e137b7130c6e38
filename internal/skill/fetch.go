package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/sandbox"
)

// fetchTime bounds a download or a clone.
const fetchTime = 10 * time.Minute

// Fetch finds the skills in a folder, a SKILL.md, an archive, or at the URL of an
// archive or a git repository. It is for clients: it runs with the user's own
// files, credentials and network. The caller must close the result.
func Fetch(ctx context.Context, source, dir string, env config.Env) (_ *Import, err error) {
	im := &Import{}
	if im.scratch, err = os.MkdirTemp("", "suna-skill-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			im.Close()
		}
	}()
	f := fetcher{env: env}
	if f.scratch, err = filepath.EvalSymlinks(im.scratch); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	source = strings.TrimSpace(source)
	root, err := f.fetch(ctx, source, dir)
	if err != nil {
		return nil, err
	}
	boundary := ""
	if sandbox.Within(f.scratch, root) {
		boundary = f.scratch
	}
	if im.Skills = rescan(root, boundary, &scan{}).skills; len(im.Skills) == 0 {
		return nil, errors.New(i18n.English("there is no SKILL.md in %s", source))
	}
	for i, s := range im.Skills {
		im.Skills[i].Path = strings.TrimPrefix(s.Path, f.scratch+string(filepath.Separator))
	}
	return im, nil
}

type fetcher struct {
	scratch string
	env     config.Env
}

// fetch returns the folder to search.
func (f fetcher) fetch(ctx context.Context, source, dir string) (string, error) {
	local := f.env.ExpandHome(source)
	if !filepath.IsAbs(local) {
		local = filepath.Join(dir, local)
	}
	switch info, err := os.Stat(local); {
	case err == nil && info.IsDir():
		return local, nil
	case err == nil && info.Name() == Manifest:
		return filepath.Dir(local), nil
	case err == nil && isArchive(local):
		return f.unpack(local, info.Name())
	case err == nil || !regexp.MustCompile(`^(?:(?:https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:)`).MatchString(source):
		return "", errors.New(i18n.English("%s is not a folder, an archive (.zip, .skill, .tar, .tar.gz, .tgz) or a git URL", source))
	}
	if u, err := url.Parse(source); err == nil && strings.HasPrefix(u.Scheme, "http") && isArchive(u.Path) {
		archive, err := f.download(ctx, u)
		if err != nil {
			return "", err
		}
		return f.unpack(archive, path.Base(u.Path))
	}
	return f.clone(ctx, parseRepository(source))
}

// folderFor names the folder for what a file or repository holds, since a skill
// at its top may go by that name.
func (f fetcher) folderFor(name string) string {
	stem, _, _ := strings.Cut(name, ".")
	return filepath.Join(f.scratch, cmp.Or(Slug(stem), "skill"))
}

func (f fetcher) unpack(archive, name string) (string, error) {
	dir := f.folderFor(name)
	if err := extract(archive, name, dir); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return dir, nil
}

func (f fetcher) download(ctx context.Context, u *url.URL) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return "", err
	}
	client := http.Client{Transport: &http.Transport{Proxy: f.env.Proxy, DisableKeepAlives: true, DisableCompression: true}}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", u.Redacted(), response.Status)
	}
	file, err := os.Create(filepath.Join(f.scratch, ".download"))
	if err != nil {
		return "", err
	}
	size, err := io.Copy(file, io.LimitReader(response.Body, maxArchiveBytes+1))
	if size > maxArchiveBytes {
		err = errArchiveTooLarge()
	}
	return file.Name(), errors.Join(err, file.Close())
}

// A repository is a git URL, with the branch and the folder in it that are wanted.
type repository struct{ url, ref, folder string }

// parseRepository understands URL#FOLDER, and the address of a folder's page on
// GitHub or GitLab.
func parseRepository(source string) (r repository) {
	r.url, r.folder, _ = strings.Cut(source, "#")
	page := regexp.MustCompile(`^(https?://[^/]+/[^/]+/.+?)/(?:-/)?(?:tree|blob)/([^/]+)/?(.*?)/?(?:SKILL\.md)?$`)
	if parts := page.FindStringSubmatch(r.url); parts != nil {
		folder, _ := url.PathUnescape(parts[3])
		return repository{parts[1], parts[2], folder}
	}
	return r
}

// clone goes through git's archive of the repository rather than a checkout, so
// that the limits of an archive hold.
func (f fetcher) clone(ctx context.Context, r repository) (string, error) {
	bare, dir := filepath.Join(f.scratch, ".git"), f.folderFor(path.Base(r.url))
	args := []string{"clone", "--quiet", "--bare", "--depth=1", "--template="}
	if r.ref != "" {
		args = append(args, "--branch="+r.ref)
	}
	if output, err := f.git(ctx, append(args, "--", r.url, bare)...).CombinedOutput(); err != nil {
		return "", errors.New(i18n.English("git could not fetch it: %s", cmp.Or(plain.Short(string(output), 300), err.Error())))
	}
	// Repositories often keep their skills out of release archives.
	if err := writeNew(filepath.Join(bare, "info", "attributes"), []byte("* -export-ignore -export-subst\n"), 0o600); err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	archive := f.git(ctx, "--git-dir="+bare, "-c", "core.autocrlf=false", "archive", "--format=tar", "HEAD")
	stream, err := archive.StdoutPipe()
	if err == nil {
		err = archive.Start()
	}
	if err != nil {
		return "", err
	}
	if err = unpackInto(dir, func(u *unpacker) error { return u.tar(stream) }); err != nil {
		cancel()
	}
	_, _ = io.Copy(io.Discard, stream) // the padding after the last entry
	if err = cmp.Or(err, archive.Wait()); err != nil {
		return "", errors.New(i18n.English("git could not fetch it: %s", err))
	}
	if wanted := filepath.Join(dir, filepath.FromSlash(r.folder)); sandbox.Within(dir, wanted) {
		if _, err := os.Lstat(wanted); err == nil {
			return wanted, nil
		}
	}
	return "", errors.New(i18n.English("the repository has no folder %s", r.folder))
}

func (f fetcher) git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	// A prompt for a password would be lost behind the TUI.
	cmd.Env = append(f.env.Without("GIT_DIR", "GIT_WORK_TREE"), "GIT_TERMINAL_PROMPT=0")
	cmd.WaitDelay = time.Second
	return cmd
}
