"""Map a function over tasks in forked processes that end when their parent does.

The standard pools leave their workers waiting for ever when the parent is killed. Here each
worker reads its tasks from a pipe, and the pipe closes with the parent.
"""

from __future__ import annotations

import gc
import os
import pickle
import select
import signal
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple, TypeVar

from claude_signals.base.errors import SignalsError, log_error

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_WORKERS = 6


class _Worker(NamedTuple):
    pid: int
    tasks: BinaryIO
    results: BinaryIO

    def fileno(self) -> int:
        return self.results.fileno()


def worker_count() -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return min(len(usable) if usable else os.cpu_count() or 1, _MOST_WORKERS)


def map_unordered(function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    waiting = iter(tasks)
    workers: list[_Worker] = []
    try:
        for _ in range(worker_count()):
            workers.append(_start(function, workers))
        busy = [worker for worker in workers if _give_next(worker, waiting)]
        while busy:
            for worker in select.select(busy, [], [])[0]:
                result: Result = _receive(worker)
                if not _give_next(worker, waiting):
                    busy.remove(worker)
                yield result
    finally:
        for worker in workers:
            os.kill(worker.pid, signal.SIGKILL)
            os.waitpid(worker.pid, 0)
            worker.tasks.close()
            worker.results.close()


def _give_next(worker: _Worker, waiting: Iterator[Task]) -> bool:
    for task in waiting:
        _send(worker.tasks, task)
        return True
    return False


def _send(pipe: BinaryIO, message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _receive(worker: _Worker) -> Result:  # type: ignore[type-var]
    try:
        result: Result = pickle.load(worker.results)
    except (EOFError, pickle.UnpicklingError):
        raise SignalsError("A scan process ended early. Nothing is lost: run this again.") from None
    return result


def _start(function: Callable[[Task], Result], siblings: list[_Worker]) -> _Worker:
    task_reader, task_writer = os.pipe()
    result_reader, result_writer = os.pipe()
    if pid := os.fork():
        os.close(task_reader)
        os.close(result_writer)
        return _Worker(pid, os.fdopen(task_writer, "wb"), os.fdopen(result_reader, "rb"))
    try:
        gc.freeze()  # Or the collector goes through the parent's objects, and so copies them.
        inherited = [pipe.fileno() for one in siblings for pipe in (one.tasks, one.results)]
        for descriptor in (task_writer, result_reader, *inherited):
            os.close(descriptor)
        with open(task_reader, "rb") as tasks, open(result_writer, "wb") as results:
            while True:
                _send(results, function(pickle.load(tasks)))
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        log_error("scan", error)
    finally:
        os._exit(0)
