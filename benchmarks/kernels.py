"""Speed beside OpenCV and faiss, from the pytest-benchmark files in this folder."""

import os
import subprocess
import sys
from pathlib import Path


def run(bench):
    real = (
        {"BOVID_DATA": str(bench.data.absolute())}
        if bench.has("phone-muzzles")
        else {"BOVID_DATA": ""}
    )
    words = [sys.executable, "-m", "pytest", "-q", Path(__file__).parent]
    printed = subprocess.run(
        words, env=os.environ | real, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    bench.say("```\n" + printed[printed.index("median time") :].split("\n\n")[0] + "\n```")
