"""A small run of each job that reads one file and writes another, for the rules that all share."""

import contextlib
import subprocess
import time
from dataclasses import dataclass

from conftest import DATA, PROGRAM

UNIT = DATA / "separation" / "small-19.txt"
HALO = DATA / "separation" / "small-22-no-streams.lua"
OUT = "x.pac"  # any name will do for the other jobs


@dataclass
class Job:
    line: str
    head: bytes
    rows: bytes

    def words(self, source="in.txt", output=OUT):
        names = {"IN": source, "OUT": output, "PREFIX": output.removesuffix(".pac"), "UNIT": UNIT}
        return [str(names.get(word, word)) for word in self.line.split()] + ["--device", "cpu"]

    def text(self, size=0):
        return self.head + self.rows * (1 + size // len(self.rows))

    def shell(self, folder, redirections, **names):
        """Runs it from a shell, with the input in place."""
        (folder / "in.txt").write_bytes(self.text())
        line = ["bash", "-c", f'exec "$@" {redirections}', "bash", PROGRAM, *self.words(**names)]
        return subprocess.run(line, cwd=folder, capture_output=True, check=False, timeout=120)


STARS = b"l,b,r\n", b"200.5,45.5,10.5\n210.5,50.5,20.5\n"
JOBS = {
    "index": Job("index IN -p PREFIX", b">a\n", b"GATTACAGGC" * 6 + b"\n"),
    "components": Job("components IN --labels OUT", b"", b"1 2\n2 3\n7 8\n"),
    "scan": Job("scan IN --column sold -o OUT", b"shop,sold\n", b"A,1\nB,2\n"),
    "separation": Job("separation -f -a UNIT -s IN -o OUT", *STARS),
    "fit": Job("separation fit -f --starts 1 -a UNIT -s IN -o OUT", *STARS),
    "simulate": Job("separation simulate --stars 5 -a IN -o OUT", HALO.read_bytes(), b"\n"),
}
READERS = ["index", "components", "scan", "separation"]
WRITERS = ["components", "scan", "separation", "simulate"]  # of one file, which may be a stream


@contextlib.contextmanager
def started(words, folder, **streams):
    with subprocess.Popen([PROGRAM, *words], cwd=folder, bufsize=0, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
