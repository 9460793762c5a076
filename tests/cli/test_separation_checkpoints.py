"""Evaluations and fits that are cut short and resumed."""

import json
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
    """A folder as a release left it after two of the three sets."""
    write_inputs(tmp_path, "long")
    shutil.copy(STORED / "bundle-1.txt", tmp_path / "separation_checkpoint")
    return tmp_path


def checkpoints_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("separation_checkpoint*")}


def test_a_stored_bundle_resumes(interrupted, uninterrupted):
    done = run(*EVALUATE, "--json", cwd=interrupted)
    assert "resuming in set 3 of 3" in done.stderr
    assert values_of(json.loads(done.stdout)) == pytest.approx(uninterrupted, rel=1e-12)
    assert checkpoints_in(interrupted) == {}


def test_a_stored_set_resumes_in_its_middle_on_any_device(portable_device, tmp_path):
    write_inputs(tmp_path, "long")
    rows = (f"{200 + i % 50} {40 + i % 17} {3 + i % 37}\n" for i in range(100))
    (tmp_path / "stars.txt").write_text("100\n" + "".join(rows))
    whole = run_json("separation", "--device", "cpu", *BUNDLE, cwd=tmp_path)
    shutil.copy(STORED / "evaluation-1.txt", tmp_path / "separation_checkpoint")
    done = run(*EVALUATE, "--device", portable_device, "--json", cwd=tmp_path)
    assert "resuming in set 2 of 3" in done.stderr
    assert values_of(json.loads(done.stdout)) == pytest.approx(values_of(whole), rel=1e-11)
    assert checkpoints_in(tmp_path) == {}


@pytest.mark.parametrize("flags", [["-y"], ["-s", "moved.txt", "-i"], ["--model", "1.30"]])
def test_a_checkpoint_of_other_inputs_is_neither_used_nor_lost(flags, interrupted):
    count, first, second, *rest = (interrupted / "stars.txt").read_text().splitlines()
    (interrupted / "moved.txt").write_text("\n".join([count, second, second, *rest]))
    assert first != second
    before = checkpoints_in(interrupted)
    log = run(*EVALUATE, *flags, cwd=interrupted).stderr
    assert "resuming" not in log
    assert ("other inputs" in log) == ("-i" not in flags)
    assert checkpoints_in(interrupted) == before


def test_a_checkpoint_can_be_ignored(interrupted):
    assert "resuming" not in run(*EVALUATE, "-i", cwd=interrupted).stderr
    assert checkpoints_in(interrupted) == {}


def test_a_damaged_checkpoint_is_not_believed(interrupted, uninterrupted):
    checkpoint = interrupted / "separation_checkpoint"
    checkpoint.write_text(checkpoint.read_text().replace("\n0 -", "\n0 -1", 1))
    done = run_json(*EVALUATE, cwd=interrupted)
    assert values_of(done) == uninterrupted
    assert done["warnings"] == ["separation_checkpoint is damaged, so the work starts anew"]


def test_a_signal_saves_an_evaluation(tmp_path):
    write_inputs(tmp_path, "endless")
    with running([PROGRAM, *EVALUATE], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"evaluating: "))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert (tmp_path / "separation_checkpoint").read_text().splitlines()[1].startswith("1 ")


def test_a_killed_fit_resumes_by_itself_beside_the_checkpoint_of_another(tmp_path):
    write_inputs(tmp_path, "short")
    shutil.copy(DATA / "separation" / "stripe.lua", tmp_path / "astronomy_parameters.txt")
    other = tmp_path / "separation_fit_checkpoint"
    other.write_text("of another fit\n")
    with running([PROGRAM, *FIT, "--starts", 9999], cwd=tmp_path):
        wait_for(lambda: list(tmp_path.glob(f"{other.name}.*")))
    resumed = run(*FIT, "--starts", 3, cwd=tmp_path)
    assert "resuming after" in resumed.stderr
    assert list(tmp_path.glob(f"{other.name}*")) == [other]
    assert other.read_text() == "of another fit\n"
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
