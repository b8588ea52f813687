"""Real `covey explore` processes on loopback, and the Chromium that looks at them."""

import json
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil
from playwright.sync_api import sync_playwright

from servers import COVEY

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Explorer:
    """`covey explore ARGUMENTS` on a free port. It is ready inside `with`."""

    def __init__(self, *arguments, **popen):
        self._command, self._popen = [*COVEY, "explore", "--port=0", *map(str, arguments)], popen

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, stdout=subprocess.PIPE, stderr=log, text=True, **self._popen
            )
        try:
            self.url = self.process.stdout.readline().strip()
            assert self.url, self.log()
        except BaseException:
            self.__exit__()
            raise
        self.host = urlsplit(self.url).netloc
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)
        self._folder.cleanup()

    def log(self):
        return self._log.read_text()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def request(self, path, headers=None, method="GET"):
        """The response, with its text as `body`."""
        with closing(HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            response.body = response.read().decode()
        return response

    def api(self, route, status=200, **parameters):
        response = self.request(f"/api/{route}?{urlencode(parameters, doseq=True)}")
        assert response.status == status, response.body
        return response.body if route.endswith(".csv") else json.loads(response.body)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # No name resolves, as on a machine without a network.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[rules, "--no-proxy-server"]
        )


def settle(page):
    """Wait until the page shows what its address says."""
    page.wait_for_selector("main[aria-busy=false]")
