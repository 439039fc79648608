"""Workers in two lanes, so that long jobs never hold up quick ones.

Every job starts in the quick lane. One that outlasts it moves to the long lane, with its worker,
and a new worker takes its place. If the long lane is full the job is stopped, and waits there to
start again: jobs only read, so that is harmless.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kbsparql.server.jobs import Reply
from kbsparql.server.limits import LONG_QUERIES_IN_HAND, QUICK_SECONDS, Limits, Refusal
from kbsparql.server.worker import Worker, WorkerDied

_BUSY = "The server has too many requests waiting. Try again in a moment."
_STOPPING = "The server is stopping."


class Pool:
    """Runs jobs in up to `quick + long` processes. With `long=0` there is one lane."""

    def __init__(
        self, module: str, path: Path, limits: Limits, *, quick: int, long: int, in_hand: int
    ) -> None:
        self._module, self._path, self._limits = module, path, limits
        self._size, self._most_in_hand = quick, in_hand
        self._quick, self._long = asyncio.Semaphore(quick), asyncio.Semaphore(long)
        self._has_long_lane = long > 0
        self._workers: set[Worker] = set()
        self._idle: list[Worker] = []
        self._long_in_hand = 0
        self._closed = False
        self.in_hand = 0

    async def warm(self, count: int | None = None) -> None:
        """Start workers before they are needed."""
        self._idle += await asyncio.gather(*(self._start() for _ in range(count or self._size)))

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """Hold a place for a request, from before its body is read until its reply is known."""
        if self.in_hand >= self._most_in_hand:
            raise Refusal(503, _BUSY)
        self.in_hand += 1
        try:
            yield
        finally:
            self.in_hand -= 1

    async def ask(
        self,
        job: dict[str, Any],
        abandoned: Callable[[], Awaitable[object]] | None = None,
        seconds: float | None = None,
    ) -> Reply:
        """A job's whole reply, or a `Refusal`. A long job ends early if `abandoned` returns."""
        seconds = seconds or self._limits.seconds
        try:
            return await self._ask(job, abandoned, seconds, fresh=False)
        except WorkerDied:  # perhaps through no fault of this job
            return await self._ask(job, abandoned, seconds, fresh=True)

    async def close(self) -> None:
        """End every worker. Jobs under way are refused."""
        self._closed = True
        workers = list(self._workers)
        for worker in workers:
            worker.kill(Refusal(503, _STOPPING))
        if workers:
            await asyncio.wait([worker.exited for worker in workers], timeout=5)

    async def _ask(
        self,
        job: dict[str, Any],
        abandoned: Callable[[], Awaitable[object]] | None,
        seconds: float,
        *,
        fresh: bool,
    ) -> Reply:
        patience = min(seconds, QUICK_SECONDS) if self._has_long_lane else seconds
        worker = None
        try:
            async with self._quick:
                worker = self._idle.pop() if self._idle and not fresh else await self._start()
                worker.send(job)
                if reply := await worker.reply(patience, self._limits.megabytes):
                    return reply
            if patience == seconds:
                raise _timed_out(seconds)
            slow, worker = worker, None
            return await self._in_long_lane(slow, job, abandoned, seconds)
        finally:
            if worker is not None:
                self._put_back(worker)

    async def _in_long_lane(
        self,
        worker: Worker,
        job: dict[str, Any],
        abandoned: Callable[[], Awaitable[object]] | None,
        seconds: float,
    ) -> Reply:
        async def finish() -> Reply:
            nonlocal worker
            if self._long.locked():
                worker.kill()
            try:
                async with asyncio.timeout(seconds):
                    await self._long.acquire()
            except TimeoutError:
                raise Refusal(503, _BUSY) from None
            try:
                if not worker.alive:
                    worker = await self._start()
                    worker.send(job)
                if reply := await worker.reply(seconds, self._limits.megabytes):
                    return reply
                raise _timed_out(seconds)
            finally:
                self._long.release()

        if self._long_in_hand >= LONG_QUERIES_IN_HAND:
            worker.kill()
            raise Refusal(503, _BUSY)
        self._long_in_hand += 1
        finishing = asyncio.ensure_future(finish())
        tasks: list[asyncio.Future[Any]] = [finishing]
        if abandoned is not None:
            tasks.append(asyncio.ensure_future(abandoned()))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if not finishing.done():
                raise Refusal(400, "The client left.")
            return finishing.result()
        finally:
            self._long_in_hand -= 1
            for task in tasks:
                task.cancel()
            worker.kill()  # whatever memory the job took goes back to the system

    async def _start(self) -> Worker:
        if self._closed:
            raise Refusal(503, _STOPPING)
        worker = Worker()
        self._workers.add(worker)
        worker.exited.add_done_callback(lambda _: self._workers.discard(worker))
        try:
            return await worker.start(self._module, self._path)
        except OSError as error:
            self._workers.discard(worker)
            raise Refusal(503, f"The system refused a new process: {error}. Try again.") from None
        except BaseException:
            worker.kill()
            raise

    def _put_back(self, worker: Worker) -> None:
        usable = worker.idle and not worker.is_bloated(self._limits.megabytes)
        if usable and len(self._idle) < self._size:
            self._idle.append(worker)
        else:
            worker.kill()


def _timed_out(seconds: float) -> Refusal:
    return Refusal(
        504, f"Stopped at the time limit of {seconds:g} s. Ask for less, or raise --timeout."
    )
