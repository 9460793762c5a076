"""No job harms a file that it was not asked to write, or leaves a wrong or unfinished one."""

import os
import pty
import stat
import subprocess

import pytest
from conftest import PROGRAM, run
from jobs import JOBS, OUT, READERS, UNIT, WRITERS, started


def plain_output(job, folder):
    done = JOBS[job].shell(folder, "")
    assert done.returncode == 0, done.stderr
    written = (folder / OUT).read_bytes()
    (folder / OUT).unlink()
    return written


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("way", ["name", "spelling", "stdin", "/dev/stdin", "hard link", "symlink"])
def test_an_input_is_never_overwritten(job, way, tmp_path):
    path = tmp_path / ("real" if "link" in way else OUT)
    path.write_bytes(JOBS[job].text())
    if "link" in way:
        (os.link if way == "hard link" else os.symlink)(path, tmp_path / OUT)
    source = {"name": OUT, "stdin": "-", "/dev/stdin": way}.get(way, str(path))
    done = JOBS[job].shell(tmp_path, f"< {path}", source=source)
    assert done.returncode == 2
    assert b"is the input" in done.stderr
    assert (tmp_path / OUT).read_bytes() == JOBS[job].text()


@pytest.mark.parametrize("job", WRITERS)
@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_nor_is_it_added_to(job, output, tmp_path):
    assert JOBS[job].shell(tmp_path, ">> in.txt", output=output).returncode == 2
    assert (tmp_path / "in.txt").read_bytes() == JOBS[job].text()


@pytest.mark.parametrize(
    ("job", "option"),
    [("components", "--largest"), ("separation", "--membership"), ("fit", "--checkpoint")],
)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("new", "./new"),
        ("new", "here/new"),
        ("new", "dangling"),
        ("old", "twin"),
        ("-", "/dev/stdout"),
        ("/dev/fd/1", "/proc/self/fd/1"),
    ],
)
def test_two_outputs_cannot_be_one_file(job, option, first, second, tmp_path):
    (tmp_path / "here").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to("new")
    (tmp_path / "old").write_text("kept")
    os.link(tmp_path / "old", tmp_path / "twin")
    done = JOBS[job].shell(tmp_path, f"{option} {second}", output=first)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"cannot both go to" in done.stderr
    assert not (tmp_path / "new").exists()
    assert (tmp_path / "old").read_text() == "kept"


@pytest.mark.parametrize("job", WRITERS)
@pytest.mark.parametrize("name", ["x.parquet", "x.XLSX", "x.txt.gz"])
def test_a_name_cannot_promise_another_format(job, name, tmp_path):
    assert JOBS[job].shell(tmp_path, "", output=name).returncode == 2
    assert os.listdir(tmp_path) == ["in.txt"]


def test_all_may_share_the_null_device(tmp_path):
    line = "--largest /dev/null --json > /dev/null"
    assert JOBS["components"].shell(tmp_path, line, output="/dev/null").returncode == 0


@pytest.mark.parametrize("job", JOBS)
def test_a_protected_file_is_not_replaced(job, tmp_path):
    (tmp_path / OUT).write_text("kept")
    (tmp_path / OUT).chmod(0o444)
    done = JOBS[job].shell(tmp_path, "")
    assert done.returncode == 2
    assert b"write-protected" in done.stderr
    assert (tmp_path / OUT).read_text() == "kept"


@pytest.mark.parametrize("job", ["index", *WRITERS])
def test_closed_descriptors_change_no_file(job, tmp_path):
    expected = plain_output(job, tmp_path)
    for closed in ["2>&-", "<&- 2>&-", ">&-", "<&- >&- 2>&-"]:
        status = JOBS[job].shell(tmp_path, closed).returncode
        loses_result = ("2>&-" in closed and job == "separation") or ">&-" in closed.split()
        assert status == (3 if loses_result else 0)
        assert (tmp_path / OUT).read_bytes() == expected
        (tmp_path / OUT).unlink()


def test_a_closed_stream_is_no_empty_one(tmp_path):
    job = JOBS["components"]
    expected = plain_output("components", tmp_path)
    assert job.shell(tmp_path, "--largest - >&-").returncode == 3
    assert (tmp_path / OUT).read_bytes() == expected
    for source in ["-", "/dev/stdin"]:
        assert b"Bad file descriptor" in job.shell(tmp_path, "<&-", source=source).stderr


@pytest.mark.parametrize("job", WRITERS)
def test_a_named_descriptor_is_written_through(job, tmp_path):
    expected = plain_output(job, tmp_path)
    (tmp_path / "link").symlink_to("/dev/stdout")
    for output, number in [("-", 1), ("/dev/stdout", 1), ("link", 1), ("/dev/fd/7", 7)]:
        (tmp_path / "all").write_bytes(b"first\n")
        assert JOBS[job].shell(tmp_path, f"{number}>> all", output=output).returncode == 0
        assert (tmp_path / "all").read_bytes() == b"first\n" + expected


@pytest.mark.parametrize("output", ["-", "/dev/fd/1", "all"])
def test_json_and_a_file_cannot_share_standard_output(output, tmp_path):
    assert b"cannot share" in JOBS["scan"].shell(tmp_path, "--json > all", output=output).stderr


@pytest.mark.parametrize("job", ["index", *WRITERS])
def test_mode_owner_and_group_are_kept(job, tmp_path):
    mine = os.geteuid(), max([os.getegid(), *os.getgroups()])
    owner = (1234, 5678) if os.geteuid() == 0 else mine
    (tmp_path / OUT).touch()
    os.chown(tmp_path / OUT, *owner)
    (tmp_path / OUT).chmod(0o662)
    assert JOBS[job].shell(tmp_path, "").returncode == 0
    after = (tmp_path / OUT).stat()
    assert after.st_size > 0
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (0o662, *owner)


@pytest.mark.parametrize("job", READERS)
def test_a_killed_run_leaves_nothing_that_the_next_does_not_remove(job, tmp_path):
    (tmp_path / OUT).write_text("kept")
    with started(JOBS[job].words("-"), tmp_path, stdin=subprocess.PIPE) as process:
        process.stdin.write(JOBS[job].text(2 << 20))  # it returns once most of that was read
    assert (tmp_path / OUT).read_text() == "kept"
    (tmp_path / ".surewarp-0badf00d.tmp").write_text("as on a file system without unnamed files")
    assert JOBS[job].shell(tmp_path, "").returncode == 0
    assert not list(tmp_path.glob(".*"))


def test_two_runs_on_one_prefix_leave_one_whole_index(tmp_path):
    for name, bases in [("a.fa", "GATTACAGGC"), ("b.fa", "CCTGAAT")]:
        (tmp_path / name).write_text(f">{name}\n{bases * 300}\n")
    lines = [[PROGRAM, "index", name, "-p", "x", "--device", "cpu"] for name in ("a.fa", "b.fa")]

    def statuses(*more):
        runs = [subprocess.Popen([*line, "--quiet", *more], cwd=tmp_path) for line in lines]
        return sorted(each.wait() for each in runs)

    for _ in range(10):
        assert statuses() in ([0, 0], [0, 2])
        assert statuses("--verify-only") == [0, 4]
    assert not list(tmp_path.glob(".*"))


def test_a_users_text_cannot_steer_a_terminal(tmp_path):
    (tmp_path / "names.csv").write_text("source,target\n\x1b[31mred,Zoë\n")
    words = ["components", "names.csv", "--labels", "-", "--quiet"]
    assert "\x1b[31mred\t0\n" in run(*words, cwd=tmp_path).stdout
    screen, terminal = pty.openpty()
    subprocess.run([PROGRAM, *words], cwd=tmp_path, stdout=terminal, check=True)
    shown = os.read(screen, 1000).decode()
    os.close(screen)
    os.close(terminal)
    assert "\\x1b[31mred\t0" in shown
    assert "Zoë\t0" in shown


def test_nor_can_it_forge_a_line_of_a_log(tmp_path):
    assert run("scan", "a\nb\x1b", "-o", "-", status=2).stderr.startswith(
        "error: cannot open a\\x0ab\\x1b: "
    )
    (tmp_path / "unit.lua").write_text('error("\\27[31mred")')
    (tmp_path / "in.txt").write_bytes(JOBS["separation"].text())
    words = [word.replace(str(UNIT), "unit.lua") for word in JOBS["separation"].words()]
    assert "\\x1b[31mred" in run(*words, cwd=tmp_path, status=2).stderr
    logged = run("mersenne", "-prp", 521, "-cpu", "a\nb", cwd=tmp_path).stderr
    assert "a\\x0ab" in logged
    assert "a\nb" not in logged + (tmp_path / "gpuowl.log").read_text()


@pytest.mark.parametrize(
    ("job", "option"),
    [
        ("components", "--largest"),
        ("scan", "--key-column"),
        ("scan", "--keys"),
        ("index", "--prefix"),
    ],
)
@pytest.mark.parametrize(("empty", "cause"), [(" ''", b"is empty"), ("=", b"needs a value")])
def test_an_unset_variable_does_not_pass_for_no_option(job, option, empty, cause, tmp_path):
    done = JOBS[job].shell(tmp_path, f"{option}{empty} --quiet")
    assert done.returncode == 2
    assert cause in done.stderr
    assert os.listdir(tmp_path) == ["in.txt"]
