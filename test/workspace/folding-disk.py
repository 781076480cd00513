"""Usage: folding-disk.py STORAGE MOUNTPOINT. Imitates a Mac's default disk, until it is ended by a signal.

A name is found whatever its case or Unicode form, and keeps the spelling that it was made or last renamed with.
"""
import os
import sys
import unicodedata

from fusepy import FUSE, Operations

storage, mountpoint = sys.argv[1:]


def folded(name):
    return unicodedata.normalize("NFD", name).casefold()


def stored(path):
    if path == "/":
        return storage
    parent, name = os.path.split(path)
    folder = stored(parent)
    matches = (other for other in os.listdir(folder) if folded(other) == folded(name))
    return os.path.join(folder, next(matches, name))


def on_stored(action):
    return lambda _, path, *rest: action(stored(path), *rest)


class Disk(Operations):
    use_ns = True
    chmod = on_stored(os.chmod)
    mkdir = on_stored(os.mkdir)
    mknod = on_stored(os.mknod)
    open = on_stored(os.open)
    readlink = on_stored(os.readlink)
    rmdir = on_stored(os.rmdir)
    unlink = on_stored(os.unlink)

    def init(self, _):
        print("mounted", flush=True)

    def getattr(self, path, handle=None):
        stats = os.fstat(handle) if handle else os.lstat(stored(path))
        plain = {f"st_{key}": getattr(stats, f"st_{key}") for key in "ino mode nlink uid gid size".split()}
        return plain | {f"st_{key}time": getattr(stats, f"st_{key}time_ns") for key in "amc"}

    def readdir(self, path, _):
        # Programs pass over entries whose inode number is 0.
        return [(entry.name, {"st_ino": entry.inode()}, 0) for entry in os.scandir(stored(path))]

    def create(self, path, mode):
        return os.open(stored(path), os.O_RDWR | os.O_CREAT, mode)

    def link(self, path, existing):
        os.link(stored(existing), stored(path), follow_symlinks=False)

    def symlink(self, path, target):
        os.symlink(target, stored(path))

    def rename(self, old, new):
        source, target = stored(old), stored(new)
        os.rename(source, os.path.join(os.path.dirname(target), os.path.basename(new)) if source == target else target)

    def truncate(self, path, length, handle=None):
        os.truncate(handle or stored(path), length)

    def utimens(self, path, times):
        os.utime(stored(path), ns=times, follow_symlinks=False)

    def read(self, _, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, _, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def release(self, _, handle):
        os.close(handle)


uncached = {f"{kind}_timeout": 0 for kind in ("attr", "entry", "negative")}
FUSE(Disk(), mountpoint, foreground=True, nothreads=True, use_ino=True, hard_remove=True, **uncached)
