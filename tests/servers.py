"""Real `covey serve` processes on loopback."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

from covey import Client

COVEY = [sys.executable, "-m", "covey_cli"]
START_SECONDS = 280  # The first start compiles every kernel.


def wait_until(condition, seconds=30):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return result


class Server:
    """`covey serve ARGUMENTS`, with one worker and free ports unless they say otherwise.

    It starts at once and is ready inside `with`, so several can start side by side.
    """

    def __init__(self, *arguments, env=None):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        defaults = {"COVEY_PORT": "0", "COVEY_METRICS_PORT": "0", "COVEY_WORKERS": "1"}
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*COVEY, "serve", *map(str, arguments)],
                stderr=log,
                env=os.environ | defaults | (env or {}),
                start_new_session=True,
            )

    def __enter__(self):
        try:
            wait_until(lambda: self.events("serving") or self.process.poll(), START_SECONDS)
            assert self.events("serving"), self.log()
        except BaseException:
            self.__exit__()
            raise
        serving = self.events("serving")[0]
        self.address, self.metrics_url = serving["address"], serving["metrics"]
        self.port = int(self.address.rpartition(":")[2])
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def client(self, **options):
        return Client(self.address, **{"timeout": 60} | options)

    def log(self):
        return self._log.read_text()

    def events(self, name):
        """The log's records of one event."""
        lines = self.log().split("\n")[:-1]
        records = [json.loads(line) for line in lines if line.startswith("{")]
        return [record for record in records if record["event"] == name]

    def metric(self, name, **labels):
        """The sum of the samples that have this name and these labels."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.metrics_url, timeout=30) as page:
            families = text_string_to_metric_families(page.read().decode())
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def workers(self):
        """The worker processes, as `psutil.Process`es."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if "--multiprocessing-fork" in child.cmdline():
                    found.append(child)
        return found

    def stop(self):
        """Send SIGTERM and return the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """End the server and its workers at once, as a machine's failure would."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
