import pytest

from simlab.engine.claims.printed import Printed, parse
from simlab.engine.claims.verdicts import Comparison


@pytest.mark.parametrize(
    ("published", "computed", "ours", "theirs", "expected"),
    [
        ("0.502", 0.503, 0, 0, "reproduced"),
        ("0.82", 0.81, 0, 0, "reproduced"),
        ("0.502", 0.5059, 0.001, 0, "reproduced"),
        ("0.502", 0.5061, 0.001, 0, "close"),
        ("0.5020", 0.503, 0, 0, "close"),
        ("0.502", 0.5272, 0.001, 0, "differs"),
        ("0.502", 0.6, 0.04, 0, "reproduced"),
        ("0.502", 0.6, 0.05, 0, "consistent"),
        ("3", 3, 0, 0, "reproduced"),
        ("3", 4, 0, 0, "consistent"),
        ("110", 111, 0, 0, "reproduced"),
        ("−1.251", -1.2515, 0, 0, "reproduced"),
        ("-1.251", 1.251, 0, 0, "differs"),
        ("1.5e-3", 0.00159, 0, 0, "reproduced"),
        # A bias near zero: as precise as the source, then far less so.
        ("-0.003", 0.004, 0.005, 0.005, "reproduced"),
        ("-0.003", 0.004, 0.05, 0.005, "consistent"),
        ("-0.003", 0.04, 0.005, 0.005, "differs"),
    ],
)
def test_the_rule(published, computed, ours, theirs, expected):
    printed = parse(published)
    assert Comparison(printed.value, printed.unit, computed, ours, theirs).verdict() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.049 (0.003)", Printed(0.049, 0.001, 0.003)),
        ("0.049(3)", Printed(0.049, 0.001, 0.003)),
        ("0.049 ± .003", Printed(0.049, 0.001, 0.003)),
        ("0.049 (0.000)", Printed(0.049, 0.001, 0.0005)),
        ("96.0%", Printed(96, 0.1, None, True)),
        ("96.0% (0.5)", Printed(96, 0.1, 0.5, True)),
        (".303", Printed(0.303, 0.001)),
        ("−.30**", Printed(-0.3, 0.01)),
        ("0", Printed(0, 1)),
        ("<0.001", Printed(0.0005, 0.0005)),
    ],
)
def test_values_are_taken_as_printed(text, expected):
    assert vars(parse(text)) == pytest.approx(vars(expected))


@pytest.mark.parametrize("text", ["", "about 3", "0.5.1", "nan", "inf", "1e999", "0.1 (-0.2)"])
def test_other_text_is_no_number(text):
    assert parse(text) is None


@pytest.mark.parametrize(("our_error", "verdict"), [(0.007, "reproduced"), (0.05, "consistent")])
def test_a_coverage_from_a_handful_of_replicates_says_little(our_error, verdict):
    assert Comparison(0.95, 0.001, 0.94, our_error, 0.005, is_rate=True).verdict() == verdict
