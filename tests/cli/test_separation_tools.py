"""Simulating, fitting and separating the stars of a stripe."""

import resource
import runpy
import subprocess
import sys

import numpy as np
import pytest
from conftest import DATA, ROOT, run, run_json
from scipy import stats
from scipy.spatial.transform import Rotation

FILES = DATA / "separation"
REFERENCE = ROOT / "tools" / "separation-reference.py"
ORACLE = runpy.run_path(REFERENCE)
PLANTED = [0.999, 0.63, -0.5, 376.66, 26.08, 1.41, -0.02, 2.39]


@pytest.fixture(scope="module")
def stripe(tmp_path_factory):
    """A parameter file with one planted stream and a cut, and stars drawn from it."""
    folder = tmp_path_factory.mktemp("stripe")
    text = (FILES / "small-86-cut.txt").read_text().replace("convolve: 120", "convolve: 24")
    text = text.replace("-1.657", "-0.5").replace("16.66", "376.66").replace("420.0, 40", "420, 80")
    unit, stars = folder / "unit.txt", folder / "stars.txt"
    unit.write_text(text.replace("21.6, 22.3", "19.0, 24.0"))
    drawn = run_json("separation", "simulate", "-a", unit, "-f", "--stars", 3000, "-o", stars)
    assert drawn["stars"] == 3000
    return unit, stars


def flags_of(stripe):
    return ["-a", stripe[0], "-s", stripe[1], "-f"]


@pytest.mark.parametrize("sigma", [0.3, 3])
def test_simulated_stars_follow_the_model(sigma, tmp_path):
    unit, stars = tmp_path / "unit.lua", tmp_path / "stars.txt"

    def write_unit(r=(16, 22.5, 52), mu=(170, 190, 80), nu=(-1, 1, 8), cuts=""):
        axes = {"r": r, "mu": mu, "nu": nu}.items()
        area = ", ".join(f"{k}_min={a}, {k}_max={b}, {k}_steps={n}" for k, (a, b, n) in axes)
        unit.write_text(
            "wedge = 19 convolve = 60 background = {q = 0.6, epsilon = 0.99}"
            f"streams = {{{{epsilon=0, mu=178, r=15, theta=1.4, phi=1, sigma={sigma}}}}}"
            f"area = {{{{{area}}}, {cuts}}}"
        )

    def integrals(**box):
        write_unit(**box)
        result = run_json("separation", "-a", unit, "-s", stars)["sets"][0]
        return np.array([result["background_integral"], *result["stream_integral"]])

    cut = "{r_min=16,r_max=22.5,r_steps=52,mu_min=-175,mu_max=-170,mu_steps=20,"
    write_unit(cuts=cut + "nu_min=-1,nu_max=1,nu_steps=8}")
    run("separation", "simulate", "-a", unit, "--stars", 5000, "-o", stars)
    longitude, latitude, r = np.loadtxt(stars, skiprows=1).T
    frame = ORACLE["sight_line"](19, np.array([0, 90, 0]), np.array([0, 0, 90]))
    x, y, z = frame @ ORACLE["unit_vector"](longitude, latitude).T
    places = [14.2 + 5 * np.log10(r), np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arcsin(z))]
    edges = [[16, 19.5, 20.5, 22.5], [170, 176, 178, 179, 185], [-1, 0.5, 1]]
    counts = np.histogramdd(places, edges)[0]
    assert counts.sum() == 5000
    boxes = [
        integrals(r=(*edges[0][i:][:2], 60), mu=(*edges[1][j:][:2], 30), nu=(*edges[2][k:][:2], 8))
        for i, j, k in np.ndindex(counts.shape)
    ]
    expected = 5000 * (boxes / np.sum(boxes, axis=0)).mean(axis=1)
    assert stats.chisquare(counts.ravel(), expected).pvalue > 1e-3


def test_simulation_depends_on_the_seed_alone(stripe):
    def draw(*flags):
        return run("separation", "simulate", "-a", stripe[0], "--stars", 300, "-o", "-", *flags)

    assert draw("--threads", 1).stdout == draw("--threads", 3).stdout != draw("--seed", 1).stdout


def test_a_fit_recovers_the_planted_stream(stripe, portable_device, tmp_path):
    fitted, guess = tmp_path / "fitted.txt", [0.99, 0.8, -2, 365, 18, 1.1, 0.3, 6]
    flags = ["--starts", 1, "--device", portable_device, "-o", fitted, "-p", *guess]
    fit = run_json("separation", "fit", *flags_of(stripe), *flags)
    deviations = (np.array(fit["parameters"]) - PLANTED) / fit["errors"]
    assert 0.3 < np.abs(deviations).max() < 4
    assert fit["on_bound"] == [False] * 8
    truth = run_json("separation", *flags_of(stripe))["sets"][0]["search_likelihood"]
    assert fit["search_likelihood"] > truth
    again = run_json("separation", *flags_of((fitted, stripe[1])), "--device", portable_device)
    assert again["sets"][0]["search_likelihood"] == fit["search_likelihood"]
    keys = [
        [line.split(":")[0] for line in f.read_text().splitlines()] for f in (fitted, stripe[0])
    ]
    assert keys[0] == keys[1]


def test_a_fit_honours_bounds_and_switches(stripe, tmp_path):
    unit = tmp_path / "unit.txt"
    text = stripe[0].read_text().replace("6, 25.0", "6, 1.5").replace("1, 1, 1, 1, 1", "0,0,0,0,1")
    unit.write_text(text.replace("background_weight: 1\n", "background_weight: 0\n"))
    arguments = ["separation", "fit", *flags_of((unit, stripe[1])), "--starts", 3]
    fit = run_json(*arguments)
    assert [fit["parameters"][i] for i in (0, 3, 4, 5, 6, 7)] == [0.999, *PLANTED[3:7], 1.5]
    assert fit["on_bound"] == [False] * 7 + [True]
    assert [error is not None for error in fit["errors"]] == [False, True, True] + [False] * 5
    assert fit["agreeing_starts"] == 3
    assert "1.500000 on a bound" in run(*arguments).stdout


def test_random_starts_find_two_streams_from_a_hopeless_guess(tmp_path):
    unit, stars = tmp_path / "unit.lua", tmp_path / "stars.txt"
    unit.write_text(
        (FILES / "small-22-no-streams.lua").read_text()
        + "convolve = 16 for i = 1, 2 do streams[i] ="
        "{epsilon = -0.5, mu = 110 + 45 * i, r = 12 * i, theta = 1.5, phi = i, sigma = 3} end"
    )
    run("separation", "simulate", "-a", unit, "--stars", 1000, "-o", stars)
    truth = run_json("separation", "-a", unit, "-s", stars)["sets"][0]["search_likelihood"]
    flags = ["-a", unit, "-s", stars, "-p", 1, 0.5, *[-20, 131, 57, 0, 0, 20] * 2]
    one, many = (run_json("separation", "fit", *flags, "--starts", n) for n in (1, 6))
    assert one["search_likelihood"] < truth < many["search_likelihood"]


def test_an_error_is_where_the_log_likelihood_falls_by_a_half(stripe, tmp_path):
    unit, fitted = tmp_path / "unit.lua", tmp_path / "fitted.lua"
    unit.write_text((FILES / "small-22-no-streams.lua").read_text().replace("1.0", "0.99"))
    run("separation", "simulate", "-a", unit, "--stars", 2000, "-o", tmp_path / "stars.txt")
    flags = ["-s", tmp_path / "stars.txt"]
    fit = run_json("separation", "fit", "-a", unit, *flags, "--starts", 1, "-o", fitted)
    (f, q), (_, q_error) = fit["parameters"], fit["errors"]
    grid = [[each, q + q_error] for each in f + np.linspace(-2, 2, 41) * fit["errors"][0]]
    sets = run_json("separation", "-a", fitted, *flags, "-p", *np.ravel(grid))["sets"]
    fall = fit["search_likelihood"] - max(each["search_likelihood"] for each in sets)
    assert fall * 2000 * np.log(10) == pytest.approx(0.5, rel=0.15)


def test_membership_and_separation(stripe, tmp_path):
    ours, theirs, output = (tmp_path / name for name in ("ours.csv", "theirs.txt", "out.txt"))
    done = run("separation", *flags_of(stripe), "--membership", ours, "-o", output, "-e", 5)
    subprocess.run(
        [sys.executable, REFERENCE, *flags_of(stripe), "--membership", theirs], check=True
    )
    table, stars = np.loadtxt(ours, delimiter=",", skiprows=1), np.loadtxt(stripe[1], skiprows=1)
    assert ours.read_text().startswith("l,b,r,background,stream_1\n")
    np.testing.assert_array_equal(table[:, :3], stars)
    np.testing.assert_allclose(table[:, 3:], np.loadtxt(theirs), rtol=0, atol=1e-11)

    separated = np.loadtxt(output)
    drawn, chance = separated[:, 0], table[:, 4]
    for group in (chance < 0.5, chance >= 0.5):
        assert abs((drawn - chance)[group].sum()) < 4 * np.sqrt(
            (chance * (1 - chance))[group].sum()
        )
    assert done.stdout == f"3000 total stars\n{int(drawn.sum())} in stream 1\n"
    pole = ORACLE["sight_line"](86, np.array(0), np.array(90))
    axis = np.cross(pole, [0, 0, 1])
    turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * np.arccos(pole[2]))
    places = ORACLE["unit_vector"](*stars.T[:2]) * (3.2 + 5 * np.log10(stars[:, 2:]))
    np.testing.assert_allclose(separated[:, 1:], turn.apply(places), atol=1e-6)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["simulate"], "--stars N"),
        (["simulate", "--stars", 0], "0 stars"),
        (["simulate", "--stars", 9, "-p", *PLANTED[:7], 0.01], "0.1 or more"),
        (["simulate", "--stars", 9, "-p", *PLANTED[:4], 1e6, *PLANTED[5:]], "integral 0"),
        (["fit", "--starts", 0], "0 starts"),
        (["fit", "-p", *PLANTED, *PLANTED], "not one parameter set"),
    ],
)
def test_bad_requests_leave_no_file(words, message, stripe, tmp_path):
    arguments = ["separation", *words, "-a", stripe[0], "-o", tmp_path / "out"]
    assert message in run(*arguments, status=2, cwd=stripe[1].parent).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_no_catalogue(stripe, tmp_path):
    arguments = ["separation", "simulate", "-a", stripe[0], "--stars", 300, "-o", tmp_path / "out"]
    run(*arguments, status=3, limits={resource.RLIMIT_FSIZE: 1000})
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_does_not_cost_a_fit(stripe, tmp_path):
    arguments = ["separation", "fit", *flags_of(stripe), "--starts", 1, "-o", "out"]
    done = run(*arguments, status=3, cwd=tmp_path, limits={resource.RLIMIT_FSIZE: 500})
    assert "stream 1 sigma" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_fitted_stream_that_the_grid_cannot_resolve_gets_a_warning(stripe, tmp_path):
    unit = tmp_path / "unit.txt"
    unit.write_text(stripe[0].read_text().replace("1, 1, 1, 1, 1", "0, 0, 0, 0, 0"))
    arguments = ["separation", "fit", *flags_of((unit, stripe[1])), "--starts", 1, "-p"]
    assert run_json(*arguments, *PLANTED)["warnings"] == []
    assert "cells are 0.626 kpc wide" in run_json(*arguments, *PLANTED[:7], 0.3)["warnings"][-1]


def test_a_file_on_standard_output_has_it_to_itself(stripe, tmp_path):
    fit = ["separation", "fit", *flags_of(stripe), "--starts", 1, "-o", "-"]
    done = run(*fit, cwd=tmp_path)
    assert "reached by" in done.stderr
    run("separation", "-a", "-", "-s", stripe[1], stdin=done.stdout_bytes, cwd=tmp_path)
    assert "reached by" not in done.stdout
    assert "cannot share" in run(*fit, "--json", status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--membership", "./stars.txt"], "not overwritten"),
        (["fit", "-o", "stars.txt"], "not overwritten"),
        (["simulate", "--stars", 5, "-o", "astronomy_parameters.txt"], "not overwritten"),
        (["simulate", "--stars", 5, "-o", "-", "--json"], "cannot share"),
        (["simulate", "--stars", 5, "-o", "new.txt.gz"], "would not be compressed"),
        (["--membership", "new.npy"], "not as .npy"),
        (["--membership", "new", "-o", "./new"], "cannot both go"),
        (["-t", "-o", "results.txt"], "cannot both go"),
        (["--membership", "separation_checkpoint"], "cannot both go"),
        (["fit", "-o", "astronomy_parameters.txt"], "not overwritten"),
        (["fit", "--checkpoint", "stars.txt"], "not overwritten"),
        (["fit", "--checkpoint", "new", "-o", "./new"], "cannot both go"),
        (["fit", "-o", "separation_fit_checkpoint"], "cannot both go"),
        (["fit", "--checkpoint", "-"], "needs a file"),
    ],
)
def test_an_output_that_would_do_harm_is_refused(flags, words, stripe, tmp_path):
    names = ("astronomy_parameters.txt", "stars.txt")
    inputs = {name: path.read_bytes() for name, path in zip(names, stripe, strict=True)}
    for name, content in inputs.items():
        (tmp_path / name).write_bytes(content)
    assert words in run("separation", *flags, status=2, cwd=tmp_path).stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == inputs
