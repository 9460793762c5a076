import json
import os
import re
import resource
import shutil
import signal
import subprocess

import pytest
from conftest import DATA, PROGRAM, device_flag, run, run_json


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def held_by_its_log(arguments, folder):
    """With a log that overfills its pipe, a test cannot end before that is read."""
    small_pipe = {"stderr": subprocess.PIPE, "bufsize": 0, "pipesize": 4096}
    return subprocess.Popen([PROGRAM, *arguments], cwd=folder, **small_pipe)


def test_a_result_is_printed_and_filed_and_its_savefiles_go(tmp_path, portable_device):
    common = ("mersenne", "-dir", tmp_path, "--device", portable_device)
    prp = run_json(*common, "-prp", 1279)
    assert (prp["status"], prp["worktype"], int(prp["res2048"], 16)) == ("P", "PRP-3", 1)
    assert prp["program"]["name"] == "surewarp"
    assert (prp["device"] == "cpu") == (portable_device == "cpu")
    assert "M1279 is prime" in run(*common, "-ll", 1279).stdout
    filed = [json.loads(line) for line in (tmp_path / "results.txt").read_text().splitlines()]
    assert [result["worktype"] for result in filed] == ["PRP-3", "LL"]
    assert names(tmp_path) == ["gpuowl.log", "proof", "results.txt"]


def test_iters_counts_on_from_the_last_run(tmp_path):
    for iteration in (333, 666):
        result = run_json("mersenne", "-prp", 9941, "-iters", 333, cwd=tmp_path)
        assert result["iteration"] == iteration
        assert int(result["res64"], 16) == pow(3, 2**iteration, 2**9941 - 1) % 2**64
        assert result["us_per_iteration"] > 0
    assert not (tmp_path / "results.txt").exists()


@pytest.mark.parametrize(
    ("test", "savefile", "res64"),
    [
        ("-prp", "800011/800011-000020000.prp", "a70144265893274d"),
        ("-prp", "800011/800011.owl", "a70144265893274d"),
        ("-ll", "ll-800011/800011-000020000.ll", "dfab0e796578595b"),
        ("-ll", "800011/800011.ll.owl", "dfab0e796578595b"),
    ],
)
def test_resumes_from_prpll_and_gpuowl(tmp_path, test, savefile, res64):
    path = tmp_path / savefile
    path.parent.mkdir()
    shutil.copy(DATA / "mersenne" / path.name, path)
    result = run_json("mersenne", test, 800011, "-iters", 0, "-d", "cpu", cwd=tmp_path)
    assert (result["iteration"], result["res64"]) == (20000, res64)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_test_resumes(tmp_path, stop):
    arguments = ["mersenne", "-prp", "9689", "-device", "cpu", "-log", "50"]
    with held_by_its_log(arguments, tmp_path) as process:
        assert any(b" OK " in line for line in process.stderr)
        process.send_signal(stop)
        process.communicate()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    done = run(*arguments, cwd=tmp_path)
    assert "resuming from" in done.stderr
    assert "probable prime" in done.stdout


RELEASED = DATA / "mersenne" / "released"


@pytest.mark.parametrize(
    ("arguments", "savefiles", "fields"),
    [
        (["-prp", 4423, "-iters", 1], ["4423-000003000.prp"], {"iteration": 3034}),
        (["-prp", 4423, "-proof", 3], ["4423-000003000.prp"], {"status": "P"}),
        (["-ll", 4423], ["4423-000003000.ll"], {"status": "P"}),
        (["-pm1", 20029, "-B1", 1000], ["20029-000000500.pm1"], {"factors": ["38295449"]}),
        (
            ["-pm1", 20023, "-B1", 1000, "-B2", 20000],
            ["20023-000001500.pm1", "stage-2.pm1"],
            {"factors": ["1235434157297"]},
        ),
    ],
)
def test_resumes_from_the_files_of_an_earlier_release(tmp_path, arguments, savefiles, fields):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    done = run("mersenne", *arguments, "--json", cwd=tmp_path)
    assert re.findall(r"resuming from .*/(.*)", done.stderr) == savefiles
    assert (fields | {"warnings": []}).items() <= json.loads(done.stdout).items()
    if "-proof" in arguments:
        assert "recomputing" not in done.stderr
        known = DATA / "mersenne" / "4423-3.proof"
        assert (tmp_path / "proof" / known.name).read_bytes() == known.read_bytes()


def test_prplls_unverified_savefile_goes_at_the_first_save(tmp_path):
    (tmp_path / "4423").mkdir()
    (tmp_path / "4423" / "4423-unverified.prp").write_text("left by a kill")
    run("mersenne", "-prp", 4423, "-iters", 200, "-proof", 0, cwd=tmp_path)
    assert names(tmp_path / "4423") == ["4423-000000200.prp"]


def test_a_warning_reaches_the_log_a_quiet_terminal_and_json(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    os.truncate(tmp_path / "ll-4423" / "4423-000003000.ll", 100)
    done = run("mersenne", "-ll", 4423, "--quiet", "--json", cwd=tmp_path)
    (warning,) = json.loads(done.stdout)["warnings"]
    assert "aside" in warning
    assert done.stderr == f"warning: {warning}\n"
    assert f" 4423 warning: {warning}\n" in (tmp_path / "gpuowl.log").read_text()


def test_a_stop_does_not_wait_for_the_end_of_a_long_block(tmp_path):
    """The block and its check would take hours."""
    arguments = ["mersenne", "-prp", "2976221", "-block", "100000", "-d", "cpu", "-log", "30"]
    with subprocess.Popen([PROGRAM, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        assert any(b" us/it" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    assert names(tmp_path / "2976221") == ["unchecked.span"]


@pytest.mark.parametrize("room", [True, False])
def test_a_proof_that_cannot_be_written_never_costs_the_result(tmp_path, room):
    (tmp_path / "proof").touch()
    if not room:
        (tmp_path / "4423-3.proof").mkdir()
    result = run_json("mersenne", "-prp", 4423, "-proof", 3, cwd=tmp_path)
    assert (result["status"], "proof" in result) == ("P", room)
    assert ("4423-3.proof instead" if room else "no proof") in result["warnings"][0]
    assert (tmp_path / "4423-3.proof").is_file() == room


def test_a_full_disk_leaves_no_part_of_a_savefile_or_result(tmp_path):
    full = {resource.RLIMIT_FSIZE: 600}
    done = run("mersenne", "-prp", 9941, "-proof", 0, cwd=tmp_path, limits=full, status=3)
    assert "cannot write" in done.stderr
    assert set(names(tmp_path)) <= {"gpuowl.log"}
    run("mersenne", "-prp", 1279, "-proof", 0, cwd=tmp_path, limits=full, status=3)
    assert (tmp_path / "results.txt").read_text() == ""
    assert "resuming from" in run("mersenne", "-prp", 1279, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("work", "mebibytes"), [(["-prp", 1000000007], 1024), (["-pm1", 20023, "-B1", 10**8], 150)]
)
def test_too_little_memory_is_refused_at_once(tmp_path, work, mebibytes):
    small = {resource.RLIMIT_AS: mebibytes << 20}
    done = run("mersenne", *work, "-d", "cpu", cwd=tmp_path, limits=small, status=3)
    assert re.search("needs .*iB of memory, but only .*iB", done.stderr)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "-prp P or -ll P"),
        (["-prp", 127, "-ll", 127], 2, "one test"),
        (["-prp", "-7"], 2, "not a whole number"),
        (["-prp", "1e3"], 2, "not a whole number"),
        (["-ll", 127, "-checksums", "maybe"], 2, "is not one of: on, off"),
        (["-ll", 91], 2, "factor 7"),
        (["-prp", 127, "-results", "gpuowl.log"], 2, "name another file"),
        (["-prp", 127, "-results", "absent/results.txt"], 2, "no folder"),
        (["-prp", 127, "--device", 99], 3, "there is no device 99"),
    ],
)
def test_bad_requests_leave_nothing(tmp_path, arguments, status, words):
    assert words in run("mersenne", *arguments, cwd=tmp_path, status=status).stderr
    assert names(tmp_path) == ([] if status == 2 else ["gpuowl.log"])


def test_checksums_say_whether_they_apply(tmp_path):
    flags = ["-iters", 200, "-checksums", "on", "-d", device_flag("opencl_cpu")]
    for exponent, words in ((39989, "checksums follow"), (1277, "too small for exact checksums")):
        done = run("mersenne", "-ll", exponent, *flags, "--json", cwd=tmp_path)
        assert words in done.stderr
        value = 4
        for _ in range(200):
            value = (value * value - 2) % (2**exponent - 1)
        assert json.loads(done.stdout)["res64"] == f"{value % 2**64:016x}"


def test_verify_gives_the_result_that_prpll_reported(tmp_path, device):
    if device == "cpu":
        pytest.skip("a minute on the CPU, where smaller proofs are verified")
    theirs = json.loads((DATA / "mersenne" / "results-prpll.txt").read_text().splitlines()[0])
    proof = DATA / "mersenne" / "800011-6.proof"
    ours = run_json("mersenne", "-verify", proof, "--device", device, cwd=tmp_path)
    assert [ours[key] for key in ("status", "res2048")] == [theirs["status"], theirs["res2048"]]


def test_verify_tells_a_true_proof_from_a_false_one(tmp_path):
    proof = (DATA / "mersenne" / "4423-3.proof").read_bytes()
    (tmp_path / "true").write_bytes(proof)
    (tmp_path / "false").write_bytes(proof[:-9] + b"x" + proof[-8:])
    assert "M4423 is a probable prime" in run("mersenne", "-verify", "true", cwd=tmp_path).stdout
    assert "not a valid" in run("mersenne", "-verify", "false", cwd=tmp_path, status=4).stderr
