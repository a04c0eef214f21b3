"""Gives jobs to the worker, one at a time, and ends it when a job is stale or late."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from threading import Thread

from bayeslang.lsp.messages import Job, Report, ScriptProblem, ScriptRange, packed, unpacked
from bayeslang.lsp.problems import too_slow

_STALE_SECONDS = 0.2
"""How long a stale run may go on. Most end sooner than a new worker could start."""
_LATE_SECONDS = 1.0
"""How long past its limit a run has to stop by itself."""


class _Worker:
    def __init__(self) -> None:
        # The data readers' temporary files go where they can be removed, however the worker ends.
        self._scratch = TemporaryDirectory(prefix="bayeslang-", ignore_cleanup_errors=True)
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "TMPDIR": self._scratch.name}
        command = [sys.executable, "-P", "-m", "bayeslang.lsp.worker"]  # -P: no import from the workspace.
        self._process = Popen(command, stdin=PIPE, stdout=PIPE, env=environment)
        self._messages: asyncio.Queue[Report | EOFError | None] = asyncio.Queue()
        self.is_ready = False
        Thread(target=self._listen, args=(asyncio.get_running_loop(),), daemon=True).start()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        assert self._process.stdout
        with self._process.stdout as stream, suppress(RuntimeError):  # The loop closes when the server ends.
            with suppress(EOFError, pickle.UnpicklingError):
                for message in unpacked(stream):
                    loop.call_soon_threadsafe(self._messages.put_nowait, message)
            loop.call_soon_threadsafe(self._messages.put_nowait, EOFError())

    def begin(self, job: Job) -> None:
        assert self._process.stdin
        self.is_ready = False
        self._process.stdin.write(packed(job))
        self._process.stdin.flush()

    async def finish(self, report: Callable[[Report], None] = lambda _: None) -> None:
        """Passes on its reports until it is ready."""
        while not self.is_ready:
            message = await self._messages.get()
            if isinstance(message, EOFError):
                raise message
            if message is None:
                self.is_ready = True
            else:
                report(message)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._scratch.cleanup()


class Runs:
    def __init__(self) -> None:
        self._worker: _Worker | None = None
        self._turn = asyncio.Lock()

    def start(self) -> _Worker:
        self._worker = self._worker or _Worker()
        return self._worker

    def end(self) -> None:
        if self._worker:
            self._worker.end()
        self._worker = None

    async def run(self, job: Job, report: Callable[[Report], None]) -> None:
        """If the caller is cancelled, so is the run."""
        present = ScriptRange(0, 0)

        def follow(message: Report) -> None:
            nonlocal present
            present = message if isinstance(message, ScriptRange) else present
            report(message)

        async with self._turn:
            try:
                await self._run(self.start(), job, follow)
            except TimeoutError:
                report(too_slow(present, job.seconds))
            except (EOFError, OSError):
                self.end()
                hint = "run it with `bayeslang` to see why"
                report(
                    ScriptProblem(
                        present, "Warning", f"the process that ran the script ended here\nhint: {hint}"
                    )
                )

    async def _run(self, worker: _Worker, job: Job, report: Callable[[Report], None]) -> None:
        await worker.finish()
        worker.begin(job)
        try:
            async with asyncio.timeout(job.seconds + _LATE_SECONDS):
                await worker.finish(report)
        except (asyncio.CancelledError, TimeoutError):
            try:
                await asyncio.wait_for(worker.finish(), _STALE_SECONDS)
            except (TimeoutError, EOFError):
                self.end()
                self.start()
            raise
