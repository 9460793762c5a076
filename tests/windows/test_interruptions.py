"""Work that is stopped or killed goes on, also on the other system."""

import shutil
import signal
import subprocess
import time

import pytest
from conftest import PROGRAM, run
from slots import Slot, expected
from stripes import BUNDLE, likelihoods, running, wait_for, write_inputs
from wine import AWKWARD, EXE, files_in, run_exe, run_exe_json

WINDOWS, LINUX = ["wine", EXE], [PROGRAM]
PRP = ["mersenne", "-prp", 44497, "-proof", 4, "-device", "cpu"]


def proofs_in(folder):
    return [path.read_bytes() for path in folder.rglob("*.proof")]


@pytest.fixture(scope="module")
def proof(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    run(*PRP, cwd=folder)
    assert len(proofs_in(folder)) == 1
    return proofs_in(folder)


def test_a_test_and_its_proof_move_between_the_systems(tmp_path, proof):
    folder = tmp_path / AWKWARD
    folder.mkdir()
    run(*PRP, "-iters", 10_000, cwd=folder)
    command = [*WINDOWS, *PRP, "-log", 1000]
    with running(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        assert any("resuming from" in line for line in process.stderr)
        assert any(" OK " in line for line in process.stderr)
        process.send_signal(signal.SIGINT)  # which Wine makes Ctrl-C
        process.communicate()
    assert process.returncode == 130
    assert "resuming from" in run(*PRP, "-iters", 5000, cwd=folder).stderr
    assert run_exe_json(*PRP, cwd=folder)["status"] == "P"
    assert proofs_in(folder) == proof


def test_a_kill_during_a_save_loses_nothing(tmp_path, proof):
    def drafts():
        return set(tmp_path.glob("44497/.surewarp-*.tmp"))

    def freeze_in_a_save(process, left):
        """False if the test has ended first."""
        while process.poll() is None:
            if drafts() - left:
                process.send_signal(signal.SIGSTOP)
                time.sleep(0.05)
                if drafts() - left:
                    return True
                process.send_signal(signal.SIGCONT)
        return False

    command, kills = [*WINDOWS, *PRP, "-block", 10, "-log", 20, "--quiet"], 0
    while kills < 3:
        left = drafts()
        with running(command, cwd=tmp_path) as process:
            is_saving = freeze_in_a_save(process, left)
        kills += is_saving
        if not is_saving:
            assert process.returncode == 0
            for path in tmp_path.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert run_exe_json(*PRP, cwd=tmp_path)["warnings"] == []
    assert proofs_in(tmp_path) == proof
    assert [name for name in files_in(tmp_path) if ".surewarp-" in name] == []


@pytest.mark.parametrize(("first", "second"), [(WINDOWS, run), (LINUX, run_exe)])
def test_a_folder_has_one_worker_of_either_system(tmp_path, first, second):
    endless = ["mersenne", "-prp", 3021377, "-device", "cpu"]
    with running([*first, *endless], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("using cpu" in line for line in process.stderr)
        wait_for(lambda: any(tmp_path.rglob(".surewarp-*.lock")))
        assert "another process" in second(*endless, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(("first", "second"), [(WINDOWS, run), (LINUX, run_exe)])
def test_a_checkpoint_of_separation_moves_between_the_systems(tmp_path, first, second):
    slot = Slot(tmp_path, "long", checkpoint_period=0)
    evaluate = ["separation", *BUNDLE, "--full-sum"]
    with running([*first, *evaluate], cwd=slot.folder):
        wait_for(lambda: "\n0 " in (slot.read("separation_checkpoint") or ""))
    second(*evaluate, cwd=slot.folder)
    assert "resuming in set" in slot.log
    assert likelihoods(slot.log) == expected(tmp_path, "long")


def test_ctrl_c_saves_an_evaluation(tmp_path):
    write_inputs(tmp_path, "endless")
    command = [*WINDOWS, "separation", *BUNDLE, "--full-sum", "--threads", 1]
    with running(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"evaluating: "))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert (tmp_path / "separation_checkpoint").read_text().splitlines()[1].startswith("1 ")
