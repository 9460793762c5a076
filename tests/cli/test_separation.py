"""`surewarp separation` against the original's recorded results and the NumPy reference."""

import functools
import gzip
import json
import math
import re
import resource
import runpy
import subprocess
import sys

import numpy as np
import pytest
from conftest import DATA, PROGRAM, ROOT, device_flag, device_flags, extra_data, run, run_json

FILES = DATA / "separation"
REFERENCE = ROOT / "tools" / "separation-reference.py"
CASES = json.loads((FILES / "expected.json").read_text())
SMALL = FILES / "small-19.txt"
SET = [0.99, 0.6] + [-1.5, 180, 20, 1.1, -2.3, 1.8] * 4
STRIPE = """wedge = 19 convolve = 30 background = { q = 0.56, epsilon = 0.997 } streams = {}
area = {{ r_min = 16, r_max = 22.5, r_steps = 20, mu_min = 135, mu_max = 230, mu_steps = 40,
          nu_min = -1.25, nu_max = 1.25, nu_steps = 4 }}"""


def assert_close(actual, expected):
    assert len(actual) == len(expected)
    for ours, theirs in zip(actual, expected, strict=True):
        for key, values in theirs.items():
            limits = (
                {"rtol": 1e-10, "atol": 1e-15} if "integral" in key else {"rtol": 0, "atol": 1e-11}
            )
            got, wanted = np.array(ours[key], float), np.array(values, float)
            wanted[~np.isfinite(wanted)] = math.nan
            assert got.shape == wanted.shape
            np.testing.assert_allclose(got, wanted, **limits, err_msg=key)


@functools.cache
def reference(*arguments):
    command = [sys.executable, REFERENCE, *map(str, arguments)]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def values(numbers):
    return ["-np", len(numbers), "-p", *numbers]


def write_stars(path, wedge, mu, nu, r):
    x, y, z = runpy.run_path(REFERENCE)["sight_line"](wedge, mu, nu).T
    rows = np.transpose([np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(z)), r])
    np.savetxt(path, rows, fmt="%.6f", header=str(len(rows)), comments="")


@pytest.fixture(scope="module")
def stars(tmp_path_factory):
    """For each stripe, a file of stars strewn over it."""
    folder, random, paths = tmp_path_factory.mktemp("stars"), np.random.default_rng(7), {}
    for wedge, span in {19: (135, 230), 22: (131, 225), 86: (310, 420)}.items():
        paths[wedge] = folder / f"{wedge}.txt"
        places = (random.uniform(*each, 300) for each in (span, (-1.25, 1.25), (2.3, 45)))
        write_stars(paths[wedge], wedge, *places)
    return paths


@pytest.fixture
def small(stars):
    return ["separation", "-a", SMALL, "-s", stars[19]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_real_stars_give_the_originals_results(case, portable_device):
    on_pocl = portable_device == device_flags().get("opencl_cpu")
    if on_pocl and case["name"].startswith(("production-", "large")):
        pytest.skip("too slow on PoCL")
    if case["name"] == "production-broken-power-law":
        device_flag("cuda")  # the whole production grid is for GPU hosts
    words = case["args"].split()
    for at in (words.index("-a") + 1, words.index("-s") + 1):
        name = words[at].replace("stars-11.txt", "stars-11.txt.gz")
        words[at] = FILES / name if (FILES / name).exists() else extra_data(f"separation/{name}")
    flags = ["--model", case["model"], "--device", portable_device]
    fails = any(each["search_likelihood"] == -999 for each in case["expect"])
    result = run_json("separation", *words, *flags, status=2 if fails else 0)
    assert_close(result["sets"], case["expect"])
    # Stripe 22's stars go on to mu = 249, and its published area ends at 225.
    outside = re.findall(r"(\d+) of the \d+ stars lies? outside", str(result["warnings"]))
    assert outside == (["676"] if "stars-22" in case["args"] else [])


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("small-19.txt", ["-f", *values([*SET, *SET[:7], 0.15, *SET[8:], *SET[:-1], 5e-5])]),
        ("small-19-slopes.txt", []),
        ("small-19-broken.txt", ["-f", "-y"]),
        ("small-86-cut.txt", ["-f"]),
        ("small-22-cuts.lua", ["-f"]),
        ("small-22-aux.lua", ["-f"]),
        ("small-22-aux.lua", ["-y"]),
        ("small-22-no-streams.lua", []),
        ("small-22-old.lua", ["-f", "--model", "1.30"]),
        ("small-19-old-weight.txt", ["-f", "--model", "1.36"]),
        ("small-19-old.txt", ["--model", "2011", *values([0.6, 9.5, *SET[2:20]])]),
    ],
)
def test_synthetic_stars_agree_with_the_reference(name, flags, stars, portable_device):
    arguments = ["-a", FILES / name, "-s", stars[int(name[6:8])], *flags]
    status = 2 if 5e-5 in flags else 0
    result = run_json("separation", *arguments, "--device", portable_device, status=status)
    assert_close(result["sets"], reference(*arguments))
    assert (result["device"] == "cpu") == (portable_device == "cpu")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mu_min = 131.0", "mu_min = 61.0"),  # across the Galactic plane
        ("r_max = 22.5", "r_max = 24.5"),  # where the completeness is negative
        ("r_steps = 28", "r_steps = 1"),
        ("nu_steps = 8", "nu_steps = 37"),
        ("convolve = 60", "convolve = 2"),
        ("convolve = 60", "convolve = 256"),
        ("sigma = 1.66692", "sigma = -0.02"),
        ("r = 18.1383", "r = 1e6"),
    ],
)
def test_unusual_files_agree_with_the_reference(old, new, stars, tmp_path):
    unit = tmp_path / "unit.lua"
    unit.write_text((FILES / "small-22-aux.lua").read_text().replace(old, new))
    arguments = ["-a", unit, "-s", stars[22], "-f"]
    expected = reference(*arguments)
    status = 2 if expected[0]["search_likelihood"] == -999 else 0
    assert_close(run_json("separation", *arguments, status=status)["sets"], expected)


def test_result_lines_are_the_originals(small, tmp_path):
    arguments = [*small, *values(SET + SET[:-1] + [0.5]), "-t", "--quiet"]
    done = run(*arguments, cwd=tmp_path)
    one, four = r" -?\d+\.\d{15} ", r" ( -?\d+\.\d{15} ){4}"
    tags = {"background_integral": one, "stream_integral": four, "background_likelihood": one}
    tags |= {"stream_only_likelihood": four, "search_likelihood": one}
    layout = "<number_WUs> 2 </number_WUs>\n<number_params_per_WU> 26 </number_params_per_WU>\n"
    layout += "".join(f"<{t}{j}>{body}</{t}{j}>\n" for j in ("", 1) for t, body in tags.items())
    assert re.fullmatch(layout, done.stderr)
    assert done.stdout == ""
    printed = re.findall(r"<search_likelihood1?> (\S+)", done.stderr)
    sets = run_json(*arguments, cwd=tmp_path)["sets"]
    assert printed == [f"{each['search_likelihood']:.15f}" for each in sets]
    assert (tmp_path / "results.txt").read_text().split() == printed


def test_default_names_and_volunteers_flags(small, stars, tmp_path):
    (tmp_path / "astronomy_parameters.txt").write_bytes(SMALL.read_bytes())
    (tmp_path / "stars.txt").write_bytes(gzip.compress(stars[19].read_bytes()))
    tuning = "-i -c -r -k -q 60 -w 0.75 -m -1 -b 2 -g --verbose --force-sse4.1 --force-no-opencl"
    # The second run in a folder is where the original finds a stale checkpoint.
    for flags in ([], values(SET)):
        result = run_json("separation", *flags, *tuning.split(), cwd=tmp_path)
        assert result["sets"] == run_json(*small, *flags)["sets"]


def test_the_originals_other_spellings(small):
    assert run("separation", "-v").stdout == run("--version").stdout
    assert run("separation", "--usage").stdout == run("separation", "-?").stdout != ""
    spelled = run_json(*small, "-fi", "--seed=3", "-np=26", "--p", *SET)
    assert spelled["sets"] == run_json(*small, "-f", *values(SET))["sets"]


def test_a_lua_file_takes_a_bundle(stars):
    first, second = SET[:20], [0.97, 0.9, *SET[2:20]]
    arguments = ["-a", FILES / "small-22-cuts.lua", "-s", stars[22], *values(first + second)]
    assert_close(run_json("separation", *arguments)["sets"], reference(*arguments))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (values(SET[:20]), "a set has 26"),
        (values([*SET, 1]), "a set has 26"),
        (["-np", 27, "-p", *SET], "-np says 27"),
        (values([0.99, 0, *SET[2:], *SET]), "set 1: q is 0"),
        (values([*SET, *SET[:-1], 0]), "set 2: sigma of stream 4"),
        (values([*SET[:-1], "nan"]), "value 26 is nan"),
        (values([1.01, *SET[1:]]), "between 0 and 1"),
        (values([*SET[:-1], "1,5"]), "is not a number"),
        (["--model", "1.5"], "1.46"),
        (["--model", "2011", "-f"], "no modified fit"),
        (["-s", "absent.txt"], "absent.txt"),
    ],
)
def test_bad_arguments_give_no_result(flags, words, small, tmp_path):
    done = run(*small, *flags, "-t", status=2, cwd=tmp_path)
    assert words in done.stderr
    assert "<search_likelihood" not in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (
            [*SET[:-1], 5e-5],
            "stream 4 has weight 0.223 and integral 0, being too narrow",
        ),
        ([*SET[:2], 800, *SET[3:]], "stream 1 has weight inf"),
    ],
)
def test_a_set_without_a_likelihood_fails_the_run_and_costs_no_other(bad, cause, small, tmp_path):
    good = run_json(*small, *values(SET))["sets"]
    link = tmp_path / "milkyway_separation"
    link.symlink_to(PROGRAM)
    arguments = [link, *small[1:], *values(SET + bad + SET), "-t", "--membership", "m.csv"]
    command = [*map(str, arguments), "--json", "--quiet"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert f"error: parameter set 2 has no likelihood: {cause}" in done.stderr
    first, second, third = json.loads(done.stdout)["sets"]
    assert [first] == [third] == good
    assert cause in second["error"]
    likelihood = f"{first['search_likelihood']:.15f}"
    assert f"<search_likelihood2> {likelihood} " in done.stderr
    assert (tmp_path / "results.txt").read_text().split()[::2] == [likelihood] * 2
    assert len((tmp_path / "m.csv").read_text().splitlines()) == 301


def test_stars_are_not_separated_by_a_set_without_a_likelihood(small, tmp_path):
    done = run(*small, *values(SET + SET[:-1] + [5e-5]), "-o", "out", status=2, cwd=tmp_path)
    assert "<search_likelihood> -3." in done.stderr
    assert "not separated" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("strays", "words"),
    [
        ([(22.504, 230.004, -1.254), (15.996, 134.996, 1.254), (20, 200.004, 0.5)], None),
        ([(20, 180, 1.3), (20, 180, 40)], "2 of the 3 stars lie outside the area of stripe 19"),
        ([(20, 231, 0)], "star 2 is at magnitude 20.00, mu 231.00 and nu"),
        ([(22.6, 180, 0), (15.9, 180, 0), (20, 0, 0)], "3 of the 4 stars"),
        ([(20, 201, 0.5)], "nu 0.50, within a cut"),
    ],
)
def test_stars_outside_the_area_get_a_warning_and_no_fit(strays, words, tmp_path):
    unit, stars = tmp_path / "unit.lua", tmp_path / "stars.txt"
    cut = "r_min=16, r_max=22.5, mu_min=-160, mu_max=-158, nu_min=0, nu_max=1"
    unit.write_text(f"{STRIPE} area[2] = {{{cut}, r_steps=2, mu_steps=2, nu_steps=2}}")
    magnitude, mu, nu = np.transpose([(18, 150, 0), *strays])
    write_stars(stars, 19, mu, nu, 10 ** ((magnitude - 14.2) / 5))
    arguments = ["-a", unit, "-s", stars]
    result = run_json("separation", *arguments, "--quiet")
    assert_close(result["sets"], reference(*arguments))
    assert [words in warning for warning in result["warnings"]] == ([True] if words else [])
    fit = run(
        "separation", "fit", *arguments, "--starts", 1, status=2 if words else 0, cwd=tmp_path
    )
    assert (words or "") in fit.stderr


@pytest.mark.parametrize(
    ("cuts", "words"),
    [
        ([(229, 231)], "cut 1 reaches beyond the stripe"),
        ([(200, 204), (-157, -150)], "cuts 1 and 2 overlap"),
        ([(200, 204), (204, 230)], None),
    ],
)
def test_cuts_that_take_away_too_much_are_reported(cuts, words, tmp_path):
    rest = "r_min=16, r_max=22.5, nu_min=0, nu_max=1.25, r_steps=2, mu_steps=2, nu_steps=2"
    lines = [f"area[#area + 1] = {{mu_min={a}, mu_max={b}, {rest}}}" for a, b in cuts]
    (tmp_path / "astronomy_parameters.txt").write_text("\n".join([STRIPE, *lines]))
    write_stars(tmp_path / "stars.txt", 19, np.array([150.0]), np.array([0.0]), [9])
    warnings = run_json("separation", cwd=tmp_path)["warnings"]
    assert [words in warning for warning in warnings] == ([True] if words else [])
    simulate = ["separation", "simulate", "--stars", 1, "-o", "-"]
    assert (words or "") in run(*simulate, status=2 if words else 0, cwd=tmp_path).stderr


def test_a_scripts_message_stays_text(tmp_path):
    (tmp_path / "unit.lua").write_text(r'error("\27[31mred\n<search_likelihood> -1")')
    log = run("separation", "-a", "unit.lua", status=2, cwd=tmp_path).stderr
    assert log.endswith("unit.lua:1: \\x1b[31mred\\x0a<search_likelihood> -1\n")


def test_a_device_that_cannot_serve_is_not_replaced(small):
    run(*small, "--device", 99, status=3)
    assert "no GPU 0" in run(*small, "--platform", 99, status=3).stderr
    cramped = ["--device", device_flag("opencl_cpu"), "--device-memory", "100K"]
    assert "--device-memory" in run(*small, *cramped, status=3).stderr


def test_too_little_memory_is_refused_at_once(stars, tmp_path):
    area = "r_min = 16, r_max = 22 + i / 100, r_steps = 20000, mu_min = 131, mu_max = 225,"
    area += "mu_steps = 2, nu_min = -1, nu_max = 1, nu_steps = 2"
    unit = tmp_path / "unit.lua"
    text = (FILES / "small-22-aux.lua").read_text()
    unit.write_text(f"{text} for i = 1, 100 do area[i] = {{ {area} }} end")
    limits = {resource.RLIMIT_AS: 2 << 30}
    assert "GiB" in run("separation", "-a", unit, "-s", stars[22], status=3, limits=limits).stderr


def test_a_full_disk_fails_the_run(small, tmp_path):
    done = run(*small, "-t", status=3, cwd=tmp_path, limits={resource.RLIMIT_FSIZE: 4})
    assert "<search_likelihood> -" in done.stderr
    assert list(tmp_path.iterdir()) == []
    with open("/dev/full", "wb") as full:
        assert subprocess.run([PROGRAM, *small], stderr=full, check=False).returncode == 3
