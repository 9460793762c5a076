"""A stripe's errors: the fit's covariance, the sampled posterior, and their tables and figure."""

import numpy as np
import pytest
import scipy.stats
import surewarp
import surewarp.plot
from conftest import STRIPE, need
from surewarp.separation import Model

LIMITS = np.array([[0.95, 1], [0.3, 1], [-3, 0], [150, 210], [5, 40], [-7, 7], [-7, 7], [0.5, 9]])
START = np.array([0.99, 0.6, -1, 175, 22, 1.2, 2.4, 2.5])
FRAME = np.array([[0.8, 0, -0.6], [0, 1, 0], [0.6, 0, 0.8]])


@pytest.fixture(scope="module", autouse=True)
def astro_extra():
    need("mici")
    need("astropy")


@pytest.fixture(scope="module")
def model():
    unit = STRIPE.with_name("coarse.lua")
    return Model(unit, Model(unit, device="cpu").simulate(600), device="cpu", threads=1)


def all_but(model, *free):
    named = zip(model.names, model.parameters, strict=True)
    return {name: (value, value) for name, value in named if name not in free}


@pytest.fixture(scope="module")
def posterior(model):
    bounds = all_but(model, "q", "stream 1 sigma") | {"stream 1 sigma": (2.4, 5)}
    return model.sample(model.parameters, effective=400, chains=4, bounds=bounds)


def sample_of(log_likelihood, limits=LIMITS, max_draws=2000):
    """Under a likelihood whose posterior is known."""
    prior = need("surewarp._prior").Prior(START, limits, FRAME)
    run = {"effective": 400, "chains": 4, "max_draws": max_draws, "seed": 0}
    names = list("abcdefgh")
    return need("surewarp._sampling").sample(prior, names, log_likelihood, **run, report=print)


def assert_follows(draws, cdf):
    """To the 0.1% level of Kolmogorov's test with 400 independent draws."""
    assert scipy.stats.kstest(draws, cdf).statistic < 1.95 / 20


def test_with_no_stars_to_go_by_the_draws_are_the_priors():
    found = sample_of(lambda sets, rough: (np.zeros(len(sets)), np.zeros(sets.shape)))
    assert found.converged
    for k in (0, 1, 2, 3, 4, 7):
        assert_follows(found.draws[:, k], scipy.stats.uniform(LIMITS[k, 0], np.ptp(LIMITS[k])).cdf)
    theta, phi = found.draws[:, 5:7].T
    x, y, up = FRAME @ [np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)]
    assert_follows(up**2, scipy.stats.uniform().cdf)  # as for rays that meet a plane
    assert_follows(np.arctan2(y / up, x / up), scipy.stats.uniform(-np.pi, 2 * np.pi).cdf)


def test_a_step_that_bounces_can_be_retraced():
    prior = need("surewarp._prior").Prior(START, LIMITS, FRAME)

    def drift(point, momentum, time):
        point, momentum = np.array([[point], [momentum]])
        covariance = prior.spread @ prior.spread.T
        prior.coordinates.drift(covariance, np.array([[time]]), point, momentum)
        return point[0], momentum[0]

    point, turned = prior.origin, 0
    for noise in np.random.default_rng(0).standard_normal((200, 8)):
        momentum = np.linalg.solve(prior.spread.T, noise)
        end, last = drift(point, momentum, 0.5)
        np.testing.assert_allclose(drift(end, last, -0.5), [point, momentum], 1e-3, 1e-4)
        [reached] = prior.coordinates.sets(end[None], np.zeros((1, 1), bool))
        assert (reached.clip(*LIMITS.T) == reached).all()
        turned += (last != momentum).any()
        point = end
    assert turned > 50


def test_a_peak_beyond_a_bound_is_cut_off_and_a_poor_rough_likelihood_is_dropped():
    def log_likelihood(sets, rough):
        away = (sets[:, 0] - (0.99 if rough else 1.002)) / 0.004
        return -(away**2) / 2, -np.outer(away, np.eye(8)[0]) / 0.004

    found = sample_of(log_likelihood, np.vstack([LIMITS[0], np.c_[START, START][1:]]))
    assert_follows(found.draws[:, 0], scipy.stats.truncnorm(-13, -0.5, 1.002, 0.004).cdf)


def test_chains_leave_a_start_in_a_corner_of_the_bounds():
    limits = LIMITS.copy()
    limits[[0, 1, 2, 3, 4, 7], [1, 0, 1, 0, 1, 0]] = START[[0, 1, 2, 3, 4, 7]]
    found = sample_of(lambda sets, rough: (np.zeros(len(sets)), np.zeros(sets.shape)), limits, 50)
    assert (np.ptp(found.draws, axis=0) > 0.8 * np.ptp(limits, axis=1))[[0, 1, 2, 3, 4, 7]].all()


def test_no_trajectory_diverges_in_the_neck_of_a_funnel():
    def log_likelihood(sets, rough):
        height = (sets[:, 1] - 0.65) / 0.06
        width = 0.02 * np.exp(height)
        away = (sets[:, 2] + 1) / width
        gradients = np.zeros(sets.shape)
        gradients[:, 1:3] = np.c_[(away**2 - height - 1) / 0.06, -away / width]
        return -(height**2 + away**2) / 2 - height, gradients

    limits = np.c_[START, START]
    limits[1:3] = (0.3, 1), (-3, 1)
    found = sample_of(log_likelihood, limits)
    assert found.divergences == 0
    height = (found.draws[:, 0] - 0.65) / 0.06
    assert_follows(height, scipy.stats.norm.cdf)
    assert_follows((found.draws[:, 1] + 1) / (0.02 * np.exp(height)), scipy.stats.norm.cdf)


def test_chains_do_not_linger_where_steps_are_short(monkeypatch):
    def log_likelihood(sets, rough):
        away = (sets[:, 1] - 0.65) / 0.03
        return -(away**2) / 2, -np.outer(away, np.eye(8)[1]) / 0.03

    monkeypatch.setattr(need("surewarp._nuts"), "_SHORT_STEP", 1e-6)
    monkeypatch.setattr(need("surewarp._nuts"), "_MAX_TREE_DEPTH", 3)
    limits = np.c_[START, START]
    limits[1] = LIMITS[1]
    assert_follows(sample_of(log_likelihood, limits).draws[:, 0], scipy.stats.norm(0.65, 0.03).cdf)


def test_a_cliff_that_no_step_can_follow_is_reported():
    def log_likelihood(sets, rough):
        return np.where(sets[:, 1] < 0.65, 0, np.nan), np.zeros(sets.shape)

    limits = np.c_[START, START]
    limits[1] = LIMITS[1]
    found = sample_of(log_likelihood, limits, max_draws=20)
    assert not found.converged and found.doubts[-1].endswith("trajectories diverged")


def test_the_samplers_coordinates_have_the_right_gradient(model):
    def log_likelihood(sets):
        each = model.evaluate(sets)
        return np.array([e.search_likelihood for e in each]), np.array([e.gradient for e in each])

    prior = need("surewarp._prior").Prior(START, LIMITS, FRAME)
    points = (
        prior.origin + 0.1 * prior.spread.sum(axis=1) + 1e-6 * np.vstack([np.eye(8), -np.eye(8)])
    )
    values, gradients = prior.log_posterior(points, np.ones((16, 1), bool), log_likelihood)
    np.testing.assert_allclose(gradients.mean(axis=0), (values[:8] - values[8:]) / 2e-6, 1e-4, 1e-6)


def test_draws_follow_the_likelihood_summed_on_a_grid(model, posterior):
    assert posterior.converged and posterior.names == ["q", "stream 1 sigma"]
    edges = np.linspace(0.4, 0.8, 21), np.linspace(2.4, 4, 21)
    sets = np.tile(model.parameters, (20, 20, 1))
    sets[..., 1], sets[..., 7] = np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij")
    logs = 600 * np.array([each.search_likelihood for each in model.evaluate(sets.reshape(-1, 8))])
    weights = 10 ** (logs - logs.max()).reshape(20, 20)
    for k in (0, 1):
        below = np.append(0, weights.sum(axis=1 - k).cumsum()) / weights.sum()
        assert_follows(posterior.draws[:, k], lambda x, k=k, p=below: np.interp(x, edges[k], p))


def test_chains_have_the_shapes_and_figures_of_arviz(model, posterior):
    stats, chains = need("arviz_stats.base").array_stats, posterior.chains["stream 1 sigma"]
    assert len(chains) == 4 and (posterior.sets[:, 7] == chains.ravel()).all()
    row = posterior.table()[1]
    assert (row["parameter"], row["unit"]) == ("stream 1 sigma", "kpc")
    assert row["r_hat"] == stats.rhat(chains) <= 1.01
    assert row["effective"] == stats.ess(chains) >= 400
    ends = np.percentile(chains, [15.8655, 50, 84.1345])
    assert [row["low"], row["value"], row["high"]] == pytest.approx(ends, 1e-4)
    assert (
        rf"$\sigma_{{1}}$ (kpc) & ${ends[1]:.2f}_{{-{ends[1] - ends[0]:.2f}}}" in posterior.latex()
    )


def test_the_posteriors_figure_has_units(posterior):
    need("corner")
    panel = surewarp.plot.posterior(posterior, ["stream 1", "q"]).axes[2]
    assert (panel.get_xlabel(), panel.get_ylabel()) == (r"$\sigma_{1}$ (kpc)", "$q$")
    with pytest.raises(surewarp.InputError, match="stream 2"):
        surewarp.plot.posterior(posterior, "stream 2")


def test_short_chains_say_so_and_a_seed_repeats_them(model):
    def short(seed):
        with pytest.warns(surewarp.SurewarpWarning, match="not converged.*effective samples"):
            bounds = all_but(model, "q")
            return model.sample(model.parameters, chains=2, max_draws=10, bounds=bounds, seed=seed)

    first = short(1)
    assert "NOT CONVERGED" in str(first) and "not converged" in first.latex()
    assert (first.sets == short(1).sets).all() and (first.sets != short(2).sets).any()


def test_bad_requests_are_refused_before_any_work(model):
    for request, words in (
        ({"bounds": {"width": (1, 2)}}, "'width'"),
        ({"bounds": {"q": (1, 0.5)}}, "bounds of q"),
        ({"bounds": {"stream 1 sigma": (-1, 30)}}, "bounds of stream 1 sigma"),
        ({"bounds": all_but(model)}, "nothing to sample"),
        ({"chains": 1}, "`chains`"),
    ):
        with pytest.raises(surewarp.InputError, match=words):
            model.sample(**request)


def test_a_fits_covariance_inverts_the_curvature():
    model = Model(STRIPE, Model(STRIPE, device="cpu").simulate(20_000), device="cpu")
    fit = model.fit(starts=1)
    steps = 0.01 * np.diag(fit.errors)
    best = fit.parameters
    slopes = [(model.gradient(best + step) - model.gradient(best - step)) / 2 for step in steps]
    covariance = np.linalg.inv(-20_000 * np.log(10) * np.transpose(slopes) / np.diag(steps))
    scale = np.outer(fit.errors, fit.errors)
    np.testing.assert_allclose(fit.covariance / scale, covariance / scale, atol=0.02)
    table = fit.table()
    widths = (table["high"] - table["low"]) / 2 / table["error"]
    np.testing.assert_allclose(widths[:2], 1, 0.01)
    assert (widths[2:] > 0.99).all()  # a stream's may take in its mirror image


def test_the_number_of_streams_is_chosen_by_bic(model):
    counts = model.fit_streams(0, 2, starts=2)
    assert counts.best == 1 and counts.table()["streams"].tolist() == [0, 1, 2]
    for streams, fit in counts.fits.items():
        logs = 600 * np.log(10) * counts.models[streams].likelihood()
        assert fit.bic == pytest.approx((2 + 6 * streams) * np.log(600) - 2 * logs)
    assert len(model.names) == 8
