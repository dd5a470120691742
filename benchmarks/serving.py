"""Run `bovid-match serve` on a free loopback port."""

import subprocess
import sys
from contextlib import contextmanager

from benchmarks.bench import COMMAND


@contextmanager
def serving(gallery, *words):
    """Gives the address that it printed, and the process."""
    words = [sys.executable, "-c", COMMAND, "serve", "--gallery", gallery, "--port", "0", *words]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().removeprefix("Open ").strip(), process
        finally:
            process.terminate()
