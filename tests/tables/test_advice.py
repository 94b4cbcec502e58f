"""Each option that a reader's error names gets past that error."""

import re
import shlex

import pytest

from simlab.errors import InputError

ROWS = "A,1.5,20\nB,2.5,30\nC,5,70\nD,4,45\n"
WIDE = "trait,A,B,C,D\nheight,1.5,2.5,5,4\n"
SPECTRA = "".join(f"{950 + row},0.{row}1,0.{row}2,0.{row}3\n" for row in range(10))
AXIS = ",".join(map(str, range(950, 960)))
UNEVEN = [1] * 9 + [3, 2, 1, 1, 4, 1, 2, 1, 3, 1, 2]
TURNED = {"samples_in": "columns"}
FAULTS = [
    ("id,x,y\n" + ROWS + "E,lost,3\n", {}),
    ("id,x,y\nZ,dead,dead\n" + ROWS, {}),
    ("a,b,c\nkey,x,y\n" + ROWS, {}),
    ("id,x,y\n" + ROWS + "E,,3\n", {}),
    ("id,x,y\n" + ROWS + "E,3\nF,1,2\n", {}),
    ("id,x,y\n" + ROWS + "E,3,5,60\n", {}),
    ("id,x,y\n" + ROWS + "E,1e300,60\n", {}),
    ("id,x,y\n" + ROWS + "E,-1.7976931348623157E+308,60\n", {}),
    ("id,x,y\n" + ROWS + "E,can't say,60\n", {}),
    ("id,x,y\n" + ROWS + "CV (%),4.6,60\nE's LSD 5%,4.5,33\n", {}),
    ("id;x\na;1.234\nb;987\n", {}),
    (ROWS, {}),
    ("x,site\n" + "".join(f"{row}.5,{site}\n" for row, site in enumerate(UNEVEN)), {}),
    (WIDE + "mass,20,lost,70,45\n", TURNED),
    (WIDE + "mass,20,,70,45\n", TURNED),
    (WIDE + "mass,20,70,45\n", TURNED),
    (WIDE + "mass,20,1e300,70,45\n", TURNED),
    (WIDE + "mass,20,n.d.,70,45\nsugar,1,n.d.,3,4\n", TURNED),
    (WIDE.replace(",B,", ",,") + "mass,20,,70,45\n", TURNED),
    ("trait,A,B,C,CV (%)\nheight,1.5,2.5,5,4.5\nmass,20,30,70,60\n", TURNED),
    ("nm,a,b,c\n" + SPECTRA.replace("0.52", "oops"), {"spectra": True}),
    ("nm,a,b,c\n" + SPECTRA.replace("0.52", ""), {"spectra": True}),
    ("nm,a,b,c\n" + SPECTRA + "960,1,1,1\n9G1,1,1,1\n", {"spectra": True}),
    (f"id,{AXIS},96O\na" + ",0.5" * 11, {"spectra": True}),
    (f"id,2020,{AXIS}\na" + ",0.5" * 11, {"spectra": True}),
]
OPTION = re.compile(r"""--([a-z-]+) ('[^']*'|"[^"]*"|\d+|comma|point|columns|rows)""")
LISTS = {"skip_lines", "text_columns", "missing_marks", "as_data"}


def error_of(read, text, options):
    try:
        table = read(text, **options)
        table.matrix(table.spectrum()[1] if options.get("spectra") else table.variables())
    except InputError as error:
        return str(error)
    return None


@pytest.mark.parametrize(("text", "options"), FAULTS)
def test_following_the_advice_gets_further(read, text, options):
    def follow(options, met):
        """Every piece of advice leads to a result, by way of errors that are all new."""
        if (error := error_of(read, text, options)) is None:
            return
        assert error not in met
        advice = OPTION.findall(error)
        assert advice, error
        for flag, quoted in advice:
            key, (value,) = flag.replace("-", "_"), shlex.split(quoted)
            value = [*options.get(key, []), value] if key in LISTS else value
            follow(options | {key: value}, [*met, error])

    assert error_of(read, text, options)
    follow(options, [])
