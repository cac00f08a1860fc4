"""A real Dask scheduler and workers, from Dask's own commands, that listen on 127.0.0.1 only."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Loopback(contextlib.AbstractContextManager):
    def __init__(self):
        self._scratch, self.workers = tempfile.TemporaryDirectory(), []
        card = Path(self._scratch.name, "scheduler.json")
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.02)
        self.address = json.loads(card.read_text())["address"]

    def _start(self, *arguments, wrapper=()):
        command = [*wrapper, sys.executable, "-m", "dask", *arguments, *LOCAL]
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        return psutil.Popen(command, cwd=self._scratch.name, **quiet)

    def add_worker(self, *options, wrapper=()):
        arguments = "worker", self.address, "--nthreads", "1", "--local-directory", ".", *options
        self.workers.append(self._start(*arguments, wrapper=wrapper))
        return self.workers[-1]

    def __exit__(self, *_):
        for process in (*self.workers, self.scheduler):
            with contextlib.suppress(psutil.NoSuchProcess):
                for member in (process, *process.children(recursive=True)):
                    member.kill()
            process.wait()
        self._scratch.cleanup()
