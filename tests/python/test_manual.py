import doctest
import re
from functools import partialmethod

import pytest
from conftest import ROOT, STRIPE, need
from surewarp.separation import Model


class AnyFigures(doctest.OutputChecker):
    """Searches and chains take another course on another processor, so their tables vary."""

    def check_output(self, want, got, flags):
        if want.count("\n") > 1:
            want, got = (" ".join(re.sub(r"-?\d[\d.]*", "0", text).split()) for text in (want, got))
        return super().check_output(want, got, flags)


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    monkeypatch.chdir(tmp_path)

    def run(name, checker=None):
        text = (ROOT / "docs" / name).read_text()
        page = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
        outcome = doctest.DocTestRunner(checker, verbose=False).run(page, clear_globs=False)
        assert outcome.failed == 0 < outcome.attempted
        return page.globs

    return run


def test_the_manuals_examples_print_what_it_shows(run_page):
    need("pandas")
    run_page("python.md")


def test_the_walk_from_a_catalogue_ends_at_the_true_parameters(run_page, monkeypatch):
    for library in ("astropy", "corner", "mici"):
        need(library)
    monkeypatch.setattr(Model, "sample", partialmethod(Model.sample, effective=100, chains=2))
    monkeypatch.setattr(Model, "__init__", partialmethod(Model.__init__, device="cpu", threads=1))
    table = run_page("streams.md", AnyFigures())["posterior"].table()
    misses = abs(table["value"] - Model(STRIPE).parameters) / table["error"]
    assert misses[table["unit"] != "rad"].max() < 3
