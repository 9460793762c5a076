"""`separation` as a BOINC application, under a mock client that speaks the wire protocol."""

import contextlib
import fcntl
import os
import re
import resource
import signal
import time

import pytest
from conftest import device_flag, run, run_json
from slots import HEARTBEATS, KEY, STATUS, Slot, expected
from stripes import (
    BUNDLE,
    SETS,
    likelihoods,
    running,
    wait_for,
)


def test_a_task_runs_to_its_finish(tmp_path):
    slot = Slot(tmp_path, wu_cpu_time=1000, fraction_done_start=0.25, fraction_done_end=0.75)
    slot.link("results.txt", "likelihoods")
    (slot.folder / "separated").symlink_to("../../projects/r&d/separated")
    assert slot.complete("-t", "-o", "separated", "--device", 99) == 0
    assert slot.endings == ("0\n", None)
    assert slot.log.startswith("<search_application> surewarp ")
    assert likelihoods(slot.log) == expected(tmp_path, "short")
    assert len((slot.project / "likelihoods").read_text().split()) == 3
    assert len((slot.project / "separated").read_text().splitlines()) == 100
    assert slot.status["fraction_done"] == 0.75
    assert slot.status["current_cpu_time"] > slot.status["checkpoint_cpu_time"] == 1000


@pytest.mark.parametrize("second_device", ["cpu", "cuda"])
def test_a_killed_task_resumes_and_prints_each_set_once(second_device, tmp_path):
    device_flag(second_device)
    slot = Slot(tmp_path, "long", checkpoint_period=0)
    with slot.start():
        wait_for(lambda: "\n0 " in (slot.read("separation_checkpoint") or ""))
    if second_device == "cuda":
        slot.describe(gpu_type="NVIDIA", gpu_device_num=0)
    assert slot.complete() == 0
    assert re.search(f"using .*{second_device}.*\nresuming in set [23] of 3", slot.log)
    # As after a kill between the results and the finish file.
    (slot.folder / "boinc_finish_called").unlink()
    assert slot.complete("-i") == 0
    assert slot.endings == ("0\n", None)
    assert likelihoods(slot.log) == expected(tmp_path, "long")


def test_a_set_without_a_likelihood_is_minus_999_and_warnings_reach_the_log(tmp_path):
    slot = Slot(tmp_path)
    (slot.project / "stars").write_text("2\n200 60 10\n200 -60 10\n")
    sets = map(str, [*SETS[0], *SETS[0][:-1], 5e-5])
    report = run_json("separation", "--quiet", "-o", "out", "-p", *sets, cwd=slot.folder)
    assert slot.endings == ("0\n", None)
    assert [value == -999 for _, value in likelihoods(slot.log)] == [False, True]
    assert re.findall("warning: (.*)", slot.log) == report["warnings"]
    assert "lie outside" in report["warnings"][0]
    assert "set 2 has no likelihood" in report["warnings"][1]


def test_the_results_fit_in_what_the_client_uploads(tmp_path):
    slot, refused = Slot(tmp_path / "a"), Slot(tmp_path / "b")
    (slot.project / "stars").write_text("1\n200 60 10\n")
    unit = (slot.project / "unit").read_text()
    (slot.project / "unit").write_text(unit.replace("convolve: 120", "convolve: 2"))
    run("separation", "-p", *SETS[0] * 900, cwd=slot.folder)
    assert len(slot.log) < 63 * 1024
    assert "only the likelihoods" in slot.log
    assert "<number_WUs> 900 </number_WUs>" in slot.log
    assert [number for number, _ in likelihoods(slot.log)] == list(range(900))
    run("separation", "-p", *SETS[0] * 901, status=2, cwd=refused.folder)
    assert "at most 900" in refused.log


def test_other_inputs_in_a_used_slot_get_their_results(tmp_path):
    slot = Slot(tmp_path)
    assert slot.complete() == slot.complete("-y") == 0
    assert len(set(likelihoods(slot.log))) == 6


def test_progress_and_checkpoints_reach_the_client_and_suspending_stops_the_work(tmp_path):
    slot = Slot(tmp_path, "endless", checkpoint_period=0)

    def saved_work():
        return slot.read("separation_checkpoint")

    with slot.start() as process:
        wait_for(lambda: slot.next_status()["checkpoint_cpu_time"] > 0)
        assert len(os.listdir(f"/proc/{process.pid}/task")) == 2  # one core, and the conversation
        slot.send("<suspend/>")
        wait_for(lambda: slot.cpu_seconds_between_statuses() < 0.02)
        before = saved_work()
        slot.next_status()
        assert saved_work() == before
        slot.send("<resume/>")
        wait_for(lambda: saved_work() != before)
        slot.send("<suspend/>")
        slot.send("<quit/>")
        assert slot.wait(process) == 0
    assert 0 <= slot.status["fraction_done"] < 0.01
    assert "%" not in slot.log


@pytest.mark.parametrize(("how", "status"), [("<quit/>", 0), ("<abort/>", 194), ("signal", 0)])
def test_a_task_stops_when_told(how, status, tmp_path):
    slot = Slot(tmp_path, "endless")
    with slot.start() as process:
        wait_for(lambda: "using cpu" in slot.log)
        slot.take_status()
        wait_for(lambda: slot.cpu_seconds_between_statuses() > 0.05)
        slot.send(how) if how != "signal" else process.send_signal(signal.SIGTERM)
        assert slot.wait(process) == status
    assert slot.endings == (None, None)
    assert likelihoods(slot.log) == []
    assert status != 0 or slot.status["checkpoint_cpu_time"] > 0


def test_an_order_that_waits_at_the_start_is_obeyed(tmp_path):
    slot = Slot(tmp_path)
    (slot.folder / "boinc_finish_called").write_text("0\n")
    slot.send("<quit/>")
    assert slot.complete() == 0
    assert slot.endings == (None, None)


def test_a_suspended_task_stops_when_its_client_dies(tmp_path):
    with running(["sleep", 600]) as client:
        slot = Slot(tmp_path, "endless", client_pid=client.pid)
        slot.send("<suspend/>")
        with slot.start() as process:
            slot.next_status()
            client.kill()
            client.wait()
            assert slot.wait(process) == 0
    assert "the client is gone" in slot.log
    assert slot.endings == (None, None)


def test_patience_with_an_old_client_and_with_a_held_lock(tmp_path):
    """Each takes half a minute of waiting, so they wait together."""
    beating, silent = (Slot(tmp_path / name, "endless", client_pid=None) for name in "ab")
    held, freed = Slot(tmp_path / "c"), Slot(tmp_path / "d")
    with contextlib.ExitStack() as stack:
        locks = {}
        for slot in (held, freed):
            locks[slot] = stack.enter_context(open(slot.folder / "boinc_lockfile", "w"))
            fcntl.lockf(locks[slot], fcntl.LOCK_EX)
        for slot in (beating, silent):
            slot.send("<suspend/>")
        tasks = {slot: stack.enter_context(slot.start()) for slot in (beating, silent, held, freed)}
        while tasks[silent].poll() is None:
            beating.send("<heartbeat/>", HEARTBEATS)
            time.sleep(1)
            if beating.memory[STATUS] and not locks[freed].closed:
                assert freed.log == ""
                locks[freed].close()
        assert [slot.wait(tasks[slot]) for slot in (silent, held, freed)] == [0, 0, 0]
        assert tasks[beating].poll() is None
    assert "the client is gone" in silent.log
    assert held.endings == (None, "600\nanother process holds boinc_lockfile\n")
    assert freed.endings == ("0\n", None)


def test_a_missing_card_postpones_the_task(tmp_path):
    slot = Slot(tmp_path, gpu_type="NVIDIA", gpu_device_num=99)
    assert slot.complete("--device", "cpu") == 0
    finished, postponed = slot.endings
    assert finished is None
    assert re.fullmatch(r"600\n.*GPU 99, which is not there.*\n", postponed)
    assert likelihoods(slot.log) == []
    slot.describe()
    assert slot.complete() == 0
    assert slot.endings == ("0\n", None)


def test_a_full_disk_postpones_the_task_and_prints_no_part_of_its_results(tmp_path):
    slot = Slot(tmp_path)
    assert (
        slot.complete(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))) == 0
    )
    assert slot.endings[0] is None
    assert "cannot write stderr.txt" in slot.endings[1]
    assert slot.complete() == 0
    assert likelihoods(slot.log) == expected(tmp_path, "short")


@pytest.mark.parametrize(
    ("file", "text", "flags", "words"),
    [
        ("init_data.xml", f"<app_init_data><authenticator>{KEY}</auth", [], "cannot tell which"),
        ("init_data.xml", f"<app_init_data><ncpus>{KEY}</ncpus></app_init_data>", [], "<ncpus>"),
        ("stars.txt", "<soft_link>../lost</soft_link>", [], "../lost"),
        ("unused", "", ["--no-such-flag"], "--no-such-flag"),
        ("unused", "", ["-o", "stderr.txt"], "cannot both go"),
        ("unused", "", ["-o", "init_data.xml"], "not overwritten"),
        ("astronomy_parameters.txt", r'error("\n<search_likelihood> -1 ")', [], r"\x0a<search"),
    ],
)
def test_a_lasting_fault_fails_the_task(file, text, flags, words, tmp_path):
    slot = Slot(tmp_path)
    (slot.folder / file).write_text(text)
    assert slot.complete(*flags) == 2
    assert slot.endings == ("2\n", None)
    assert words in slot.log
    assert likelihoods(slot.log) == []


def test_a_slot_runs_by_hand_and_other_folders_stay_clean(tmp_path):
    slot = Slot(tmp_path, client_pid=2**22 + 1)
    (slot.folder / "boinc_mmap_file").unlink()
    run("separation", "--help", cwd=slot.folder)
    assert slot.log == ""
    assert slot.complete() == 0
    assert likelihoods(slot.log) == expected(tmp_path, "short")
    for name in ("init_data.xml", "stderr.txt", "boinc_finish_called", "boinc_lockfile"):
        (slot.folder / name).unlink()
    assert len(likelihoods(run("separation", *BUNDLE, cwd=slot.folder).stderr)) == 3
    assert sorted(os.listdir(slot.folder)) == ["astronomy_parameters.txt", "stars.txt"]
