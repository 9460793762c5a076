"""The model of a stripe, its stars in any library's table, and its plots."""

import collections
import concurrent.futures
import gc
import pickle
import weakref

import numpy as np
import pytest
import scipy.optimize
import surewarp
import surewarp.plot
from conftest import UNIT, need, run_script
from surewarp.separation import Model, NoLikelihoodError

OPTIONS = {"modified_fit": True, "device": "cpu"}


@pytest.fixture(scope="module")
def unit(tmp_path_factory):
    path = tmp_path_factory.mktemp("unit") / "unit.txt"
    text = UNIT.read_text().replace("convolve: 120", "convolve: 24").replace("-1.657", "-0.5")
    path.write_text(text.replace("16.66", "376.66"))
    return path


@pytest.fixture(scope="module")
def make(unit):
    return lambda *stars, **more: Model(unit, *stars, **OPTIONS, **more)


@pytest.fixture(scope="module")
def model(make):
    return make(make().simulate(2000))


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
    again = Model(tmp_path / "unit", tmp_path / "stars", **OPTIONS)
    assert again.likelihood() == above.search_likelihood
    with pytest.raises(ValueError, match="8 parameters"):
        model.likelihood(np.ones(16))
    with pytest.raises(ValueError, match="no stars"):
        Model(UNIT, **OPTIONS).likelihood()


def test_a_plot_shows_a_misplaced_stream_in_its_residual(model):
    def worst_residual(parameters):
        stars, _, residual = surewarp.plot.stripe(model, parameters).axes[:3]
        assert sum(len(dots.get_offsets()) for dots in stars.collections) == 2000
        return np.abs(residual.collections[0].get_array()).max()

    assert worst_residual(None) < 4.5 < worst_residual(model.parameters + 25 * np.eye(8)[3])


def test_a_plot_counts_components_by_size():
    points = surewarp.plot.component_sizes([0, 0, 0, 1, 2]).axes[0].lines[0].get_xydata()
    assert points.tolist() == [[1, 2], [3, 1]]


def structured(columns):
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def named_tuples(columns):
    return list(map(collections.namedtuple("Star", columns), *columns.values()))


TABLES = "pandas.DataFrame", "polars.DataFrame", "pyarrow.table", "astropy.table.Table"


@pytest.fixture(params=[*TABLES, dict, structured, named_tuples])
def table(request):
    if callable(request.param):
        return request.param
    library, _, name = request.param.rpartition(".")
    return getattr(need(library), name)


def test_named_columns_go_by_name(table, make, model):
    lon, lat, r = model.stars[:20].T
    stars = table({"r": r, "id": np.arange(20), "B": lat, "l": lon})
    assert make(stars).likelihood() == make(model.stars[:20]).likelihood()
    np.testing.assert_array_equal(model.places(stars), model.places(model.stars[:20]))
    for unclear in ({"x": lon, "y": lat, "z": r}, {"l": lon, "b": lat, "g": r + 1, "r": r}):
        with pytest.raises(surewarp.InputError, match="`columns"):
            make(table(unclear))
        titles = *list(unclear)[:2], len(unclear)
        np.testing.assert_array_equal(make(table(unclear), columns=titles).stars, model.stars[:20])


def test_untitled_columns_go_by_position(make, model):
    rows = np.array(model.stars[:20])
    tables = need("pandas").DataFrame, need("polars").DataFrame, need("astropy.table").Table
    for stars in (rows.tolist(), *(table(rows) for table in tables)):
        np.testing.assert_array_equal(make(stars).stars, rows)
    np.testing.assert_array_equal(make(rows[:, ::-1], columns=(3, 2, 1)).stars, rows)
    with pytest.raises(surewarp.InputError, match="titles or positions"):
        make(tables[0](np.hstack([rows, rows])), columns=(1, 2, 3))


def test_declared_units_are_converted_or_refused(make, model):
    units, tables, arrow = need("astropy.units"), need("astropy.table"), need("pyarrow")
    lon, lat, r = model.stars[:20].T
    columns = {"l": np.radians(lon) * units.rad, "b": lat * units.deg, "r": 1000 * r * units.pc}
    fields = [arrow.field(k, "f8", metadata={"unit": str(v.unit)}) for k, v in columns.items()]
    for stars in (
        columns,
        tables.Table(columns),
        tables.QTable(columns | {"g": r * units.mag}),
        need("astropy.io.fits").table_to_hdu(tables.Table(columns)).data,
        arrow.table({k: v.value for k, v in columns.items()}, arrow.schema(fields)),
        {"l": lon, "b": lat, "r [pc]": 1000 * r},
    ):
        np.testing.assert_allclose(make(stars).stars, model.stars[:20], 1e-15)
    for stars, words in (
        (columns | {"r": r * units.mag}, "mag"),
        (columns | {"l": lon * units.kpc}, "kpc"),
        (model.stars * units.rad, "share a unit"),
        (list(zip(*columns.values(), strict=True)), "have units"),
    ):
        with pytest.raises(surewarp.InputError, match=words):
            make(stars)


def test_a_files_columns_can_be_named(make, model, tmp_path):
    np.savetxt(tmp_path / "s", model.stars[:20, ::-1], delimiter=":", header="z:y:x", comments="")
    read = make(tmp_path / "s", columns=("x", "y", 1), separator=":", header=True)
    np.testing.assert_array_equal(read.stars, model.stars[:20])


def test_named_parameters_go_by_name(model):
    pandas = need("pandas")
    named = dict(zip(model.names[::-1], model.parameters[::-1], strict=True))
    assert model.likelihood(named) == model.likelihood(pandas.Series(named)) == model.likelihood()
    assert model.evaluate(pandas.DataFrame([named]))[0].search_likelihood == model.likelihood()
    del named["q"]
    with pytest.raises(surewarp.InputError, match="lack q"):
        model.likelihood(named)


def test_a_set_with_no_likelihood_gives_no_number(model):
    bad = model.parameters.copy()
    bad[model.names.index("stream 1 epsilon")] = 1e6
    for method in (model.likelihood, model.gradient):
        with pytest.raises(NoLikelihoodError):
            method(bad)
    with pytest.raises(NoLikelihoodError) as caught:
        model.evaluate([bad, model.parameters])
    assert caught.value.results[0] is None
    assert caught.value.results[1].search_likelihood == model.likelihood()
    with pytest.warns(surewarp.SurewarpWarning, match="penalty"):
        assert model.loss(bad)[0] == 999


def test_a_model_pickles_without_its_file_or_progress(unit, model, tmp_path):
    (tmp_path / "unit").write_text(unit.read_text())
    own = Model(tmp_path / "unit", model.stars[:50], progress=lambda *_: None, **OPTIONS)
    own.parameters[3] += 1
    (tmp_path / "unit").unlink()
    copy = pickle.loads(pickle.dumps(own))
    assert (copy.likelihood(), copy.parameter_file()) == (own.likelihood(), own.parameter_file())
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        assert pool.submit(own.likelihood).result(60) == own.likelihood()


def test_a_model_in_a_cycle_through_its_progress_is_freed(make, model):
    class Owner:
        def __init__(self):
            self.model = make(model.stars[:20], progress=self.show)

        def show(self, *_):
            pass

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None


def test_threads_take_turns_and_a_models_own_progress_is_refused(make, model):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(model.likelihood, [None] * 8)) == {model.likelihood()}
    inner = []
    own = make(model.stars[:20], progress=lambda *_: inner and inner.pop()())
    for outer in (own.likelihood, own.membership):
        inner.append(own.likelihood)
        with pytest.raises(surewarp.InputError, match="at work"):
            outer()
    assert own.likelihood() == make(model.stars[:20]).likelihood()


def test_a_forked_process_is_refused_the_parents_opencl_device(unit):
    script = """
        import os, signal, sys, surewarp, warnings
        from surewarp.separation import Model
        stars = Model(sys.argv[1], device="cpu").simulate(20)
        try:
            model = Model(sys.argv[1], stars, device="opencl:0:0")
        except surewarp.ResourceError:
            print("no device")
            sys.exit()
        warnings.simplefilter("ignore", DeprecationWarning)  # of forking beside threads
        if os.fork() == 0:
            signal.alarm(30)
            try:
                model.likelihood()
            except surewarp.ResourceError as error:
                print(error)
            sys.exit()
        sys.exit(os.wait()[1])
        """
    printed = run_script(script, unit)
    if printed == "no device\n":
        pytest.skip("no OpenCL device")
    assert "forked" in printed
