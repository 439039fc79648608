"""The server's side of one worker process."""

import asyncio
import marshal
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, Self

import psutil

from kbsparql.server.jobs import JOB_HEAD, REPLY_HEAD, Reply
from kbsparql.server.limits import MEGABYTE, Refusal

_WATCH_SECONDS = 0.02
_START_SECONDS = 120.0


class WorkerDied(Refusal):
    def __init__(self) -> None:
        super().__init__(500, "The request crashed the process that ran it. Make it simpler.")


class Worker(asyncio.SubprocessProtocol):
    """Does one job at a time. After `kill`, or a limit passed, it is of no more use."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._received = bytearray()
        self._reply: asyncio.Future[Reply | Refusal] = self._loop.create_future()
        self._sent_at = monotonic()
        self.alive = True
        self.exited: asyncio.Future[None] = self._loop.create_future()

    async def start(self, module: str, path: Path) -> Self:
        """Run `module`, which calls `jobs.work`, and wait until it has opened `path`."""
        self._transport, _ = await self._loop.subprocess_exec(
            lambda: self,
            *(sys.executable, "-P", "-m", module, str(os.getpid()), str(path)),
            stderr=subprocess.DEVNULL,  # a traceback could quote a post
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        if not self.alive:
            self._transport.close()
        pipe = self._transport.get_pipe_transport(0)
        self._write = pipe.write  # type: ignore[union-attr]
        await asyncio.wait([self._reply], timeout=_START_SECONDS)
        if not self._reply.done():
            raise Refusal(500, "A worker process did not start. The machine may be overloaded.")
        self._result()
        return self

    def send(self, job: dict[str, Any]) -> None:
        """Start a job, and its clock."""
        self._reply = self._loop.create_future()
        self._sent_at = monotonic()
        if self.alive:
            data = marshal.dumps(job)
            self._write(JOB_HEAD.pack(len(data)) + data)
        else:
            self._reply.set_result(WorkerDied())

    async def reply(self, seconds: float, megabytes: int) -> Reply | None:
        """The reply, or None if the job has run for `seconds` without one."""
        while not self._reply.done():
            left = self._sent_at + seconds - monotonic()
            if left <= 0:
                return None
            await asyncio.wait([self._reply], timeout=min(left, _WATCH_SECONDS))
            if not self._reply.done() and self._megabytes() > megabytes:
                message = f"Stopped at the memory limit of {megabytes:,} MB."
                self.kill(Refusal(507, f"{message} Ask for less, or raise --memory."))
        return self._result()

    @property
    def idle(self) -> bool:
        return self.alive and self._reply.done()

    def is_bloated(self, megabytes: int) -> bool:
        """Whether the last job left so much memory in use that the next could be blamed for it."""
        return monotonic() - self._sent_at > _WATCH_SECONDS and self._megabytes() > megabytes / 2

    def _megabytes(self) -> float:
        with suppress(psutil.Error):
            return float(psutil.Process(self._transport.get_pid()).memory_info().rss / MEGABYTE)
        return 0.0

    def kill(self, reason: Refusal | None = None) -> None:
        """End the process now. Whoever waits for its reply gets `reason`."""
        self.alive = False
        if not self._reply.done():
            self._reply.set_result(reason or WorkerDied())
        if hasattr(self, "_transport"):
            self._transport.close()

    def _result(self) -> Reply:
        result = self._reply.result()
        if isinstance(result, Refusal):
            raise result
        return result

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        received = self._received
        received += data
        if len(received) < REPLY_HEAD.size or not self.alive:
            return
        status, type_length, body_length = REPLY_HEAD.unpack_from(received)
        start = REPLY_HEAD.size + type_length
        if len(received) == start + body_length:
            self._received = bytearray()
            body = bytes(memoryview(received)[start:])
            media_type = received[REPLY_HEAD.size : start].decode()
            self._reply.set_result(
                Reply(media_type, body) if status == 200 else Refusal(status, body.decode())
            )

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.kill()

    def process_exited(self) -> None:
        self.exited.set_result(None)
