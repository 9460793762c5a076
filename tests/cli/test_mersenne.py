import json
import resource
import shutil
import signal
import subprocess

import pytest
from conftest import DATA, PROGRAM, device_flag, run, run_json


def names(folder):
    return sorted(path.name for path in folder.iterdir())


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
    done = run("mersenne", "-prp", 9941, "-proof", 0, cwd=tmp_path, limits=full, status=3)
    assert "cannot write" in done.stderr
    assert set(names(tmp_path)) <= {"gpuowl.log"}
    run("mersenne", "-prp", 1279, "-proof", 0, cwd=tmp_path, limits=full, status=3)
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
        (["-prp", "-7"], 2, "not a whole number"),
        (["-prp", "1e3"], 2, "not a whole number"),
        (["-ll", 127, "-checksums", "maybe"], 2, "is not one of: on, off"),
        (["-ll", 91], 2, "factor 7"),
        (["-prp", 127, "--device", 99], 3, "there is no device 99"),
    ],
)
def test_bad_requests_leave_nothing(tmp_path, arguments, status, words):
    assert words in run("mersenne", *arguments, cwd=tmp_path, status=status).stderr
    assert set(names(tmp_path)) <= {"gpuowl.log"}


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
