"""Index, Mersenne and separation from Python, and what all jobs share."""

import logging
import os
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.optimize
import surewarp
import surewarp.plot
from surewarp.separation import Model

UNIT = Path(__file__).resolve().parents[1] / "data" / "separation" / "small-86-cut.txt"


def test_an_index_is_bwas(tmp_path):
    letters = "".join(np.random.default_rng(1).choice(list("ACGT"), 5000))
    (tmp_path / "ref.fa").write_text(f">one\n{letters}\n")
    subprocess.run(["bwa", "index", "-p", "theirs", "ref.fa"], cwd=tmp_path, check=True)
    made = surewarp.index(tmp_path / "ref.fa", formats=["bwa"], verify=True)
    assert (made.bases, made.records, len(made.files)) == (5000, 1, 5)
    for file in made.files:
        assert file.read_bytes() == (tmp_path / f"theirs{file.suffix}").read_bytes()
    assert (
        len(surewarp.index(tmp_path / "ref.fa", tmp_path / "x", formats="bwa,bwa-mem2").files) == 7
    )


def test_a_transform_is_that_of_sorted_suffixes():
    text = "GATTACAGATTACCA"
    starts = sorted(range(len(text) + 1), key=lambda start: text[start:])
    ours = surewarp.burrows_wheeler(text, sample_interval=2)
    assert ours.bwt.decode() == "".join(text[start - 1] for start in starts if start > 0)
    assert (ours.primary, ours.samples.tolist()) == (starts.index(0), starts[::2])


def test_mersenne_tests_resume_and_find_factors(tmp_path):
    assert surewarp.mersenne(521, "LL").prime is True
    stopped = surewarp.mersenne(1277, folder=tmp_path, iterations=100)
    assert (stopped.finished, stopped.prime) == (False, None)
    assert stopped.res64 == pow(3, 2**100, 2**1277 - 1) % 2**64
    done = surewarp.mersenne(1277, folder=tmp_path)
    assert (done.prime, done.res64) == (False, pow(3, 2**1277 - 2, 2**1277 - 1) % 2**64)
    assert surewarp.mersenne(11, known_factors=[23]).prime
    assert surewarp.mersenne(20023, "pm1", b1=1000, b2=20000).factor == 1235434157297


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    unit = tmp_path_factory.mktemp("unit") / "unit.txt"
    text = UNIT.read_text().replace("convolve: 120", "convolve: 24").replace("-1.657", "-0.5")
    unit.write_text(text.replace("16.66", "376.66"))
    stars = Model(unit, modified_fit=True).simulate(2000)
    return Model(unit, stars, modified_fit=True, device="cpu")


def test_scipy_climbs_to_where_our_fit_does(model):
    theirs = scipy.optimize.minimize(
        model.loss, model.parameters, jac=True, bounds=model.bounds, tol=1e-12
    )
    ours = model.fit(starts=1)
    assert model.likelihood() < ours.search_likelihood == pytest.approx(-theirs.fun, abs=1e-6)
    sigma = model.names.index("stream 1 sigma")
    assert abs(ours.parameters[sigma] - model.parameters[sigma]) < 4 * ours.errors[sigma]


def test_a_model_gives_gradients_batches_membership_and_its_file(model, tmp_path):
    step = 1e-6 * np.eye(8)[3]
    below, above = model.evaluate([model.parameters - step, model.parameters + step])
    slope = (above.search_likelihood - below.search_likelihood) / 2e-6
    assert model.gradient()[3] == pytest.approx(slope, rel=1e-4)
    np.testing.assert_allclose(model.membership().sum(axis=1), np.ones(2000))
    (tmp_path / "unit").write_text(model.parameter_file(model.parameters + step))
    np.savetxt(tmp_path / "stars", model.stars, header="2000", comments="")
    again = Model(tmp_path / "unit", tmp_path / "stars", modified_fit=True, device="cpu")
    assert again.likelihood() == above.search_likelihood
    with pytest.raises(ValueError, match="8 parameters"):
        model.likelihood(np.ones(16))
    with pytest.raises(ValueError, match="no stars"):
        Model(UNIT).likelihood()


def test_a_plot_shows_a_misplaced_stream_in_its_residual(model):
    def worst_residual(parameters):
        stars, _, residual = surewarp.plot.stripe(model, parameters).axes[:3]
        assert sum(len(dots.get_offsets()) for dots in stars.collections) == 2000
        return np.abs(residual.collections[0].get_array()).max()

    assert worst_residual(None) < 4.5 < worst_residual(model.parameters + 25 * np.eye(8)[3])


def test_a_plot_counts_components_by_size():
    points = surewarp.plot.component_sizes([0, 0, 0, 1, 2]).axes[0].lines[0].get_xydata()
    assert points.tolist() == [[1, 2], [3, 1]]


def test_errors_and_notices_arrive_with_their_messages(tmp_path, caplog):
    with pytest.raises(surewarp.InputError, match=r"cannot open .*\udcff"):
        surewarp.index(tmp_path / "\udcff")
    with pytest.raises(surewarp.ResourceError, match="there is no device 99"):
        surewarp.mersenne(127, device=99)
    with pytest.raises(ValueError, match="prp, ll, pm1"):
        surewarp.mersenne(127, "ecm")
    for keywords in ({"thread": 2}, {"threads": -1}, {"progress": 3}):
        with pytest.raises(TypeError, match="cannot take"):
            surewarp.mersenne(127, **keywords)
    with caplog.at_level(logging.INFO, "surewarp"):
        surewarp.mersenne(127, device="cpu")
    assert caplog.messages == ["using cpu: it was asked for"]


def test_another_thread_runs_meanwhile_and_ctrl_c_saves(tmp_path):
    """Only a thread that gets the GIL while the job is at work can interrupt it."""

    def interrupt():
        while not list(tmp_path.glob("*/*.ll")):
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        surewarp.mersenne(216091, "ll", folder=tmp_path, device="cpu")
    resumed = surewarp.mersenne(216091, "ll", folder=tmp_path, device="cpu", iterations=1)
    assert 2000 < resumed.iteration < 216089


def test_an_exception_in_the_progress_callback_stops_the_job():
    def progress(stage, done, total):
        raise LookupError(stage, total)

    with pytest.raises(LookupError, match="M216091"):
        surewarp.mersenne(216091, device="cpu", progress=progress)
