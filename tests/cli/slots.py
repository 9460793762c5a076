"""A mock of BOINC's client, which speaks the wire protocol."""

import mmap
import os
import re

import pytest
from conftest import PROGRAM, run_json
from stripes import BUNDLE, running, wait_for, write_inputs, write_stars, write_unit

KEY = "0123456789abcdef-the-account-key"
ORDERS, HEARTBEATS, STATUS = 0, 4096, 5120
CPU_TASK = {"gpu_type": "", "gpu_device_num": -1}


class Slot:
    """A task's folder, with its inputs behind soft links, and the client's side of it."""

    def __init__(self, root, length="short", **fields):
        self.project, self.folder = root / "projects" / "r&d", root / "slots" / "0"
        self.project.mkdir(parents=True)
        self.folder.mkdir(parents=True)
        write_unit(self.project / "unit", length)
        write_stars(self.project / "stars")
        for logical, real in {"astronomy_parameters.txt": "unit", "stars.txt": "stars"}.items():
            self.link(logical, real)
        self.program = self.project / "milkyway_separation_1.46_x86_64-pc-linux-gnu"
        self.program.symlink_to(PROGRAM)
        self.describe(**fields)
        with open(self.folder / "boinc_mmap_file", "w+b") as file:
            file.truncate(8192)
            self.memory = mmap.mmap(file.fileno(), 8192)

    def link(self, logical, real):
        target = f"../../projects/r&amp;d/{real}"
        (self.folder / logical).write_text(f"<soft_link>{target}</soft_link>\n")

    def describe(self, **fields):
        usual = {"major_version": 7, "minor_version": 20, "release": 5, "authenticator": KEY}
        usual |= {"shm_key": -1, "client_pid": os.getpid(), "ncpus": "1.000000", **CPU_TASK}
        usual |= {"project_preferences": "<gpu_type>decoy</gpu_type>"}
        fields = {key: value for key, value in (usual | fields).items() if value is not None}
        body = "".join(f"<{key}>{value}</{key}>\n" for key, value in fields.items())
        (self.folder / "init_data.xml").write_text(f"<app_init_data>\n{body}</app_init_data>\n")

    def start(self, *flags, **options):
        command = [self.program, *BUNDLE, "--full-sum", *flags]
        return running(command, cwd=self.folder, **options)

    def complete(self, *flags, **options):
        with self.start(*flags, **options) as process:
            return self.wait(process)

    def wait(self, process):
        """The exit status. Meanwhile it keeps the last status message, as a client does."""
        wait_for(lambda: (process.poll() is not None, self.take_status())[0])
        assert KEY not in self.log
        return process.returncode

    def send(self, message, channel=ORDERS):
        wait_for(lambda: self.memory[channel] == 0)
        self.memory[channel + 1 : channel + len(message) + 2] = message.encode() + b"\0"
        self.memory[channel] = 1

    def take_status(self):
        if self.memory[STATUS] == 0:
            return False
        text = self.memory[STATUS + 1 : STATUS + 1024].split(b"\0")[0].decode()
        self.memory[STATUS] = 0
        self.status = {tag: float(number) for tag, number in re.findall(r"<(\w+)>(.*)</\1>", text)}
        return True

    def next_status(self):
        wait_for(self.take_status)
        return self.status

    def cpu_seconds_between_statuses(self):
        before = self.next_status()["current_cpu_time"]
        return self.next_status()["current_cpu_time"] - before

    def read(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else None

    @property
    def log(self):
        return self.read("stderr.txt") or ""

    @property
    def endings(self):
        return self.read("boinc_finish_called"), self.read("boinc_temporary_exit")


def expected(folder, length):
    write_inputs(folder, length)
    sets = run_json("separation", *BUNDLE, "--device", "cpu", cwd=folder)["sets"]
    return [(i, pytest.approx(each["search_likelihood"], abs=1e-11)) for i, each in enumerate(sets)]
