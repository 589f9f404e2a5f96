"""Reading text as people save it, and writing files without ever leaving half of one."""

import errno
import io
import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from emit.errors import EmitError

PathLike = str | os.PathLike[str]
Content = str | bytes

_CHUNK = 2**24  # A signal is handled between two writes.
# The temporary files and new folders of each write in progress, oldest first.
_unfinished: dict[int, list[Path]] = {}


@contextmanager
def reporting(action: str, path: PathLike) -> Iterator[None]:
    """Turn what the system says of a path into "cannot ACTION PATH: why"."""
    name = os.fspath(path)
    try:
        if b"\0" in os.fsencode(name):
            raise EmitError(f"cannot {action} {name!r}: a file name cannot hold a NUL")
    except UnicodeError:
        raise EmitError(f"cannot {action} {name!r}: this locale cannot spell it; use a UTF-8 locale") from None
    try:
        yield
    except OSError as error:
        raise EmitError(f"cannot {action} {name}: {error.strerror or error}") from error


def read_text(path: PathLike, limit: int | None = None) -> str:
    """UTF-8, with or without a byte-order mark, and with any line ends. `limit` counts characters."""
    most = -1 if limit is None else 4 * limit + 4
    data = read_bytes(path, most)
    if len(data) == most or len(text := decode_text(data, path)) > (len(data) if limit is None else limit):
        raise EmitError(f"{path} is over the limit of {limit:,} characters")
    return text


def decode_text(data: bytes, label: PathLike) -> str:
    """As `read_text`, for bytes that can be read only once, such as a pipe's."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise EmitError(f"{label} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    if "\0" in text:
        raise EmitError(f"{label} is not UTF-8 text (it holds NUL bytes, as UTF-16 does); save it as UTF-8")
    return text


def read_bytes(path: PathLike, count: int = -1) -> bytes:
    with reporting("read", path), Path(path).open("rb") as file:
        return file.read(count)


def write(path: PathLike, content: Content) -> bool:
    """Replace the file in one step, unless it already holds `content`. Says whether it wrote."""
    return bool(write_all({Path(path): content}))


def write_all(contents: Mapping[Path, Content], executable: Collection[Path] = ()) -> list[Path]:
    """Write the files that differ, and return them. None is replaced until all are ready."""
    with staged(contents, executable) as changed:
        return changed


@contextmanager
def staged(contents: Mapping[Path, Content], executable: Collection[Path] = ()) -> Iterator[list[Path]]:
    """Write beside each file that differs, and replace them all if the body succeeds. Otherwise nothing remains."""
    made: list[Path] = []
    moves: dict[Path, tuple[Path, Path]] = {}
    streams: dict[Path, bytes] = {}
    places = distinct(contents)
    try:
        _unfinished[id(made)] = made
        for (path, content), place in zip(contents.items(), places, strict=True):
            data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
            with reporting("write", path):
                if (old := _status(path)) and not stat.S_ISREG(old.st_mode):
                    streams[path] = data  # A pipe or /dev/null must not be replaced; a folder fails below.
                elif not (old and _holds(path, old, data, path in executable)):
                    real = Path(place)
                    moves[path] = _write_beside(real, data, path in executable, made), real
        for path, data in streams.items():
            with reporting("write", path):
                path.write_bytes(data)
        yield list(moves)
        for path, (temporary, real) in moves.items():
            with reporting("write", path):
                temporary.replace(real)
        made.clear()
    finally:
        _discard(made)
        _unfinished.pop(id(made), None)


def distinct(paths: Collection[PathLike]) -> list[str]:
    """Where each of these outputs really lies. No two may be one file."""
    places, seen = _real_paths(paths), set[str]()
    for path, real in zip(paths, places, strict=True):
        if real in seen and real != os.devnull:
            raise EmitError(f"two outputs are both {path}; give each its own file")
        seen.add(real)
    return places


def _real_paths(paths: Iterable[PathLike]) -> list[str]:
    """With links followed. A suite has thousands of files in far fewer folders, so each folder is resolved once."""
    real_folder, places = cache(os.path.realpath), []
    for path in paths:
        with reporting("write", path):
            folder, name = os.path.split(path)
            place = os.path.normpath(real_folder(folder).removesuffix(os.sep) + os.sep + name)
            places.append(os.path.realpath(place) if os.path.islink(place) else place)  # noqa: PTH114
    return places


def discard_unfinished() -> None:
    """For a process that has to end without unwinding."""
    for made in list(_unfinished.values()):
        _discard(made)


def _discard(made: list[Path]) -> None:
    for path in made[::-1]:
        with suppress(OSError):  # It was never made, or is a folder that someone else has begun to use.
            path.rmdir() if path.is_dir() else path.unlink()


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        file = next(parent for parent in path.parents if parent.exists())
        raise OSError(errno.ENOTDIR, f"{file} is a file, and not a folder") from None


def _holds(path: Path, old: os.stat_result, data: bytes, executable: bool) -> bool:
    return old.st_size == len(data) and bool(old.st_mode & stat.S_IXUSR or not executable) and path.read_bytes() == data


def _write_beside(real: Path, data: bytes, executable: bool, made: list[Path]) -> Path:
    """Each path is noted in `made` before it is made, so that no interruption can lose it."""
    if not real.parent.is_dir():
        for folder in (parent for parent in reversed(real.parents) if not parent.is_dir()):
            made.append(folder)
            folder.mkdir(exist_ok=True)
    old = _status(real)  # Only now that its folder exists is a name found to be too long.
    made.append(temporary := real.with_name(f".{os.urandom(8).hex()}.tmp"))
    with temporary.open("xb") as file:
        for start in range(0, len(data), _CHUNK):
            file.write(memoryview(data)[start : start + _CHUNK])
    if old or executable:
        mode = stat.S_IMODE((old or temporary.stat()).st_mode)
        temporary.chmod(mode | (mode & 0o444) >> 2 if executable else mode)
    return temporary


def delete(path: Path) -> None:
    with reporting("delete", path):
        path.unlink()


def inside(folder: Path, name: str) -> Path:
    """`folder / name`, which a symbolic link must not lead out of the folder."""
    return all_inside(folder, [name])[name]


def all_inside(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    paths = {name: folder / name for name in names}
    root, *places = _real_paths([folder, *paths.values()])
    for path, real in zip(paths.values(), places, strict=True):
        if not real.startswith(root.removesuffix(os.sep) + os.sep):
            raise EmitError(f"{path} leads out of {folder} through a symbolic link; remove the link")
    return paths
