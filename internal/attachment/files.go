package attachment

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

// Files finds and reads the files that a user names. It runs in the client,
// because the daemon may be on another machine.
type Files struct {
	Dir string
	Env config.Env
}

func (f Files) resolve(name string) string {
	if name = f.Env.ExpandHome(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Dir, name)
}

func (f Files) isFile(name string) bool {
	info, err := os.Stat(f.resolve(name))
	return err == nil && info.Mode().IsRegular()
}

// Read returns an attachment for each file.
func (f Files) Read(names ...string) (all []protocol.Attachment, err error) {
	var total int64
	for _, name := range names {
		info, err := os.Stat(f.resolve(name))
		if err != nil || !info.Mode().IsRegular() {
			return nil, protocol.Usage(errors.New(i18n.English("%s is not a file", name)))
		}
		if total += info.Size(); total > MaxSize {
			return nil, errTooLarge(name)
		}
		data, err := os.ReadFile(f.resolve(name))
		if err != nil {
			return nil, protocol.Usage(i18n.Errorf("cannot attach: %w", err))
		}
		all = append(all, protocol.Attachment{Name: name, Data: data})
	}
	return all, nil
}

var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s(（，：\p{Han}])@(?:"([^"\n]+)"|([^\s，。；：！？）]+))`)
})

// Mentioned returns the files that a message names as @path or @"a path".
func (f Files) Mentioned(text string) (names []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	const most = 100
	for _, match := range mention().FindAllStringSubmatch(text, most) {
		name := match[1] + match[2]
		if !f.isFile(name) {
			name = strings.TrimRight(name, ".,;:!?)")
		}
		if f.isFile(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

var droppedPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'([^']+)'|"([^"]+)"|((?:\\.|[^\s'"])+)`) })

// Dropped returns the images that a paste consists of. Dragging files onto a
// terminal pastes their paths: quoted, escaped or as URLs.
func (f Files) Dropped(paste string) (names []string) {
	if paste = strings.TrimSpace(paste); len(paste) > 8<<10 {
		return nil
	} else if HasImageName(paste) && filepath.IsAbs(paste) && f.isFile(paste) {
		return []string{paste}
	}
	for _, match := range droppedPath().FindAllStringSubmatch(paste, -1) {
		name := match[1] + match[2] + match[3]
		if address, err := url.Parse(name); err == nil && address.Scheme == "file" {
			name = address.Path
		} else if filepath.Separator == '/' && match[3] != "" {
			name = strings.ReplaceAll(name, `\`, "")
		}
		if !HasImageName(name) || !filepath.IsAbs(name) || !f.isFile(name) {
			return nil
		}
		names = append(names, name)
	}
	return names
}
