import doctest

from conftest import ROOT, need


def test_the_manuals_examples_print_what_it_shows(tmp_path, monkeypatch):
    need("pandas")
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert outcome.failed == 0 < outcome.attempted
