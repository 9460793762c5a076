"""`separation` under a mock of BOINC's client for Windows, which names its shared memory."""

import contextlib
import uuid

import pytest
from slots import Slot, expected
from stripes import BUNDLE, likelihoods, running, wait_for
from wine import AWKWARD, copy_of_exe, other_program


class WindowsSlot(Slot):
    def start(self, *flags, **options):
        command = ["wine", self.program, *BUNDLE, "--full-sum", *flags]
        return running(command, cwd=self.folder, **options)


@contextlib.contextmanager
def slot_with_client(root, length, session="Global\\", **fields):
    slot, name = WindowsSlot(root / AWKWARD, length), f"boinc_{uuid.uuid4()}"
    slot.program = copy_of_exe(slot.project / "milkyway_separation_surewarp.exe")
    # Under another name, so that only the mapping leads to it.
    memory = (slot.folder / "boinc_mmap_file").rename(root / "memory")
    with other_program(memory, f"{session}shm_{name}") as slot.client:
        identity = {"shm_key": None, "comm_obj_name": name, "client_pid": slot.client.windows_id}
        slot.describe(**identity, **fields)
        yield slot


@pytest.mark.parametrize("session", ["Global\\", ""])
def test_a_task_runs_to_its_finish(tmp_path, session):
    with slot_with_client(tmp_path, "short", session, wu_cpu_time=1000) as slot:
        assert slot.complete() == 0
    assert slot.endings == ("0\n", None)
    assert slot.log.startswith("<search_application> surewarp ")
    assert likelihoods(slot.log) == expected(tmp_path, "short")
    assert slot.status["fraction_done"] == 1
    assert 1000 < slot.status["current_cpu_time"] < 1100


def test_a_task_is_suspended_and_resumed_and_quits(tmp_path):
    with slot_with_client(tmp_path, "endless", checkpoint_period=0) as slot, slot.start() as task:
        wait_for(lambda: slot.next_status()["checkpoint_cpu_time"] > 0)
        slot.send("<suspend/>")
        wait_for(lambda: slot.cpu_seconds_between_statuses() < 0.02)
        before = slot.read("separation_checkpoint")
        slot.send("<resume/>")
        wait_for(lambda: slot.read("separation_checkpoint") != before)
        slot.send("<quit/>")
        assert slot.wait(task) == 0
    assert slot.endings == (None, None)


def test_a_task_stops_when_its_client_dies(tmp_path):
    with slot_with_client(tmp_path, "endless") as slot, slot.start() as task:
        slot.next_status()
        slot.client.kill()
        assert slot.wait(task) == 0
    assert "the client is gone" in slot.log
