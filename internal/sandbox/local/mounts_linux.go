package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"suna/internal/sandbox"
)

// mountBase prepares the helper's own mounts, of which each view is a copy.
func mountBase(j jail) error {
	// Mounts made outside still show here, but none made here shows outside.
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Propagation: unix.MS_SLAVE})
	if err == nil && !j.SealOnly {
		err = unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	}
	if err == nil && os.Geteuid() != 0 {
		adoptSSHConfig()
	}
	return os.NewSyscallError("mount", err)
}

// adoptSSHConfig covers the system's SSH settings with copies. In a user
// namespace root's files seem to be nobody's, and ssh refuses to include those.
func adoptSSHConfig() {
	const dir = "/etc/ssh/ssh_config.d"
	paths, _ := filepath.Glob(dir + "/*")
	contents := map[string][]byte{}
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			contents[path] = content
		}
	}
	if len(contents) > 0 && unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755") == nil {
		for path, content := range contents {
			_ = os.WriteFile(path, content, 0o644)
		}
	}
}

// A mounter arranges one thread's mounts. After a failure it does nothing more.
type mounter struct {
	err  error
	held []int
}

// mountView gives this thread mounts of its own, in which each zone is
// writable, read-only or covered up.
func mountView(j jail, r reach) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	m := &mounter{}
	defer func() { closeAll(m.held) }()
	zones, _ := findZones(r)
	var noDevices uint64
	var allowed []string
	if !j.SealOnly { // a read-only mount would still let root write to a disk
		noDevices, allowed = unix.MOUNT_ATTR_NODEV, devices()
	}
	flags := func(z zone) uint64 {
		switch {
		case z.level != writable:
			return unix.MOUNT_ATTR_RDONLY | noDevices
		case sandbox.Within("/dev", z.path) && z.path != "/dev/shm": // a granted device
			return 0
		}
		return noDevices
	}

	// Copy each zone as it is, before anything is covered or made read-only.
	copies, paths := map[string]int{}, []string{}
	for _, z := range zones[1:] {
		paths = append(paths, z.path)
		switch {
		case z.level != hidden:
			copies[z.path] = m.copy(z.path, flags(z))
		case z.kind == unix.S_IFREG && r.Policy.Masks(z.path):
			copies[z.path] = m.fileWith(maskedCopy(z.path))
		case z.kind != unix.S_IFDIR:
			copies[z.path] = m.copy("/dev/null", unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV) // cannot be opened
		}
	}
	for _, path := range allowed {
		if _, ok := copies[path]; !ok {
			copies[path] = m.copy(path, unix.MOUNT_ATTR_RDONLY)
		}
	}
	// A mount point cannot be renamed, even when other mounts then cover it. So
	// these do not get in the way of moving files from one folder to another.
	for _, dir := range r.pins(paths) {
		m.attach(m.copy(dir, 0), dir)
	}
	m.restrict("/", unix.AT_RECURSIVE, flags(zones[0]))

	for i, z := range zones[1:] {
		if zoneOf(zones[:i+1], z.path).level == hidden {
			m.makeMountPoint(z)
		}
		if tree, ok := copies[z.path]; ok {
			m.attach(tree, z.path)
		} else {
			m.mount("tmpfs", z.path, "mode=755")
		}
	}
	for _, z := range zones {
		if z.level == hidden && z.kind == unix.S_IFDIR {
			m.restrict(z.path, 0, unix.MOUNT_ATTR_RDONLY)
		}
	}
	for _, path := range allowed {
		m.attach(copies[path], path)
	}
	if !j.SealOnly { // terminals of its own, and none of the user's
		m.mount("devpts", "/dev/pts", "newinstance,ptmxmode=0666,mode=620")
		if info, err := os.Lstat("/dev/ptmx"); err == nil && info.Mode()&os.ModeSymlink == 0 {
			m.attach(m.copy("/dev/pts/ptmx", 0), "/dev/ptmx")
		}
	}
	return m.err
}

// check records a failure. A path that has vanished, or has become a link that
// leads elsewhere, needs no mount.
func (m *mounter) check(path string, err error) bool {
	if err != nil && m.err == nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ELOOP) {
		m.err = fmt.Errorf("mounting %s: %w", path, err)
	}
	return err == nil && m.err == nil
}

func (m *mounter) open(path string) (int, bool) {
	fd, err := openPath(path)
	if err == nil {
		m.held = append(m.held, fd)
	}
	return fd, m.check(path, err)
}

// copy returns an unattached copy of the mounts at and below a path, or -1.
func (m *mounter) copy(path string, flags uint64) int {
	source, ok := m.open(path)
	if !ok {
		return -1
	}
	tree, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if !m.check(path, err) {
		return -1
	}
	m.held = append(m.held, tree)
	m.check(path, unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: flags}))
	return tree
}

// fileWith returns an unattached, read-only mount of a new file, or -1.
func (m *mounter) fileWith(content []byte) int {
	const dir = "/proc" // any folder will do, as only this thread sees it covered
	if m.mount("tmpfs", dir, "mode=755"); m.err != nil {
		return -1
	}
	m.check(dir, os.WriteFile(dir+"/file", content, 0o600))
	tree := m.copy(dir+"/file", unix.MOUNT_ATTR_RDONLY)
	m.check(dir, unix.Unmount(dir, unix.MNT_DETACH))
	return tree
}

func (m *mounter) attach(tree int, path string) {
	if tree < 0 {
		return
	}
	if target, ok := m.open(path); ok {
		m.check(path, unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH))
	}
}

func (m *mounter) mount(kind, path, options string) {
	if _, ok := m.open(path); ok {
		m.check(path, unix.Mount(kind, path, kind, unix.MS_NOSUID|unix.MS_NOEXEC, options))
	}
}

func (m *mounter) restrict(path string, how uint, flags uint64) {
	if target, ok := m.open(path); ok {
		m.check(path, unix.MountSetattr(target, "", unix.AT_EMPTY_PATH|how, &unix.MountAttr{Attr_set: flags}))
	}
}

// makeMountPoint makes room for a zone in the empty folder that covers its own.
func (m *mounter) makeMountPoint(z zone) {
	if m.err != nil || !m.check(z.path, os.MkdirAll(filepath.Dir(z.path), 0o755)) {
		return
	}
	if z.kind == unix.S_IFDIR {
		m.check(z.path, os.MkdirAll(z.path, 0o755))
	} else {
		m.check(z.path, unix.Mknod(z.path, unix.S_IFREG, 0))
	}
}
