"""Runs the package's surewarp.exe under Wine. SUREWARP_WINDOWS names its build folder."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from stripes import running

BUILD = Path(os.environ["SUREWARP_WINDOWS"])
PACKAGE = BUILD / "package"
EXE = PACKAGE / "surewarp.exe"
AWKWARD = "мои звёзды 星 🌟"


def run_exe(*arguments, cwd, status=0, stdin=b"", program=EXE):
    command = ["wine", program, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, check=False)
    done.stderr = done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def run_exe_json(*arguments, **options):
    return json.loads(run_exe(*arguments, "--json", **options).stdout)


def copy_of_exe(path):
    for library in PACKAGE.glob("*.dll"):
        shutil.copy(library, path.parent)
    return shutil.copy(EXE, path)


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@contextlib.contextmanager
def other_program(file, *mapping):
    command = ["wine", BUILD / "other_program.exe", file, *mapping]
    with running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.windows_id = int(process.stdout.readline())
        yield process
        process.communicate()
