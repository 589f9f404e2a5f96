"""Standard output that either takes every byte or says why not, and standard error that never fails.

Python's own lose the rest of a short write when unbuffered, and are None when closed.
"""

import errno
import io
import os
import select
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any


class OutputError(BaseException):
    """Not an Exception, so that nothing takes it for the failure of a plug-in or a back end that was printing."""

    def __init__(self, cause: OSError) -> None:
        self.is_closed_pipe = cause.errno == errno.EPIPE
        why = "it is closed" if cause.errno == errno.EBADF else cause.strerror
        super().__init__(f"cannot write standard output: {why}")


class _Descriptor(io.RawIOBase):
    """After one failure, the rest is dropped."""

    def __init__(self, number: int, raises: bool) -> None:
        self._number, self._raises, self._failed = number, raises, False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._number

    def isatty(self) -> bool:
        return os.isatty(self._number)

    def write(self, data: Any) -> int:
        while not self._failed:
            try:
                return os.write(self._number, data)
            except BlockingIOError:  # Whoever shares the pipe has made it non-blocking.
                select.select([], [self._number], [])
            except OSError as error:
                self._failed = True
                if self._raises:
                    raise OutputError(error) from error
        return len(data)

    def abandon(self) -> None:
        self._failed = True


@contextmanager
def checked_streams() -> Iterator[None]:
    """Whatever has not been flushed by the end is dropped. Streams that a caller has replaced are left alone."""
    with ExitStack() as stack:
        for number, current, original, redirect in (
            (1, sys.stdout, sys.__stdout__, redirect_stdout),
            (2, sys.stderr, sys.__stderr__, redirect_stderr),
        ):
            if current is not original:
                continue
            if current is None:
                _reserve(number)
            else:
                with suppress(OSError):
                    current.flush()
            raw = _Descriptor(number, raises=number == 1)
            stack.callback(raw.abandon)
            # Results are the same bytes under any locale and system. Messages are for this terminal.
            encoding = "utf-8" if number == 1 or current is None else current.encoding
            by_line = number == 2 or raw.isatty()
            text = io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", "\n", by_line)
            stack.enter_context(redirect(text))
        yield


def _reserve(number: int) -> None:
    """Or the next file opened would get this number, and with it whatever is printed. Writing to this one fails."""
    opened = os.open(os.devnull, os.O_RDONLY)
    if opened != number:
        os.dup2(opened, number)
        os.close(opened)
