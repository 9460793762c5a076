import json
import resource
import shutil
import signal
import subprocess

import pytest
from conftest import DATA, PROGRAM, run, run_json


def test_a_result_is_printed_and_filed_and_its_savefiles_go(tmp_path, portable_device):
    common = ("mersenne", "-dir", tmp_path, "--device", portable_device)
    prp = run_json(*common, "-prp", 1279)
    assert (prp["status"], prp["worktype"], int(prp["res2048"], 16)) == ("P", "PRP-3", 1)
    assert prp["program"]["name"] == "surewarp"
    assert (prp["device"] == "cpu") == (portable_device == "cpu")
    assert "M1279 is prime" in run(*common, "-ll", 1279).stdout
    filed = [json.loads(line) for line in (tmp_path / "results.txt").read_text().splitlines()]
    assert [result["worktype"] for result in filed] == ["PRP-3", "LL"]
    assert [path.name for path in tmp_path.iterdir()] == ["results.txt"]


def test_iters_counts_on_from_the_last_run(tmp_path):
    for iteration in (333, 666):
        result = run_json("mersenne", "-prp", 9941, "-iters", 333, cwd=tmp_path)
        assert result["iteration"] == iteration
        assert int(result["res64"], 16) == pow(3, 2**iteration, 2**9941 - 1) % 2**64
        assert result["us_per_iteration"] > 0
    assert not (tmp_path / "results.txt").exists()


def test_resumes_from_a_savefile_of_prpll(tmp_path):
    (tmp_path / "800011").mkdir()
    shutil.copy(DATA / "mersenne" / "800011-000020000.prp", tmp_path / "800011")
    result = run_json("mersenne", "-prp", 800011, "-iters", 0, "-d", "cpu", cwd=tmp_path)
    assert (result["iteration"], result["res64"]) == (20000, "a70144265893274d")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_test_resumes(tmp_path, stop):
    arguments = ["mersenne", "-prp", "44497", "-device", "cpu"]
    with subprocess.Popen([PROGRAM, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        assert any(b" OK " in line for line in process.stderr)
        process.send_signal(stop)
        process.communicate()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    done = run(*arguments, cwd=tmp_path)
    assert "resuming from" in done.stderr
    assert "probable prime" in done.stdout


def test_a_full_disk_leaves_no_part_of_a_savefile_or_result(tmp_path):
    full = {resource.RLIMIT_FSIZE: 600}
    done = run("mersenne", "-prp", 9941, cwd=tmp_path, limits=full, status=3)
    assert "cannot write" in done.stderr
    assert list(tmp_path.iterdir()) == []
    run("mersenne", "-prp", 1279, cwd=tmp_path, limits=full, status=3)
    assert (tmp_path / "results.txt").read_text() == ""
    assert "resuming from" in run("mersenne", "-prp", 1279, cwd=tmp_path).stderr


def test_too_little_memory_is_refused_at_once(tmp_path):
    small = {resource.RLIMIT_AS: 1 << 30}
    done = run("mersenne", "-prp", 1000000007, "-d", "cpu", cwd=tmp_path, limits=small, status=3)
    assert "of memory" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "-prp P or -ll P"),
        (["-prp", 127, "-ll", 127], 2, "one test"),
        (["-prp", "-7"], 2, "not a number"),
        (["-prp", "1e3"], 2, "not a number"),
        (["-ll", 91], 2, "factor 7"),
        (["-prp", 127, "--device", 99], 3, "there is no device 99"),
    ],
)
def test_bad_requests_leave_nothing(tmp_path, arguments, status, words):
    assert words in run("mersenne", *arguments, cwd=tmp_path, status=status).stderr
    assert list(tmp_path.iterdir()) == []
