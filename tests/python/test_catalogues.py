"""Catalogues as astronomers keep them: astropy's formats, RA and Dec, and magnitudes."""

import logging

import numpy as np
import pytest
import surewarp
from conftest import STRIPE, need, run_script
from surewarp.separation import Model

# From the ICRS to Galactic axes: equation 1.5.11 of the Hipparcos catalogue's first volume.
TO_GALACTIC = np.array(
    [
        [-0.0548755604, -0.8734370902, -0.4838350155],
        [+0.4941094279, -0.4448296300, +0.7469822445],
        [-0.8676661490, -0.1980763734, +0.4559837762],
    ]
)


def make(*stars, **more):
    return Model(STRIPE, *stars, device="cpu", **more)


@pytest.fixture(scope="module")
def rows():
    return make().simulate(30)


@pytest.fixture(scope="module")
def sky(rows):
    """The same stars by RA, Dec and g."""
    need("astropy")
    lon, lat = np.radians(rows[:, :2].T)
    x, y, z = TO_GALACTIC.T @ [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    ra, dec = np.degrees([np.arctan2(y, x) % (2 * np.pi), np.arcsin(z)])
    return {"ra": ra, "dec": dec, "g": 4.2 + 5 * np.log10(100 * rows[:, 2])}


def assert_stars(model, rows):
    np.testing.assert_allclose(model.stars, rows, rtol=1e-6, atol=5e-5)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("s.fits", "fits"),
        ("s.fits.gz", "fits"),
        ("s.xml", "votable"),
        ("s.ecsv", "ascii.ecsv"),
        ("s.dat", "ascii.ipac"),
        ("s.parquet", "parquet"),
    ],
)
def test_a_file_is_read_with_its_units(name, format, rows, sky, tmp_path):
    table = need("astropy.table").Table
    galactic = {"r": 1000 * rows[:, 2], "b": np.radians(rows[:, 1]), "l": rows[:, 0]}
    for stars in (
        table(galactic, units=["pc", "rad", "deg"]),
        table(sky | {"dec": 60 * sky["dec"]}, units=["deg", "arcmin", "mag"]),
    ):
        stars.write(tmp_path / name, format=format, overwrite=True)
        assert_stars(make(tmp_path / name), rows)


def text_of(sky, head, row):
    return head + "".join(
        row.format(*star, k=k) for k, star in enumerate(zip(*sky.values(), strict=True))
    )


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("\ufeffRA (°);Dec (°);g\r\n", "{};{};{}\r\n;;\r\n"),
        ("# From TOPCAT\n# ra dec g0\n", "  {} {} {}\n"),
        ("#Table1\nobjid,ra,dec,dered_g,dered_r\n", "1237661976015274033,{},{},{},null\n"),
        ("Stripe 19\n\n,ra,dec,g\n", "{k},{},{},{}\n"),
        ("#VizieR\n\nRA_ICRS\tDE_ICRS\tgmag\ndeg\tdeg\tmag\n----\t----\t---\n", "{}\t{:+}\t{}\n"),
    ],
)
def test_text_with_ra_and_dec_is_read_as_it_was_saved(head, row, rows, sky, tmp_path):
    (tmp_path / "s.csv").write_bytes(text_of(sky, head, row).encode())
    assert_stars(make(tmp_path / "s.csv"), rows)


def test_text_without_titles_is_read_by_position(rows, sky, tmp_path):
    (tmp_path / "s").write_text(text_of(sky, "", "{2} {0} {1}\n"))
    assert_stars(make(tmp_path / "s", columns={"ra": 2, "dec": 3, "g": 1}, header=False), rows)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("170;20;null", "line 32, column 'g' has 'null'"),
        ("170,5;20;21", "line 32, column 'ra' .* decimal point"),
        ("170;20", "s.csv:32: "),
        ("#170;20;21", "s.csv:32: .*comments"),
    ],
)
def test_a_bad_row_of_text_is_named(last, words, sky, tmp_path):
    (tmp_path / "s.csv").write_text(text_of(sky, "ra;dec;g\n", "{};{};{}\n") + last)
    with pytest.raises(surewarp.InputError, match=words):
        make(tmp_path / "s.csv")


def test_a_votable_of_another_equinox_is_refused(rows, sky, tmp_path):
    path = tmp_path / "s.xml"
    need("astropy.table").Table(sky).write(path, format="votable")
    text = path.read_text().replace('name="ra"', 'name="ra" ref="own"')
    systems = '<COOSYS ID="{}" system="ICRS"/><COOSYS ID="{}" system="eq_FK4"/><TABLE'
    path.write_text(text.replace("<TABLE>", systems.format("own", "other") + ">"))
    assert_stars(make(path), rows)
    path.write_text(text.replace("<TABLE>", systems.format("other", "own") + ">"))
    with pytest.raises(surewarp.InputError, match="'ra' is of eq_FK4"):
        make(path)


def test_positions_and_magnitudes_are_found_by_title_or_named(rows, sky):
    coordinates, frame = need("astropy.coordinates"), need("pandas").DataFrame
    ra, dec, g = sky.values()
    place = coordinates.SkyCoord(ra, dec, unit="deg")
    hms, dms = zip(*(text.split() for text in place.to_string("hmsdms", sep=":")), strict=True)
    for stars, columns in (
        (frame({"dered_g": g, "DEJ2000": dec, "RAJ2000": ra}), None),
        ({"ra [h]": ra / 15, "dec": dec, "g0": g}, None),
        ({"ra": hms, "dec": dms, "distance": rows[:, 2]}, None),
        ({"l": rows[:, 0], "b": rows[:, 1], "gmag": g, "Gmag": g - 1}, None),
        ({"where": place.fk4, "g": g}, None),
        (need("astropy.io.fits").table_to_hdu(need("astropy.table").Table(sky)), None),
        ({"x": ra, "y": dec, "m": g}, {"ra": "x", "dec": "y", "g": "m"}),
        (sky | {"r": g - 0.3}, {"g": "g"}),
        (sky | {"r": g - 0.3}, ("ra", "dec", "g")),
    ):
        assert_stars(make(stars, columns=columns), rows)


def test_an_unclear_column_is_named(rows, sky):
    units, table = need("astropy.units"), need("astropy.table").Table
    ra, dec, g = sky.values()
    place = {"ra": ra, "dec": dec}
    for stars, words in (
        (sky | {"r": g - 0.3}, "'r' beside 'g' looks like a magnitude"),
        (place | {"r": g - 0.3}, "'r' looks like a magnitude"),
        (place | {"Gmag": g}, "'Gmag' may be Gaia's"),
        (sky | {"g0": g - 0.1}, "'g' and column 'g0' differ"),
        (sky | {"dist": 2 * rows[:, 2]}, "'dist' and column 'g' differ"),
        (sky | {"extinction_g": g / 200}, "'g' beside 'extinction_g'"),
        (sky | {"g": g * units.Jy}, "'g' is in 'Jy'"),
        (sky | {"ra": ra * units.kpc}, "'ra' is in 'kpc'"),
        (sky | {"dec": dec + 90}, "'dec' has .* for star 1"),
        (sky | {"g": np.append(g[1:], np.nan)}, "'g' has nan for star 30"),
        (table(sky | {"g": np.ma.masked_equal(g, g[3])}), "'g' .* missing values"),
        (table(sky, meta={"EQUINOX": 1950.0}), "'ra' is of 1950"),
        (place, "neither distances nor g magnitudes among 'ra', 'dec'"),
    ):
        with pytest.raises(surewarp.InputError, match=words):
            make(stars)


def test_a_file_that_is_cut_short_or_has_two_tables_is_refused(sky, tmp_path):
    fits = need("astropy.io.fits")
    part = fits.table_to_hdu(need("astropy.table").Table(sky))
    fits.HDUList([fits.PrimaryHDU(), part, part.copy()]).writeto(tmp_path / "two.fits")
    (tmp_path / "cut.fits").write_bytes((tmp_path / "two.fits").read_bytes()[:6000])
    for name, words in (("two", "multiple tables"), ("cut", "truncated"), ("no", "No such file")):
        with pytest.raises(surewarp.InputError, match=f"{name}.fits.*{words}"):
            make(tmp_path / f"{name}.fits")


def test_stars_outside_the_stripe_are_counted_and_cut_on_request(rows, sky, caplog):
    stars = {name: column.copy() for name, column in sky.items()}
    stars["dec"][4] += 5
    stars["g"][[7, 9]] = 22.6, -9999
    with pytest.warns(surewarp.SurewarpWarning, match="3 of the 30 stars"):
        whole = make(stars)
    assert (whole.outside, len(whole.stars)) == (3, 30)
    for method in (whole.fit, whole.sample):
        with pytest.raises(surewarp.InputError, match=r"3 of the 30 stars.*`cut=True`"):
            method()
    with caplog.at_level(logging.INFO, "surewarp"):
        model = make(stars, cut=True)
    assert "3 of the 30 stars" in caplog.text
    assert np.flatnonzero(~model.inside).tolist() == [4, 7, 9]
    assert_stars(model, rows[model.inside])
    with pytest.raises(surewarp.InputError, match="none is left"):
        make(np.transpose(list(sky.values())), cut=True)


def test_without_astropy_only_what_needs_it_asks_for_it():
    script = """
        import sys
        sys.modules["astropy"] = None
        from surewarp.separation import Model
        l, b, r = Model(sys.argv[1], device="cpu").simulate(5).T
        print(len(Model(sys.argv[1], {"l": l, "b": b, "g": [20] * 5}, device="cpu").stars))
        try:
            Model(sys.argv[1], {"ra": l, "dec": b, "g": r})
        except ModuleNotFoundError as error:
            print(error)
        """
    count, advice = run_script(script, STRIPE).splitlines()
    assert count == "5" and advice.endswith("needs astropy: pip install 'surewarp[astro]'")
