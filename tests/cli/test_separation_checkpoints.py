"""Evaluations and fits that are cut short and resumed."""

import shutil
import signal
import subprocess

import pytest
from conftest import DATA, PROGRAM, run, run_json
from stripes import BUNDLE, running, wait_for, write_inputs

EVALUATE = ["separation", "--full-sum", "--device", "cpu", *BUNDLE]
FIT = ["separation", "fit", "-f", "--device", "cpu"]
STORED = DATA / "separation" / "checkpoints"


def values_of(report):
    return [value for each in report["sets"] for value in each["stream_integral"]] + [
        each["search_likelihood"] for each in report["sets"]
    ]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    write_inputs(folder, "long")
    return values_of(run_json(*EVALUATE, cwd=folder))


@pytest.fixture
def interrupted(tmp_path):
    """A folder as a release left it in the middle of the second set."""
    write_inputs(tmp_path, "long")
    shutil.copy(STORED / "evaluation-1.txt", tmp_path / "separation_checkpoint")
    return tmp_path


def test_a_stored_checkpoint_resumes_on_any_device(interrupted, portable_device, uninterrupted):
    done = run_json(*EVALUATE, "--device", portable_device, cwd=interrupted)
    assert values_of(done) == pytest.approx(uninterrupted, rel=1e-12)
    assert not (interrupted / "separation_checkpoint").exists()


@pytest.mark.parametrize(
    ("flags", "notice"),
    [
        ([], "resuming in set 2 of 3"),
        (["-i"], None),
        (["-y"], "other inputs"),
        (["-s", "moved.txt"], "other inputs"),
        (["--model", "1.30"], "other inputs"),
    ],
)
def test_a_checkpoint_is_tied_to_its_inputs(flags, notice, interrupted):
    stars = (interrupted / "stars.txt").read_text()
    (interrupted / "moved.txt").write_text(stars.replace("200 40 3", "200 40 4"))
    log = run(*EVALUATE, *flags, cwd=interrupted).stderr
    assert ("resuming" in log) == (flags == [])
    assert notice is None or notice in log


def test_a_damaged_checkpoint_is_not_believed(interrupted, uninterrupted):
    checkpoint = interrupted / "separation_checkpoint"
    checkpoint.write_text(checkpoint.read_text().replace("\n0 -", "\n0 -1", 1))
    assert values_of(run_json(*EVALUATE, cwd=interrupted)) == uninterrupted


def test_a_signal_saves_an_evaluation(tmp_path):
    write_inputs(tmp_path, "endless")
    with running([PROGRAM, *EVALUATE], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"evaluating: "))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert (tmp_path / "separation_checkpoint").read_text().splitlines()[1].startswith("1 ")


def test_a_killed_fit_resumes_by_itself(tmp_path):
    write_inputs(tmp_path, "short")
    checkpoint = tmp_path / "separation_fit_checkpoint"
    with running([PROGRAM, *FIT, "--starts", 9999], cwd=tmp_path):
        wait_for(checkpoint.exists)
    resumed = run(*FIT, "--starts", 3, cwd=tmp_path)
    assert "resuming after" in resumed.stderr
    assert not checkpoint.exists()
    assert resumed.stdout == run(*FIT, "--starts", 3, cwd=tmp_path).stdout


def test_a_named_checkpoint_lasts_and_takes_more_starts(tmp_path):
    write_inputs(tmp_path, "short")
    checkpoint = shutil.copy(STORED / "fit-1.txt", tmp_path)
    stored = checkpoint_rows(checkpoint)
    lasting = [*FIT, "--checkpoint", checkpoint]
    assert "resuming after 2 starts" in run(*lasting, "--starts", 3, cwd=tmp_path).stderr
    assert "other inputs" in run(*lasting, "--seed", 1, status=2, cwd=tmp_path).stderr
    run(*lasting, "--starts", 1, cwd=tmp_path)
    assert checkpoint_rows(checkpoint)[:-1] == stored
    run(*FIT, "--checkpoint", "absent/checkpoint", status=2, cwd=tmp_path)


def checkpoint_rows(path):
    with open(path) as file:
        return file.readlines()[1:-1]
