"""The home folder holds users' images, so only its owner may read it."""

import stat
from contextlib import suppress
from pathlib import Path

_OURS = ("store", "jobs.sqlite", "compiled", "downloads", "api-key")


def private_entry(home: Path, name: str, *, folder: bool = True) -> Path:
    """A folder or file in the home, made if it is missing, and closed to other users."""
    home.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(OSError):
        if all(entry.name.startswith(_OURS) for entry in home.iterdir()):  # else it may be a folder such as /tmp
            _close(home)
    path = home / name
    if folder:
        path.mkdir(0o700, exist_ok=True)
    elif not path.exists():
        path.touch(0o600)
    with suppress(OSError):  # it is another user's, or on a read-only disk
        _close(path)
    return path


def _close(path: Path) -> None:
    mode = stat.S_IMODE(path.stat().st_mode)
    outsiders = stat.S_IRWXO if mode & stat.S_ISGID else stat.S_IRWXO | stat.S_IRWXG  # setgid: shared on purpose
    if mode & outsiders and not mode & stat.S_ISVTX:
        path.chmod(mode & ~outsiders)
