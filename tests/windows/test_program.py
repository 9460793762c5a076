"""What users meet only on Windows: copies for links, no shell, and files that others keep open."""

import json
import re
import subprocess

import pytest
from conftest import run
from jobs import JOBS, OUT, WRITERS
from stripes import BUNDLE, likelihoods, write_inputs
from wine import AWKWARD, EXE, PACKAGE, copy_of_exe, files_in, other_program, run_exe


def test_the_package_needs_only_windows():
    windows = {"advapi32", "kernel32", "msvcrt"}
    own = {path.stem for path in PACKAGE.glob("*.dll")}
    assert own == {"libgmp-10", "libnettle-8"}
    for binary in [EXE, *PACKAGE.glob("*.dll")]:
        headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-ph", binary], text=True)
        assert set(re.findall(r"dll name: (.*)\.dll", headers.lower())) <= windows | own
        assert ".text" in headers
        assert ".debug" not in headers
    listed = re.findall(r"<name>(.*)\.dll", (PACKAGE / "boinc" / "app_info.xml").read_text())
    assert set(listed) == own
    for notice in ("NOTICES.md", "COPYING.LESSERv3", "gmp/copyright", "nettle/copyright"):
        assert (PACKAGE / "licenses" / notice).stat().st_size > 0


@pytest.mark.parametrize(("name", "suffix"), [("gpuOwL.exe", ""), ("PRPLL.EXE", "-0")])
def test_a_copy_works_through_a_work_file_from_notepad(tmp_path, name, suffix):
    folder = tmp_path / AWKWARD
    folder.mkdir()
    (folder / f"worktodo{suffix}.txt").write_bytes(b"\xef\xbb\xbfPRP=127\r\n\r\nPRP=131\r\n")
    (folder / "config.txt").write_bytes("-user Жанна\r\n-device cpu\r\n".encode())
    run_exe(program=copy_of_exe(folder / name), cwd=folder)
    results = list(map(json.loads, (folder / f"results{suffix}.txt").read_text().splitlines()))
    assert [(each["status"], each["user"]) for each in results] == [("P", "Жанна"), ("C", "Жанна")]
    assert "PRP" not in (folder / f"worktodo{suffix}.txt").read_text()
    if suffix:
        assert {"port": 4, "os": {"os": "Windows"}}.items() <= results[0]["program"].items()


def test_a_copy_takes_the_command_line_of_separation(tmp_path):
    write_inputs(tmp_path, "short")
    program = copy_of_exe(tmp_path / "MilkyWay_separation_1.46_windows_x86_64.exe")
    done = run_exe(*BUNDLE, program=program, cwd=tmp_path)
    assert len(likelihoods(done.stdout.decode() + done.stderr)) == 3


def test_patterns_are_expanded_without_a_shell(tmp_path):
    for name in ("ж1.fa", "ж2.fa"):
        (tmp_path / name).write_text(f">{name}\nGATTACA\n")
    run_exe("index", "ж*.fa", "-p", "both", cwd=tmp_path)
    assert re.findall(r"ж\d", (tmp_path / "both.ann").read_text()) == ["ж1", "ж2"]


def test_an_output_that_another_program_has_open_is_left_whole(tmp_path):
    (tmp_path / "in.txt").write_bytes(JOBS["index"].text())
    run(*JOBS["index"].words(), cwd=tmp_path)
    (tmp_path / "in.txt").write_bytes(JOBS["index"].text(999))
    before = files_in(tmp_path)
    with other_program(tmp_path / OUT):
        done = run_exe(*JOBS["index"].words(), status=3, cwd=tmp_path)
    assert f"cannot replace {OUT}: another program has it open" in done.stderr
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("job", WRITERS)
def test_an_input_in_another_letter_case_is_not_overwritten(tmp_path, job):
    (tmp_path / "in.txt").write_bytes(JOBS[job].text())
    done = run_exe(*JOBS[job].words(output="IN.TXT"), status=2, cwd=tmp_path)
    assert "IN.TXT" in done.stderr or "in.txt" in done.stderr
    assert files_in(tmp_path) == {"in.txt": JOBS[job].text()}


def test_a_private_output_stays_private(tmp_path):
    (tmp_path / "in.txt").write_bytes(JOBS["scan"].text())
    (tmp_path / OUT).touch(0o600)
    run_exe(*JOBS["scan"].words(), cwd=tmp_path)
    assert (tmp_path / OUT).stat().st_size > 0
    assert (tmp_path / OUT).stat().st_mode & 0o007 == 0  # Wine gives the group the system's rights
