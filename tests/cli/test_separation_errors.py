"""What a fit says of its errors, and of the number of streams."""

import itertools
import shutil

import numpy as np
import pytest
from conftest import DATA, extra_data, run, run_json

STRIPE = (DATA / "separation" / "stripe.lua").read_text() + "convolve = 16\n"
CLEAR_STREAMS = [
    "{epsilon = -0.5, mu = 155, r = 12, theta = 1.5, phi = 2.2, sigma = 1.5}",
    "{epsilon = -0.5, mu = 210, r = 24, theta = 1.3, phi = 0.2, sigma = 2.5}",
    "{epsilon = -0.8, mu = 180, r = 30, theta = 1.6, phi = 3.0, sigma = 2.5}",
]
FIT = ["separation", "fit", "-a", "unit.lua", "--device", "cpu"]


def simulate(folder, streams, stars, *flags):
    (folder / "unit.lua").write_text(f"{STRIPE} streams = {{{', '.join(streams)}}}")
    drawing = ["-a", "unit.lua", "--stars", stars, "-o", "stars.txt", *flags]
    run("separation", "simulate", *drawing, cwd=folder)


def test_the_covariance_is_the_inverse_of_the_likelihoods_curvature(tmp_path):
    simulate(tmp_path, CLEAR_STREAMS[:1], 4000, "-p", 0.98, 0.6, -0.5, 175, 22, 1.2, 2.4, 2.5)
    fit = run_json(*FIT, "--starts", 4, cwd=tmp_path)
    best, errors = np.array(fit["parameters"]), np.array(fit["errors"], float)
    steps = np.diag(errors / 300)
    corners = itertools.product(steps, steps, (1, -1), (1, -1))
    sets = np.ravel([best + up * a + right * b for a, b, up, right in corners])
    results = run_json("separation", "-a", "unit.lua", "-p", *sets, cwd=tmp_path)["sets"]
    values = np.reshape([each["search_likelihood"] for each in results], (8, 8, 4))
    information = -values @ [1, -1, -1, 1] / 4 * 300**2 * 4000 * np.log(10)
    correlation = fit["covariance"] / np.outer(errors, errors)
    np.testing.assert_allclose(correlation, np.linalg.inv(information), atol=0.02)
    assert fit["flat_directions"] == fit["warnings"] == []


def test_a_flat_direction_is_named_and_leaves_the_other_errors(tmp_path):
    in_the_plane = "{epsilon = -1.5, mu = 175, r = 22, theta = 1.2, phi = 0.4, sigma = 2.5}"
    simulate(tmp_path, [in_the_plane], 5000, "-f", "--seed", 5)
    fit = run_json(*FIT, "-f", "--starts", 1, cwd=tmp_path)
    assert fit["flat_directions"] == [["stream 1 mu", "stream 1 r"]]
    assert any("do not determine stream 1 mu, stream 1 r;" in each for each in fit["warnings"])
    assert [error is None for error in fit["errors"]] == [i in (3, 4) for i in range(8)]
    assert run(*FIT, "-f", "--starts", 1, cwd=tmp_path).stdout.count("not determined") == 2


def test_a_mirror_image_that_fits_as_well_is_within_the_intervals(tmp_path):
    oblique = "{epsilon = -0.5, mu = 175, r = 22, theta = 1.2, phi = 1.2, sigma = 2.5}"
    unit = tmp_path / "unit.lua"
    unit.write_text(f"{STRIPE.replace('1.25', '0.001')} streams = {{{oblique}}}")
    run("separation", "simulate", "-a", unit, "--stars", 3000, "-o", "stars.txt", cwd=tmp_path)
    fit = run_json(*FIT, "--starts", 1, cwd=tmp_path)
    low, high = fit["intervals"][6]
    assert low < 0.1 < 1 < high  # the image has phi near 0
    assert high - low > 5 * fit["errors"][6]
    assert np.ptp(fit["intervals"][7]) == pytest.approx(2 * fit["errors"][7], rel=0.05)


def test_a_published_stripe_has_errors_or_reasons_for_none(tmp_path):
    unit, stars = (
        extra_data(f"separation/{name}") for name in ("published-11-small.txt", "stars-11.txt.gz")
    )
    fit = run_json("separation", "fit", "-a", unit, "-s", stars, "--starts", 1, cwd=tmp_path)
    flat = {name for direction in fit["flat_directions"] for name in direction}
    for name, error, on_bound in zip(fit["names"], fit["errors"], fit["on_bound"], strict=True):
        assert (error is None) == (name in flat or on_bound)
    assert sum(error is not None for error in fit["errors"]) >= 16


def test_the_other_errors_allow_for_a_parameter_on_a_bound(tmp_path):
    text = (DATA / "separation" / "small-86-cut.txt").read_text().replace("16.66", "376.66")
    text = text.replace("convolve: 120", "convolve: 16").replace("-1.657", "-0.5")
    (tmp_path / "unit.lua").write_text(text)
    run(
        "separation", "simulate", "-a", "unit.lua", "--stars", 3000, "-o", "stars.txt", cwd=tmp_path
    )

    def fit_with(old, new, *start):
        (tmp_path / "unit.lua").write_text(text.replace(old, new))
        return run_json(*FIT, "--starts", 1, *start, cwd=tmp_path)

    free = fit_with("", "")
    sigma = free["parameters"][7] - free["errors"][7] / 100
    bounded = fit_with("6, 25.0", f"6, {sigma}")
    fixed = fit_with("1, 1, 1, 1, 1", "1, 1, 1, 1, 0", "-p", *bounded["parameters"])
    assert bounded["on_bound"][7]
    assert "stream 1 sigma ended on a bound" in bounded["warnings"][-1]
    assert bounded["intervals"][7] == pytest.approx([sigma - free["errors"][7], sigma], rel=0.01)
    assert bounded["errors"][2] == pytest.approx(free["errors"][2], rel=0.01)
    assert fixed["errors"][2] < 0.98 * free["errors"][2]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_true_number_of_clear_streams_is_chosen(count, tmp_path):
    simulate(tmp_path, CLEAR_STREAMS[:count], 5000)
    (tmp_path / "unit.lua").write_text(f"{STRIPE} streams = {{}}")
    flags = ["--streams", f"0..{count + 1}", "--starts", 8, "-o", "best.lua"]
    report = run_json(*FIT, *flags, cwd=tmp_path)
    assert report["streams"] == count
    assert [fit["streams"] for fit in report["fits"]] == list(range(count + 2))
    likelihoods = np.array([fit["search_likelihood"] for fit in report["fits"]])
    assert (np.diff(likelihoods) > -1e-8).all()
    for fit in report["fits"]:
        deviance, size = -2 * 5000 * np.log(10) * fit["search_likelihood"], 2 + 6 * fit["streams"]
        assert fit["aic"] == pytest.approx(deviance + 2 * size, abs=1e-6)
        assert fit["bic"] == pytest.approx(deviance + np.log(5000) * size, abs=1e-6)
    again = run_json("separation", "-a", "best.lua", cwd=tmp_path)["sets"][0]
    assert again["search_likelihood"] == report["search_likelihood"] == likelihoods[count]


def test_a_range_of_streams_goes_on_from_its_checkpoint(tmp_path):
    simulate(tmp_path, CLEAR_STREAMS[:1], 500)
    flags = [*FIT, "--starts", 2, "--checkpoint"]
    whole = run(*flags, "whole", "--streams", "0..2", cwd=tmp_path)
    run(*flags, "part", "--streams", "0..1", cwd=tmp_path)
    resumed = run(*flags, "part", "--streams", "0..2", cwd=tmp_path)
    assert "resuming after 4 starts" in resumed.stderr
    assert resumed.stdout == whole.stdout
    assert "the least BIC is that of 1 stream\n" in whole.stdout
    assert "other inputs" in run(*flags, "part", status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("word", "message"),
    [("3..1", "rising"), ("1..", "rising"), ("1-3", "1..4"), ("0..1001", "up to 1000")],
)
def test_a_bad_range_of_streams_is_refused(word, message, tmp_path):
    (tmp_path / "unit.lua").write_text(STRIPE)
    shutil.copy(DATA / "separation" / "simulated-19.txt", tmp_path / "stars.txt")
    assert message in run(*FIT, "--streams", word, status=2, cwd=tmp_path).stderr
