import numpy as np
import pytest

from simlab.errors import InputError
from simlab.tables import ReadOptions, read_table

AXIS = np.arange(900.0, 1700, 20)
PREAMBLE = "***Scan Config***,,,\nStart (nm):,900,,\nRepeats:,20,,\n,,,\n***Scan Data***,,,\n"


def curve(axis, height=1.0):
    return 0.2 + height * np.exp(-(((axis - 1300) / 150) ** 2))


def text(*columns):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def spectra(table):
    axis, names = table.spectrum()
    return axis, table.matrix(names)


@pytest.mark.parametrize("quantity", ["Absorbance (AU)", "Extinktion"])
@pytest.mark.parametrize("order", [1, -1])
def test_raw_signals_beside_a_scan_are_no_samples(read, quantity, order):
    counts = np.arange(len(AXIS)) * 900 + 300_000
    channels = [[quantity, *curve(AXIS)], ["Reference", *counts], ["Sample", *counts // 2]]
    table = read(PREAMBLE + text(["Wavelength (nm)", *AXIS], *channels[::order]), spectra=True)
    np.testing.assert_equal(spectra(table), (AXIS, [curve(AXIS)]))
    assert "Left out: columns" in table.usage


def test_a_response_may_close_the_columns(read):
    scans = [[name, *curve(AXIS), fat] for name, fat in zip("abc", (12, 14, 13), strict=True)]
    table = read(text(["nm", *AXIS, "fat %"], *scans), spectra=True)
    assert table.numbers("fat %").tolist() == [12, 14, 13]


def test_a_sample_in_other_units_is_still_a_sample(read):
    scans = [["a", *curve(AXIS)], ["b", *1000 * curve(AXIS)]]
    assert read(text(["nm", *AXIS], *scans), spectra=True).ids() == ["a", "b"]


@pytest.mark.parametrize("headers", [["nm"] * 3, ["x1", "x2", "x3"]])
def test_spectra_on_their_own_axes_land_on_the_first(read, headers):
    columns = []
    for header, name, shift, height in zip(headers, "ABC", (0, 8, -8), (1, 2, 3), strict=True):
        columns += [[header, *AXIS + shift], [name, *curve(AXIS + shift, height)]]
    table = read(text(*columns), spectra=True)
    axis, found = spectra(table)
    assert (table.ids(), axis.tolist()) == (["A", "B", "C"], AXIS.tolist())
    np.testing.assert_allclose(found, [curve(AXIS, height) for height in (1, 2, 3)], atol=1e-3)
    assert "2 of 3 spectra have wavelengths of their own" in table.notes[0]


def test_a_folder_has_a_row_for_each_file(tmp_path):
    files = {
        "s1.csv": PREAMBLE + text(["nm", *AXIS], ["A", *curve(AXIS)]),
        "s2.txt": text(AXIS[::-1], curve(AXIS, 2)[::-1]).replace(",", "\t"),
        "lab.csv": "id,fat\ns2,6.5\ns1,5.5\n",
        "readme.txt": "Scanned in May\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    table = read_table(tmp_path, ReadOptions(join=tmp_path / "lab.csv"), spectra=True)
    assert (table.ids(), table.numbers("fat").tolist()) == (["s1", "s2"], [5.5, 6.5])
    np.testing.assert_equal(spectra(table), (AXIS, [curve(AXIS), curve(AXIS, 2)]))
    assert [path.name for path in table.sources] == ["s1.csv", "s2.txt", "lab.csv"]
    assert "no spectrum was found in readme.txt" in table.notes[0]

    (tmp_path / "s3.csv").write_text(text(AXIS + 600, curve(AXIS)), encoding="utf-8")
    with pytest.raises(InputError, match="'s3' spans 1500 to 2280"):
        read_table(tmp_path, spectra=True)
