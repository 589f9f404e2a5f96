"""Starts a back end's process so that neither it nor its children can outlive us."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress

import psutil

from emit.backends.protocol import CRASHED, REFUSED, TIMED_OUT, BackendError, gist

# Leads the process group, and kills it when its input closes. That happens however we end, SIGKILL included.
_WATCHDOG = ("/bin/sh", "-c", "read line; kill -s KILL 0")
_OUTPUT_READ = 2**16
# A shell script that wraps the real program reports its death by signal n as the status 128 + n.
_FATAL = (signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGKILL, signal.SIGSEGV)


class Child:
    """A process in a group of its own, with standard output and error going to one file."""

    def __init__(self, words: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        quiet = subprocess.DEVNULL
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0)
        try:
            self.process = subprocess.Popen(
                words, stdin=quiet, stdout=self._log, stderr=self._log, process_group=self._watchdog.pid,
                pass_fds=pass_fds,
            )  # fmt: skip
        except BaseException:
            self._end_group()
            self._log.close()
            raise

    def output(self) -> str:
        """What it printed since `forget_output`. Of a great deal, only the two ends."""
        file, size = self._log.fileno(), os.fstat(self._log.fileno()).st_size
        data = os.pread(file, _OUTPUT_READ, 0) + os.pread(file, _OUTPUT_READ, max(size - _OUTPUT_READ, _OUTPUT_READ))
        return data.decode(errors="replace")

    def forget_output(self) -> None:
        self._log.truncate(0)

    def stop(self) -> str:
        """Kill it and all that it started, and return its output."""
        if self.process.poll() is None:
            with suppress(psutil.Error):  # For those that left the group.
                parent = psutil.Process(self.process.pid)
                for each in [*parent.children(recursive=True), parent]:
                    with suppress(psutil.Error):
                        each.kill()
        self._end_group()
        self.process.wait()
        with self._log:
            return self.output()

    def _end_group(self) -> None:
        with self._watchdog, suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watchdog.pid, signal.SIGKILL)


def ended(status: int, output: str, outcome: str | None = None) -> BackendError:
    """The failure of a process that ended with this status: a crash if by a signal, and otherwise a refusal."""
    outcome = outcome or (CRASHED if status < 0 or status - 128 in _FATAL else REFUSED)
    how = f"exited with status {status}"
    if status < 0:
        how = f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return BackendError(f"it {how}: {gist(output)}".removesuffix(": "), outcome, output)


def timed_out(seconds: float, output: str) -> BackendError:
    return BackendError(f"it timed out after {seconds:g} s", TIMED_OUT, output)
