"""Reading text as people save it, and writing files without ever leaving half of one."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from emit.errors import EmitError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike, limit: int | None = None) -> str:
    """UTF-8, with or without a byte-order mark, and with any line ends."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(-1 if limit is None else limit + 1)
    except UnicodeDecodeError as error:
        raise EmitError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except OSError as error:
        raise EmitError(f"cannot read {path}: {error.strerror}") from error
    if limit is not None and len(text) > limit:
        raise EmitError(f"{path} is over the limit of {limit:,} characters")
    if "\0" in text:
        raise EmitError(f"{path} is not UTF-8 text (it holds NUL bytes, as UTF-16 does); save it as UTF-8")
    return text


def read_bytes(path: PathLike, count: int = -1) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise EmitError(f"cannot read {path}: {error.strerror}") from error


def write(path: PathLike, content: str | bytes) -> bool:
    """Replace the file in one step, unless it already holds `content`. Says whether it wrote."""
    return bool(write_all({Path(path): content}))


def write_all(contents: Mapping[Path, str | bytes]) -> list[Path]:
    """Write the files that differ, and return them. None is replaced until all are ready."""
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            if path.exists() and not path.is_file():
                path.write_bytes(data)  # A pipe or /dev/null must not be replaced; a folder fails here.
            elif not _holds(path, data):
                real = path.resolve()
                staged[path] = real.with_name(f".{os.urandom(8).hex()}.tmp")
                real.parent.mkdir(parents=True, exist_ok=True)
                staged[path].write_bytes(data)
                if real.exists():
                    staged[path].chmod(stat.S_IMODE(real.stat().st_mode))
        for path, temporary in staged.items():
            temporary.replace(path.resolve())
    except FileExistsError as error:
        raise EmitError(f"cannot write {path}: {error.filename} is a file, and not a folder") from error
    except OSError as error:
        raise EmitError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for temporary in staged.values():
            if temporary.exists():
                temporary.unlink()
    return list(staged)


def delete(path: Path) -> None:
    try:
        path.unlink()
    except OSError as error:
        raise EmitError(f"cannot delete {path}: {error.strerror}") from error


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def inside(folder: Path, name: str) -> Path:
    """`folder / name`, which a symbolic link must not lead out of the folder."""
    path = folder / name
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise EmitError(f"{path} leads out of {folder} through a symbolic link; remove the link")
    return path
