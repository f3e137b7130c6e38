"""Suna's end of a connection to a remote machine. It is sent anew each time and
never stored. It reads one JSON request a line, and answers each in its own time.
Paths and data are base64, since neither need be text. wire.go has the messages.

It keeps to the standard library of Python 3.6.
"""
import base64, errno, fcntl, json, locale, os, pwd, select, shutil, signal
import socket, stat, subprocess, sys, tempfile, threading, time

try:
    from ctypes import CDLL
    prctl = CDLL(None).prctl
except (ImportError, AttributeError):
    prctl = None
PR_SET_NAME, PR_SET_CHILD_SUBREAPER, F_SETPIPE_SZ = 15, 36, 1031

CHUNK = 1 << 20
START = 128 << 10  # bytes that come with opening a file
SURVEYED = 5000  # entries after which a survey enters no more folders
# Not every transport says when Suna has gone, so a silence of this many seconds does.
BUSY_LEASE, IDLE_LEASE = 120, 900

environ = dict(os.environb)
commands = {}  # by handle, as the two below
sockets = {}
uploads = {}
workspace = None
replying, renewing = threading.Lock(), threading.Lock()
decode = base64.b64decode


def encode(data):
    return base64.b64encode(data).decode()


def failure(error):
    return {"code": errno.errorcode.get(getattr(error, "errno", None), ""),
            "text": getattr(error, "strerror", None) or str(error) or repr(error)}


# The machine

def op_hello(login=False):
    if login:
        adopt_login_environment()
    repair_locale()
    home = environ.get(b"HOME", b"/")
    shell = "bash" if shutil.which("bash", path=os.fsdecode(environ.get(b"PATH", b""))) else "sh"
    proxies = [encode(k + b"=" + v) for k, v in environ.items() if k.lower().endswith(b"_proxy")]
    return {"machine": {"os": os.uname().sysname.lower(), "shell": shell, "home": encode(home),
                        "temp": encode(os.path.realpath(tempfile.gettempdirb())), "proxies": proxies}}


def adopt_login_environment():
    """Gets the PATH that the user's profile sets. What a profile prints is dropped."""
    shell = environ.get(b"SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    with tempfile.NamedTemporaryFile() as dump:
        try:
            subprocess.run([shell, "-l", "-c", "env -0 >'%s'" % dump.name], timeout=10, start_new_session=True,
                           stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        except (OSError, subprocess.TimeoutExpired):
            return
        environ.update(pair.split(b"=", 1) for pair in dump.read().split(b"\0") if b"=" in pair)


def repair_locale():
    """A locale that is named but not installed makes every shell and perl complain."""
    def loads(name):
        try:
            return bool(locale.setlocale(locale.LC_ALL, os.fsdecode(name)))
        except locale.Error:
            return False
    for name in list(environ):
        if (name == b"LANG" or name.startswith(b"LC_")) and not loads(environ[name]):
            del environ[name]
    if b"LANG" not in environ:
        environ[b"LANG"] = next(filter(loads, (b"C.UTF-8", b"en_US.UTF-8", b"C")))


def op_settle(path):
    global workspace
    workspace = decode(path)


def op_ping():
    pass


# Files

def describe(info):
    return {"mode": info.st_mode, "size": info.st_size, "time": info.st_mtime_ns, "inode": info.st_ino}


def attempt(get_info, path):
    try:
        return describe(get_info(path))
    except OSError as error:
        return {"error": failure(error)}


def sights(paths):
    """Describes paths, and the folders above them as far as the workspace, which are
    asked about next."""
    found, reals = {}, {}

    def look(path):
        if path not in reals:
            folder, name = os.path.split(path)
            sight = found[encode(path)] = {"own": attempt(os.lstat, path)}
            if stat.S_ISLNK(sight["own"].get("mode", 0)):
                sight.update(link=encode(os.readlink(path)), target=attempt(os.stat, path))
            above = look(folder) if path not in (folder, workspace) else None
            plain = above and "link" not in sight and name not in (b"", b".", b"..")
            reals[path] = os.path.join(above, name) if plain else os.path.realpath(path)
            sight["real"] = encode(reals[path])
        return reals[path]
    for path in paths:
        look(path)
    return found


def op_look(paths):
    return {"sights": sights(map(decode, paths))}


def bring(reply, path):
    """Adds the start of a file to a reply, and returns it."""
    data, reply["starts"][encode(path)] = read(path, START)
    return data


def listing(reply, folder):
    """Lists a folder, and adds its links and ignore files to a reply. It also returns
    the folders in it, and the lines of those files."""
    entries, below, lines = [], [], []
    for entry in os.scandir(folder):
        info = attempt(os.lstat, entry.path)
        if "error" in info:
            continue
        entries.append(dict(info, name=encode(entry.name)))
        if stat.S_ISDIR(info["mode"]):
            below.append(entry)
        elif stat.S_ISLNK(info["mode"]):
            reply["sights"].update(sights([entry.path]))
        if entry.name in (b".gitignore", b".ignore", b".git"):
            lines += bring(reply, entry.path + b"/info/exclude" if entry.name == b".git" else entry.path).split()
    return entries, below, lines


def op_list(path):
    reply = {"sights": {}, "starts": {}}
    return dict(reply, entries=listing(reply, decode(path))[0])


def op_survey(path, depth=-1, paths=()):
    """Lists a tree, level by level. Which folders are ignored is for Suna to say: the
    plain names in ignore files are only a guess at that, and a wrong one costs time."""
    root, files = decode(path), [decode(path) for path in paths]
    reply = {"sights": sights([root] + files + [workspace or root]), "starts": {}, "folders": {}}
    lines = [line for path in files if os.path.isfile(path) for line in bring(reply, path).split()]
    queue, room = [(root, 1, {b".git", b".hg", b".svn", b".jj"} | {line.strip(b"/") for line in lines})], SURVEYED
    for folder, level, skipped in queue:
        try:
            entries, below, lines = listing(reply, folder)
        except OSError:
            continue
        reply["folders"][encode(folder)] = entries
        room -= len(entries)
        if room < 0:
            break
        if lines:
            skipped = skipped | {line.strip(b"/") for line in lines}
        queue += [(entry.path, level + 1, skipped) for entry in below if level != depth and entry.name not in skipped]
    return reply


def open_regular(path, flags):
    """Opening anything else could block, or have an effect of its own."""
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode):
        raise OSError(errno.EISDIR, "is a directory") if stat.S_ISDIR(mode) else OSError(errno.EINVAL, "not a regular file")
    return open(os.open(path, flags | os.O_NONBLOCK), "wb" if flags & os.O_WRONLY else "rb")


def read(path, size, offset=0):
    """Returns some of a file, as it is and as a part of a reply."""
    try:
        with open_regular(path, os.O_RDONLY) as file:
            if offset:
                file.seek(offset)
            data = file.read(size) or b""
            return data, {"data": encode(data), "file": describe(os.fstat(file.fileno())), "ended": len(data) < size}
    except OSError as error:
        return b"", {"file": {"error": failure(error)}}


def op_open(path):
    return {"part": read(decode(path), START)[1], "sights": sights([decode(path)])}


def op_read(path, size=0, offset=0):
    return {"part": read(decode(path), size, offset)[1]}


def op_sift(paths, needles=()):
    needles = [decode(needle).lower() for needle in needles]
    overlap = max(map(len, needles), default=0)

    def may_match(path):
        with open_regular(path, os.O_RDONLY) as file:
            data = file.read(CHUNK) or b""
            if not needles or data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):  # UTF-16 or 32
                return bool(data)
            while data:
                data = data.lower()
                if any(needle in data for needle in needles):
                    return True
                more = file.read(CHUNK)
                data = more and data[-overlap:] + more

    reply, room = {"keep": [], "starts": {}}, 2 * CHUNK
    for path in map(decode, paths):
        try:
            keep = bool(may_match(path))
        except OSError:
            keep = True  # reading it will say what is wrong
        reply["keep"].append(keep)
        room -= len(bring(reply, path)) if keep else 0
        if room < 0:
            break
    return reply


def digest_of(path):
    import hashlib  # slow to load, and seldom needed
    total = hashlib.sha256()
    try:
        with open_regular(path, os.O_RDONLY) as file:
            for data in iter(lambda: file.read(CHUNK), b""):
                total.update(data)
    except OSError:
        return ""
    return total.hexdigest()


def op_digest(paths):
    return {"digests": [digest_of(decode(path)) for path in paths]}


def op_stage(handle, data=""):
    if handle not in uploads:
        uploads[handle] = tempfile.TemporaryFile()
    uploads[handle].write(decode(data))


def op_write(path, handle, mode=0, data=""):
    def fill(file):
        if handle in uploads:
            uploads[handle].seek(0)
            shutil.copyfileobj(uploads[handle], file, CHUNK)
        file.write(decode(data))
        file.truncate()
    try:
        write(os.path.realpath(decode(path)), mode, fill)
    finally:
        op_close(handle)


def op_write_if(path, to, handle, digest="", **content):
    real = os.path.realpath(decode(path))
    try:
        if real != decode(to) or (digest_of(real) != digest if digest else os.path.lexists(real)):
            return None
        os.makedirs(os.path.dirname(real), exist_ok=True)
        op_write(to, handle, **content)
        return {"done": True}
    finally:
        op_close(handle)


def write(path, mode, fill):
    folder, old = os.path.dirname(path), None
    if os.path.lexists(path):
        with open_regular(path, os.O_WRONLY) as file:
            old = os.fstat(file.fileno())
            # A new file in its place would lose the other links, or the owner.
            if old.st_nlink > 1 or (old.st_uid, old.st_gid) != (os.getuid(), os.getgid()) or not os.access(folder, os.W_OK):
                return fill(file)
    draft = os.path.join(folder, b".suna-" + os.urandom(6).hex().encode())
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        try:
            if old:
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            fill(file)
            os.rename(draft, path)
        except OSError:
            os.unlink(draft)
            raise


def op_mkdir(path):
    os.makedirs(decode(path), exist_ok=True)


def op_symlink(path, to):
    os.symlink(decode(to), decode(path))


def op_rename(path, to):
    os.rename(decode(path), decode(to))


def op_remove(path):
    path = decode(path)
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


# Commands

def children():
    for name in filter(str.isdigit, os.listdir("/proc") if prctl else ()):
        try:
            with open("/proc/%s/stat" % name, "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    yield int(name)
        except (OSError, IndexError):
            pass


def succeeds(call, *arguments):
    try:
        call(*arguments)
        return True
    except OSError:
        return False


def supervise(shell, script, folder, env, output, status, lifeline):
    """Runs in a process of its own, which adopts whatever the command leaves behind.
    It writes the exit status, followed by "." once nothing is left, and kills
    everything when the lifeline closes: on request, or because the agent died."""
    for fd in {int(name) for name in os.listdir("/dev/fd")} - {output, status, lifeline}:
        os.closerange(fd, fd + 1)
    for _ in range(3):
        os.open(os.devnull, os.O_RDWR)
    os.setsid()
    for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        signal.signal(number, lambda *_: None)
    if prctl:
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    passed = ()
    if len(script) > 100000:  # too long for an argument
        file = tempfile.TemporaryFile()
        file.write(script)
        file.seek(0)
        passed, script = (file.fileno(),), 'eval "$(cat <&%d)"' % file.fileno()
    try:
        child = subprocess.Popen([shell, "-c", script], cwd=folder, env=env, pass_fds=passed, start_new_session=True,
                                 stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    except OSError as error:
        os.write(output, os.fsencode("%s: %s\n" % (os.fsdecode(error.filename or shell), error.strerror)))
        os.write(status, b"126.")
        return

    def kill_when_cut():
        os.read(lifeline, 1)
        succeeds(os.killpg, child.pid, signal.SIGKILL)
        while True:
            for pid in children():
                succeeds(os.kill, pid, signal.SIGKILL)
            time.sleep(0.01)
    threading.Thread(target=kill_when_cut, daemon=True).start()

    def any_left(wait):
        try:
            while os.waitpid(-1, 0 if wait else os.WNOHANG)[0]:
                pass
            return True
        except ChildProcessError:
            return succeeds(os.killpg, child.pid, 0)  # all that can be known where orphans are not adopted

    pid = None
    while pid != child.pid:
        pid, how = os.wait()
    code = b"%d" % (128 + os.WTERMSIG(how) if os.WIFSIGNALED(how) else os.WEXITSTATUS(how))
    if any_left(False):
        succeeds(os.write, status, code)
        code = b""
        while any_left(True):
            time.sleep(0.1)
    os.write(status, code + b".")


class Command:
    def __init__(self, shell, script, folder, env):
        (self.output, output), (self.status, status), (lifeline, cut) = os.pipe(), os.pipe(), os.pipe()
        if prctl:
            succeeds(fcntl.fcntl, output, F_SETPIPE_SZ, CHUNK)
        self.supervisor = os.fork()
        if not self.supervisor:
            try:
                supervise(shell, script, folder, env, output, status, lifeline)
            finally:
                os._exit(0)
        for fd in output, status, lifeline:
            os.close(fd)
        self.lifeline, self.said = open(cut, "wb", 0), b""
        self.events = select.poll()
        for fd in self.output, self.status:
            self.events.register(fd, select.POLLIN)
        os.set_blocking(self.output, False)

    def read(self):
        try:
            return os.read(self.output, CHUNK)
        except BlockingIOError:
            return b""

    def poll(self):
        """Waits for news, and then a moment for more: an exit often follows output."""
        data, deadline = b"", None
        while len(data) < CHUNK and (not deadline or time.monotonic() < deadline):
            ready = dict(self.events.poll(deadline and 10))
            if self.status in ready:
                # A supervisor that was killed says nothing.
                self.said += os.read(self.status, 16) or (b"." if self.said else b"137.")
                data += self.read()
                break
            if ready:
                more = self.read()
                if not more:
                    self.events.unregister(self.output)
                data += more
            deadline = deadline or time.monotonic() + 0.01
        exited = int(self.said.rstrip(b".")) if self.said else None
        return {"data": encode(data), "exit": exited, "done": self.said.endswith(b".")}

    def release(self):
        self.lifeline.close()
        os.close(self.output)
        os.close(self.status)
        threading.Thread(target=os.waitpid, args=(self.supervisor, 0), daemon=True).start()


def op_start(handle, shell, path, data="", env=()):
    env = dict(list(environ.items()) + [decode(pair).split(b"=", 1) for pair in env])
    commands[handle] = Command(shell, decode(data), decode(path), env)


def op_poll(handle):
    news = commands[handle].poll()
    if news["done"]:
        commands.pop(handle).release()
    return news


def op_kill(handle):
    command = commands.get(handle)
    if command:
        command.lifeline.close()


# The network

def op_lookup(host):
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return {"addresses": [address[4][0] for address in found]}


def op_dial(handle, host, port=0):
    sockets[handle] = socket.create_connection((host, port), timeout=30)
    sockets[handle].settimeout(300)  # so that one which Suna gave up on goes in the end


def op_send(handle, data=""):
    sockets[handle].sendall(decode(data))


def op_receive(handle):
    return {"data": encode(sockets[handle].recv(CHUNK))}


def op_close(handle):
    for held in uploads.pop(handle, None), sockets.pop(handle, None):
        if isinstance(held, socket.socket):
            succeeds(held.shutdown, socket.SHUT_RDWR)
        if held:
            held.close()


# Serving

def renew_lease():
    with renewing:
        signal.alarm(BUSY_LEASE if commands else IDLE_LEASE)


def answer(request):
    number, op = request.pop("id"), request.pop("op")
    try:
        reply = globals()["op_" + op](**request) or {}
    except Exception as error:
        reply = {"error": failure(error)}
    line = json.dumps(dict(reply, id=number), separators=(",", ":")).encode() + b"\n"
    renew_lease()
    with replying:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def serve():
    if prctl:
        prctl(PR_SET_NAME, b"suna-agent", 0, 0, 0)  # out of the way of "pkill python"
    print(flush=True)  # ends any line that a start-up file left open
    renew_lease()
    for line in sys.stdin.buffer:
        if not line.endswith(b"\n") or line == b"\n":  # cut off, or told to leave
            break
        renew_lease()
        if workspace and not commands and not os.path.isdir(workspace):
            print("the workspace has been deleted", file=sys.stderr, flush=True)
            break  # the next connection makes it again
        request = json.loads(line.decode())
        # These are done before the next request is read, which may build on them.
        if request["op"] in ("start", "stage"):
            answer(request)
        else:
            threading.Thread(target=answer, args=(request,), daemon=True).start()
    os._exit(0)


serve()
