"""Keep the workers running until a signal says to stop. uvicorn's own supervisor cannot run our `Worker`."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from ctypes import c_int
from multiprocessing.process import BaseProcess

import uvicorn
from uvicorn.config import STARTUP_FAILURE

from voxgate.errors import SetupError
from voxgate.monitoring import SHARED_FOLDER_VARIABLE
from voxgate.server.worker import Worker

log = logging.getLogger(__name__)

CHECK_EVERY_SECONDS = 0.5


def run_workers(config: uvicorn.Config, listener: socket.socket) -> None:
    if config.workers == 1:
        _work(config, listener, 0, c_int(0))
        return
    with tempfile.TemporaryDirectory(prefix="voxgate-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        _supervise(config, listener)


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    context = multiprocessing.get_context("spawn")
    turn, stop = context.RawValue(c_int, 0), threading.Event()
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: stop.set())

    def start(number: int) -> BaseProcess:
        process = context.Process(target=_work, args=(config, listener, number, turn))
        process.start()
        return process

    workers = [start(number) for number in range(config.workers)]
    try:
        while not stop.wait(CHECK_EVERY_SECONDS):
            for number, worker in enumerate(workers):
                if worker.exitcode == STARTUP_FAILURE:
                    raise SetupError("A worker could not start. The log above has the cause.")
                if worker.exitcode is not None:
                    log.warning("Worker %d ended with status %d; starting another", worker.pid, worker.exitcode)
                    workers[number] = start(number)
    finally:
        listener.close()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def _work(config: uvicorn.Config, listener: socket.socket, number: int, turn: c_int) -> None:
    config.configure_logging()
    _keep_to_one_core(number, config.workers)
    # uvicorn raises the signal again once it has stopped. Dying of it would look like a crash, and lose the last logs.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Worker(config, number, turn).run([listener])


def _keep_to_one_core(number: int, workers: int) -> None:
    """With one worker for every core, pin each to its own: passing a request between threads is quicker there."""
    if sys.platform == "linux" and len(cores := sorted(os.sched_getaffinity(0))) == workers:
        os.sched_setaffinity(0, {cores[number]})
