"""A name alone drops nothing, and values can prove a code or a statistic in any language."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError

NAMES = ["Alder", "Birch", "Cedar", "Dune", "Elm", "Fern", "Gale", "Hazel", "Ivy", "Juno"]
SCATTERED = [61115, 67304, 62882, 64789, 60021, 69340, 65518, 63007, 68462, 66250]
YIELDS = np.random.default_rng(0).normal(50, 6, (10, 3)).round(1)


def columns(**named):
    rows = zip(*([name, *cells] for name, cells in named.items()), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def trial(*closing):
    text = columns(variety=NAMES, a=YIELDS[:, 0], b=YIELDS[:, 1], c=YIELDS[:, 2])
    return text + "".join(",".join(map(str, [name, *row])) + "\n" for name, row in closing)


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "...1", "rownames"])
def test_row_names_that_are_numbers_are_the_ids(read, name):
    table = read(columns(**{name: SCATTERED}, x=YIELDS[:, 0]))
    assert (table.ids(), table.variables()) == (list(map(str, SCATTERED)), ["x"])


@pytest.mark.parametrize("name", ["PI number", "GID", "Seed lot", "品种代号", "Kenn-Nr.", "№ ВИР"])
@pytest.mark.parametrize("replicates", [1, 3])
def test_whole_numbers_left_of_the_names_are_codes(read, name, replicates):
    cells = {name: SCATTERED, "Sorte": NAMES, "x": YIELDS[:, 0].tolist()}
    assert read(columns(**{k: v * replicates for k, v in cells.items()})).variables() == ["x"]


@pytest.mark.parametrize(
    "text",
    [
        columns(n=SCATTERED, sex=["f", "m"] * 5, x=YIELDS[:, 0]),
        columns(name=NAMES, n=SCATTERED, remark=NAMES, x=YIELDS[:, 0]),
    ],
)
def test_other_whole_numbers_are_measurements(read, text):
    assert read(text).variables() == ["n", "x"]


def test_a_catalogue_number_may_have_gaps_and_a_label_between(read):
    numbers = [*SCATTERED[:8], "", ""]
    text = columns(n=numbers, origin=["RU", "UA"] * 5, name=NAMES, x=YIELDS[:, 0])
    assert read(text).variables() == ["x"]


def test_whole_numbers_far_left_of_the_names_are_not_guessed(read):
    with pytest.raises(InputError, match="'n' may be codes or measurements"):
        read(columns(n=SCATTERED, x=YIELDS[:, 0], name=NAMES)).variables()


@pytest.mark.parametrize("name", ["run", "block", "index", "year", "NO", "row", "group", "делянка"])
@pytest.mark.parametrize("rows", [10, 40, 200])
def test_a_trait_named_like_a_code_is_kept(read, name, rows):
    rng = np.random.default_rng(rows)
    cells = {"x": rng.random(rows), name: rng.normal(60, 9, rows).astype(int)}
    assert read(columns(**cells)).variables() == ["x", name]


@pytest.mark.parametrize("name", ["ID", "tube_ID", "code"])
@pytest.mark.parametrize(
    "cells",
    [[12.7, 15.9, 12.7, 19.1, 25.4, 12.7], [12.7, 15.9, 19.1, 25.4], [12, 16, 12, 19, 25, 12]],
)
def test_a_first_column_is_no_code_by_its_name_alone(read, name, cells):
    text = columns(**{name: cells}, OD=np.add(cells, 2.5))
    with pytest.raises(InputError, match=f"'{name}' may be codes or measurements"):
        read(text).variables()
    assert read(text).ids() == list(map(str, cells))  # For commands that need no variables.
    assert read(text, as_data=[name]).variables() == [name, "OD"]
    assert read(text, id=name).variables() == ["OD"]


@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.2", "2.1", "2.2", "2.3", "7.1"],
        [f"3.{plant}" for plant in range(12, 0, -1)],
        [38, 152, 152, 182, 222, 226, 233, 233],
        [*SCATTERED, SCATTERED[2]],
    ],
)
def test_ids_may_count_after_a_point_or_come_twice(read, cells):
    table = read(columns(id=cells, x=np.arange(len(cells)) + 0.5))
    assert (table.ids(), table.variables()) == (list(map(str, cells)), ["x"])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Wiederholung", [1, 2, 3] * 4),
        ("Bloque", [1] * 6 + [2] * 6),
        ("Lfd. Nr", range(1, 13)),
        ("Parzelle", range(101, 113)),
        ("Jahr", [2019] * 6 + [2020] * 6),
        ("Année", [2019, 2020, 2021] * 4),
        ("rep", [1, 2, 3, 1, 2, 1, 2, 3, 4, 1, 2, 3]),
        ("plot", [203, 101, 104, 202, 301, 102, 303, 201, 304, 103, 204, 302]),
        ("site", [7, 31, 31, 7, 12, 12, 7, 31, 12, 7, 12, 31]),
        ("Year", [2019] * 11 + [2021]),
    ],
)
def test_values_that_count_or_repeat_are_codes(read, name, cells):
    text = columns(x=np.arange(12) + 0.5, **{name: cells})
    assert (read(text).variables(), read(text).labels()) == (["x"], [name])
    assert read(text, as_data=[name]).variables() == ["x", name]


@pytest.mark.parametrize(
    "name",
    ["LSD 5%", "l.s.d. (P=0.05)", "CV (%)", "C.V.", "НСР05", "НІР05", "SEm±", "GD 5%", "DMS 0.05"],
)
@pytest.mark.parametrize("mean", [None, "Trial mean"])
def test_a_statistic_far_from_the_rows_above_is_no_sample(read, name, mean):
    table = read(trial(*[(mean, [47, 55, 46])] * bool(mean), (name, [7, 9, 8])))
    assert table.ids() == NAMES
    table.matrix(table.variables())
    assert f"({name})" in table.usage.partition("Left out")[2]


@pytest.mark.parametrize("name", ["Gesamt", "Moyenne", "합계", ""])
@pytest.mark.parametrize("statistic", [np.sum, np.mean])
def test_an_exact_sum_or_mean_needs_no_known_name(read, name, statistic):
    closing = [(name, statistic(YIELDS, axis=0).round(2)), ("Écart-type", [5.1, 4.2, 6.3])]
    assert read(trial(*closing)).ids() == NAMES


@pytest.mark.parametrize("name", ["Total", "Россия", ""])
@pytest.mark.parametrize("units", ["", ",kg,kg,kg\n"])
def test_a_first_row_that_is_the_sum_of_the_others_is_no_sample(read, name, units):
    header, *rows, total = trial((name, YIELDS.sum(axis=0).round(1))).splitlines(keepends=True)
    table = read("".join([header, units, total, *rows]))
    assert table.ids() == NAMES and "sums up the rows below" in table.notes[-1]


@pytest.mark.parametrize(
    "first",
    [
        ("Total", [90, 95, 99]),
        ("Total", [YIELDS[:, 0].sum().round() + 5, 95, 99]),
        ("Max", YIELDS.max(axis=0) + 0.1),
        ("centre", YIELDS.mean(axis=0)),
    ],
)
def test_another_first_row_is_a_sample(read, first):
    header, *rows, row = trial(first).splitlines(keepends=True)
    assert read("".join([header, row, *rows])).ids() == [first[0], *NAMES]


@pytest.mark.parametrize("order", [1, -1])
def test_a_total_may_be_rounded_and_stand_beside_rates(read, order):
    people, rates = [sum(SCATTERED) + 1, *SCATTERED], [51.5, *YIELDS[:, 0]]
    cells = {"region": ["Türkiye", *NAMES], "people": people, "rate": rates}
    assert read(columns(**{k: v[::order] for k, v in cells.items()})).ids() == NAMES[::order]


def test_chance_takes_no_row_from_tables_of_any_spread(read):
    rng = np.random.default_rng(0)
    for _ in range(200):
        values = rng.lognormal(3, rng.uniform(0.2, 2), (10, 3)).round(rng.integers(3))
        values = values[np.argsort(values[:, 0])[:: rng.choice([1, -1])]]
        assert len(read(columns(name=NAMES, a=values[:, 0], b=values[:, 1], c=values[:, 2]))) == 10


@pytest.mark.parametrize("numbers", [range(51, 61), [7, 3, 50, 28, 9, 101, 14, 15, 77, 20]])
def test_row_numbers_that_r_read_back_are_not_taken_for_a_variable(read, numbers):
    with pytest.raises(InputError, match="'X' may be codes or measurements"):
        read(columns(X=numbers, a=YIELDS[:, 0])).variables()
    assert read(columns(X=numbers, Y=YIELDS[:, 0])).variables() == ["X", "Y"]


@pytest.mark.parametrize("rows", [20, 1200])
def test_each_site_may_close_with_its_total(read, rows):
    lines = ["plot,a,b"]
    for site, values in enumerate(np.random.default_rng(0).normal(50, 6, (3, rows, 2)).round(1)):
        lines += [f"s{site}p{row},{a},{b}" for row, (a, b) in enumerate(values)]
        lines.append("Total,{:.1f},{:.1f}".format(*values.sum(axis=0)))
    assert len(read("\n".join(lines)).ids()) == 3 * rows


def test_a_mean_to_the_table_s_own_decimals_needs_no_known_name(read):
    assert read(trial(("Ortalama", YIELDS.mean(axis=0).round(1)))).ids() == NAMES


def test_a_name_like_a_code_does_not_settle_it(read):
    text = columns(name=NAMES, x=YIELDS[:, 0], colour_code=[41, 7, 41, 41, 18, 41, 9, 41, 3, 41])
    with pytest.raises(InputError, match="'colour_code' may be codes or measurements"):
        read(text).variables()


@pytest.mark.parametrize("name", ["Total", "Mean", "Max", "SD", "CD 104", "Urea 5%"])
def test_a_sample_named_like_a_statistic_is_kept_and_mentioned(read, name):
    table = read(trial((name, [47, 55, 46])))
    assert table.ids() == [*NAMES, name]
    assert "so it was kept" in table.notes[0]


@pytest.mark.parametrize("below", [("Heritability", [0.6, 0.7, 0.5]), ("Signif.", ["ns"] * 3)])
def test_what_follows_a_statistic_goes_with_it(read, below):
    assert read(trial(("Moyenne", [47, 55, 46]), ("ppds 5%", [7, 9, 8]), below)).ids() == NAMES


MEAN, SPREAD = ("Średnia", YIELDS.mean(axis=0).round(2)), [3.1, 2.9, 3.4]
LEAST, MOST = ("Mínimo", YIELDS.min(axis=0)), ("Máximo", YIELDS.max(axis=0))


@pytest.mark.parametrize(
    "closing",
    [
        *permutations([("NIR 0.05", SPREAD), MEAN]),
        *permutations([MEAN, LEAST, MOST]),
        [("ＬＳＤ（５％）", SPREAD)],
        list(pd.DataFrame(YIELDS).describe().iterrows()),
    ],
)
def test_closing_statistics_come_in_any_order(read, closing):
    assert read(trial(*closing)).ids() == NAMES


@pytest.mark.parametrize(
    "closing",
    [
        [("ETR", SPREAD), ("ppds", SPREAD)],
        [("ppds", [3.1, "", ""])],
        [LEAST, MOST],
        [MEAN, ("Wzorzec", [47, 55, 46])],
        [("PEG 5%", YIELDS.min(axis=0) - 1)],
    ],
)
def test_closing_rows_that_hide_each_other_or_lie_just_outside_are_asked_about(read, closing):
    with pytest.raises(InputError, match=f"line 12: '{closing[0][0]}' may be a statistic"):
        read(trial(*closing)).ids()


@pytest.mark.parametrize("name", ["Vinegar 20%", "PEG 10%", "Urea 2.5%"])
def test_the_strongest_treatment_may_come_last(read, name):
    assert read(trial((name, YIELDS.max(axis=0) * 2))).ids() == [*NAMES, name]


def test_a_check_variety_below_the_mean_is_not_lost(read):
    text = trial(("Mean", MEAN[1]), ("Check", YIELDS.max(axis=0) + 1))
    with pytest.raises(InputError, match="'Check' may be a statistic"):
        read(text).ids()
    assert read(text, as_data=["Check"]).ids() == [*NAMES, "Check"]


def test_rows_of_zeros_above_a_total_are_samples(read):
    counts = np.vstack([(YIELDS[:7] * [1, 2, 3]).astype(int), np.zeros((3, 3), int)])
    a, b, c = np.vstack([counts, counts.sum(axis=0)]).T
    assert read(columns(site=[*NAMES, "Razem"], a=a, b=b, c=c)).ids() == NAMES


@pytest.mark.parametrize("statistic", [np.sum, np.mean])
def test_subtotals_need_no_known_name(read, statistic):
    header, *rows = trial().splitlines()
    parts = {"Razem I": YIELDS[:5], "Razem II": YIELDS[5:], "Ogółem": YIELDS}
    a, b, c = (",".join([k, *map(str, statistic(v, axis=0).round(2))]) for k, v in parts.items())
    assert read("\n".join([header, *rows[:5], a, *rows[5:], b, c])).ids() == NAMES


def test_a_row_that_numbers_the_columns_is_no_sample(read):
    header, *rows = trial().splitlines()
    assert read("\n".join([header, "1,2,3,4", *rows])).ids() == NAMES
    assert len(read("a,b,c\n1,2,3\n4,5,6\n")) == 2


@pytest.mark.parametrize("left", [[2020] * 10, ["KWS", "DSV", "RAGT", "Syn", "Lim"] * 2])
def test_a_catalogue_number_need_not_come_first(read, left):
    text = columns(left=left, Kennnummer=SCATTERED, Sorte=NAMES, x=YIELDS[:, 0])
    assert "Kennnummer" not in read(text).variables()


def test_row_numbers_may_start_again(read):
    assert read(columns(**{"": [*range(6), *range(4)]}, x=YIELDS[:, 0])).variables() == ["x"]


@pytest.mark.parametrize(
    "cells", [range(10), [*range(1, 5), *range(6, 12)], [*range(101, 106), *range(201, 206)]]
)
def test_a_first_column_that_nearly_counts_is_asked_about(read, cells):
    with pytest.raises(InputError, match="'Parcela' may be codes or measurements"):
        read(columns(Parcela=cells, x=YIELDS[:, 0])).variables()


@pytest.mark.parametrize("name", ["ID No.", "idno", "id_number", "Code Nr", "ID#"])
def test_an_id_number_needs_no_names_beside_it(read, name):
    assert read(columns(**{name: SCATTERED}, x=YIELDS[:, 0])).variables() == ["x"]


@pytest.mark.parametrize("name", ["Patient No", "GrainNumber", "studyid"])
def test_a_first_column_of_numbered_things_is_asked_about(read, name):
    with pytest.raises(InputError, match=f"'{name}' may be codes or measurements"):
        read(columns(**{name: SCATTERED}, x=YIELDS[:, 0])).variables()
    assert read(columns(name=NAMES, **{name: SCATTERED})).variables() == [name]


def test_a_sign_before_the_numbers_does_not_make_labels(read):
    assert read("id;x\na;%12,5\nb;-%3\n").numbers("x").tolist() == [12.5, -3]
    with pytest.raises(InputError, match="not a number"):
        read(columns(id=NAMES, x=[f"R$ {value}" for value in YIELDS[:, 0]])).variables()


def test_each_section_may_close_with_its_own_statistics(read):
    header, *rows = trial(("Mean", YIELDS.mean(axis=0)), ("LSD 0.05", [7, 9, 8])).splitlines()
    assert read("\n".join([header, *rows * 3])).ids() == NAMES * 3


def test_south_dakota_is_a_state(read):
    states = ["AK", "AL", "CA", "OR", "PA", "RI", "SC", "SD", "TN", "TX"]
    assert read(columns(state=states, region=["a", "b"] * 5)).ids() == states
    assert read(columns(**{"": range(1, 11)}, state=states, fips=range(2, 22, 2))).ids() == states


def test_a_series_of_treatments_and_a_centre_point_are_samples(read):
    doses = columns(
        dose=[f"NaCl {5 * k}%" for k in range(5)], x=[50, 51, 49, 50, 2], y=[9, 8, 9, 8, 1]
    )
    assert (len(read(doses)), read(doses).notes) == (5, [])
    assert len(read(columns(p=list("abcde"), x=[0, 0, 2, 2, 1], y=[0, 2, 0, 2, 1]))) == 5


@pytest.mark.parametrize(
    "closing", [("Grenzdifferenz", [7, 9, 8]), ("CV (%)", [47, 55, 46]), ("Total", [90, 95, 99])]
)
def test_a_closing_row_with_two_readings_is_not_guessed(read, closing):
    with pytest.raises(InputError, match=r"line 12.*--skip-lines 12.*--as-data"):
        read(trial(closing)).ids()
    assert read(trial(closing), as_data=[closing[0]]).ids()[-1] == closing[0]


def test_the_usage_names_what_was_used_and_what_was_not(read):
    text = "No.,variety,a,b,remark,c\n1,A,1.5,2,dry,7\n2,B,2.5,,,7\n3,C,4,3,,7\n,Total,8,5,,21\n"
    table = read(text)
    table.ids(), table.matrix(table.variables(), allow_missing=True)
    table.leave_out("a gap", rows=[1])
    table.leave_out("constant", columns=["c"])
    assert table.usage == (
        "trial.csv: used 2 rows, named by variety, and 2 columns: a, b. Left out: line 5 (Total); "
        "line 3 (a gap); No. (codes); remark (text); c (constant)."
    )


@pytest.mark.parametrize("name", ["Ash %", "Max depth", "ash"])
def test_a_last_variable_on_its_own_scale_is_no_statistic(read, name):
    table = read(trial((name, [0.7, 0.9, 0.8])), samples_in="columns")
    assert table.variables() == [*NAMES, name]
    table = read(trial(("Total", YIELDS.sum(axis=0).round(1))), samples_in="columns")
    assert table.variables() == NAMES


def test_only_columns_of_numbers_become_samples(read):
    text = "otu,s1,s2,blank,s3,taxonomy\no1,4,2,,5,Bacteria\no2,0,4,,1,Archaea\no3,7,1,,2,Archaea\n"
    table = read(text, samples_in="columns")
    assert table.ids() == ["s1", "s2", "s3"]
    assert table.matrix(table.variables()).tolist() == [[4, 0, 7], [2, 4, 1], [5, 1, 2]]
    assert table.usage.endswith("Left out: columns blank, taxonomy.")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "1e300", "2"], "line 3.*too large"),
        (["1", "2", "-3.4e38"], "line 4.*too large"),
        (["1e-300", "0", "3e-300"], "line 4.*too small"),
    ],
)
def test_extreme_values_are_refused_by_cell(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(columns(x=cells, y=[1, 2, 4])).matrix(["y", "x"])


def test_large_units_are_no_codes(read):
    assert read("cells,x\n0,1\n2e18,2\n7e23,4\n").numbers("cells").tolist() == [0, 2e18, 7e23]


def test_one_tiny_value_is_as_good_as_zero(read):
    assert read("p,x\n0.5,1\n1e-300,2\n").numbers("p").tolist() == [0.5, 1e-300]


def test_a_single_row_neither_counts_nor_repeats(read):
    assert read("x,index\n0.5,3\n").variables() == ["x", "index"]


@pytest.mark.parametrize(
    "text", [["", "lodged", "", "wet", "late"] * 2, [f"2020-05-{day}" for day in range(10, 20)]]
)
def test_remarks_and_dates_name_no_rows(read, text):
    cells = {"plot": range(1, 11), "kg": SCATTERED, "text": text, "x": YIELDS[:, 0]}
    assert read(columns(**cells)).variables() == ["kg", "x"]


@pytest.mark.parametrize("text", [["KWS", "DSV", "RAGT", "Syn", "Lim"] * 2, NAMES])
def test_whole_numbers_between_a_plot_and_other_text_are_not_guessed(read, text):
    cells = {"plot": range(1, 11), "kg": SCATTERED, "breeder": text, "x": YIELDS[:, 0]}
    with pytest.raises(InputError, match="'kg' may be codes or measurements"):
        read(columns(**cells)).variables()
    assert read(columns(**cells), as_data=["kg"]).variables() == ["kg", "x"]


@pytest.mark.parametrize("names", [["SEm±", "CD (P=0.05)"], ["SEd", "LSD"], ["CD (5%)"]])
def test_each_factor_may_close_with_its_own_errors(read, names):
    header, *rows = trial(*[(name, SPREAD) for name in names]).splitlines()
    lines = [header, *rows[:5], *rows[10:], *rows[5:]]
    assert read("\n".join(lines)).ids() == NAMES
    assert read("\n".join(",".join(line.split(",")[::-1]) for line in lines)).ids() == NAMES


def test_a_treatment_that_closes_each_block_is_not_lost(read):
    header, *rows = trial(("NaCl 1%", SPREAD)).splitlines()
    text = "\n".join([header, *rows[:5], *rows[10:], *rows[5:]])
    with pytest.raises(InputError, match="line 7: 'NaCl 1%' may be a statistic"):
        read(text).ids()
    assert len(read(text, as_data=["NaCl 1%"]).ids()) == 12
    assert len(read(text.replace("NaCl 1%", "N")).ids()) == 12
    assert len(read(trial(*[("NaCl 1%", SPREAD)] * 3)).ids()) == 13


def test_a_mean_of_unequal_plots_is_no_sample(read):
    mean = np.average(YIELDS, axis=0, weights=[7] + [8] * 9).round(3)
    assert read(trial(("Grand Total", mean))).ids() == NAMES
    assert read(trial(("Versuchsmittel", mean), ("GD 5%", SPREAD))).ids() == NAMES
    with pytest.raises(InputError, match="'All' may be a statistic"):
        read(trial(("All", mean))).ids()


def test_a_spectrum_near_the_mean_is_a_sample(read):
    sizes = [*YIELDS[:9, 0], YIELDS[:9, 0].mean() + 0.3]
    spectra = np.outer(sizes, np.linspace(1, 2, 30)).round(2)
    assert len(read(columns(id=NAMES, **{f"x{j}": v for j, v in enumerate(spectra.T)})).ids()) == 10


@pytest.mark.parametrize("name", ["Std 1", "Glyphosate 1%", "Max N", "P"])
def test_a_dose_or_a_standard_far_from_the_others_is_not_lost(read, name):
    with pytest.raises(InputError, match=f"'{name}' may be a statistic"):
        read(trial((name, YIELDS.max(axis=0) * 2))).ids()


def test_a_wild_relative_below_the_mean_is_not_lost(read):
    with pytest.raises(InputError, match="'Wild' may be a statistic"):
        read(trial(MEAN, ("Wild", [5, 120, 90]))).ids()


def test_the_mean_may_come_first(read):
    header, *rows, mean = trial(("Mean", MEAN[1])).splitlines(keepends=True)
    assert read("".join([header, mean, *rows])).ids() == NAMES


@pytest.mark.parametrize(
    "header",
    [
        "variety,yield,,oil\n,2019,2020,",
        "variety,yield,,oil\nvariety,2019,2020,oil",
        ",yield,yield,oil\nvariety,2019,2020,",
        ",yield,yield,oil\n,2019,2020,\nvariety,,,",
    ],
)
def test_a_name_may_span_the_years_below_it(read, header):
    table = read("\n".join([header, *trial().splitlines()[1:]]))
    assert (table.ids(), table.variables()) == (NAMES, ["yield 2019", "yield 2020", "oil"])
    assert table.matrix(table.variables()).tolist() == YIELDS.tolist()


def test_names_that_repeat_are_told_apart_by_the_row_above(read):
    rows = "".join(
        f"{name},{a},{b},{c},{a + b}\n" for name, (a, b, c) in zip(NAMES, YIELDS, strict=True)
    )
    table = read("variety,yield,,oil,\nvariety,north,south,north,south\n" + rows)
    assert table.variables() == ["yield north", "yield south", "oil north", "oil south"]


@pytest.mark.parametrize("header", [",a,a,c", ",a,c,c", "variety,a,,c"])
def test_a_first_sample_is_no_second_header(read, header):
    assert read("\n".join([header, *trial().splitlines()[1:]])).ids() == NAMES


@pytest.mark.parametrize("header", ["family,a,a,c", "family,a,,c", "family,sd,b,sd"])
def test_a_first_sample_without_a_name_is_no_second_header(read, header):
    assert len(read("\n".join([header, *trial().splitlines()[1:]]).replace("Alder", ""))) == 10


def test_a_band_above_the_header_renames_only_what_repeats(read):
    rows = "".join(f"{n},{a},{b},{c},{a + b}\n" for n, (a, b, c) in zip(NAMES, YIELDS, strict=True))
    table = read(",field,,lab,\nvariety,yield,sd,oil,sd\n" + rows, header_row=2)
    assert table.variables() == ["yield", "field sd", "oil", "lab sd"]


def test_breeding_numbers_are_names(read):
    names = [f"12-{k}-7" for k in range(10)]
    assert read(columns(VIR=SCATTERED, Genotypes=names, x=YIELDS[:, 0])).variables() == ["x"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("variety,a,,b\n,2019,2020,2020", ["a 2019", "a 2020", "b"]),
        ("variety,a,b,\n,,0.5,1.5", ["a", "b 0.5", "b 1.5"]),
        ("variety,a,a,b\n,0.5,1.5,", ["a 0.5", "a 1.5", "b"]),
        ("variety,a,,b\n,2019,2020,\n,t/ha,t/ha,%", ["a 2019", "a 2020", "b"]),
        ("variety,PM,,gas\n,2.5,coarse,", ["PM 2.5", "PM coarse", "gas"]),
    ],
)
@pytest.mark.parametrize("beside", [False, True])
def test_a_second_header_row_is_no_sample(read, header, names, beside):
    lines = header.splitlines()
    ends = [",rust", ",reaction", ","][: len(lines)] + [",R", ",S"] * 5
    lines += trial().splitlines()[1:]
    table = read("\n".join(line + end * beside for line, end in zip(lines, ends, strict=True)))
    assert (table.ids(), table.variables()) == (NAMES, names)


def test_years_may_lie_among_the_yields(read):
    rows = (
        f"{n},{40 * a:.0f},{40 * b:.0f},{c}\n" for n, (a, b, c) in zip(NAMES, YIELDS, strict=True)
    )
    table = read("variety,kg,,oil\n,2019,2020,2020\n" + "".join(rows))
    assert (table.ids(), table.variables()) == (NAMES, ["kg 2019", "kg 2020", "oil"])


def test_an_odd_first_sample_without_a_name_is_not_lost(read):
    header, *rows = trial().replace(",b,", ",,").splitlines()
    text = "\n".join([header, ",310.5,295.1,402.7", *rows])
    with pytest.raises(InputError, match="--skip-lines 2 if it is, or --header-row 1 if"):
        read(text).ids()
    assert len(read(text, header_row=1).ids()) == 11
    assert read(text, skip_lines=[2]).ids() == NAMES


def test_subheadings_that_repeat_may_look_like_values(read):
    rows = "".join(f"{n},{a},{b},{c},{a}\n" for n, (a, b, c) in zip(NAMES, YIELDS, strict=True))
    table = read("variety,a,,b,\n,47.5,52.5,47.5,52.5\n" + rows)
    assert table.variables() == ["a 47.5", "a 52.5", "b 47.5", "b 52.5"]


@pytest.mark.parametrize("form", ["{}-05-2020", "2020/05/{}", "2020.05.{}", "{}:30", "{}.05.20"])
def test_a_yield_left_of_dates_or_times_is_kept(read, form):
    days = [form.format(day) for day in range(10, 20)]
    assert read(columns(kg=SCATTERED, cut=days, x=YIELDS[:, 0])).variables() == ["kg", "x"]


@pytest.mark.parametrize("form", ["{}/5", "{}-90", "{}-05-20"])
def test_figures_that_may_be_days_or_names_settle_nothing(read, form):
    cells = [form.format(day) for day in range(10, 20)]
    with pytest.raises(InputError, match="'kg' may be codes or measurements"):
        read(columns(kg=SCATTERED, cut=cells, x=YIELDS[:, 0])).variables()


def test_a_coefficient_of_variation_may_exceed_a_tight_columns_spread(read):
    protein = (12 + YIELDS[:, 1] / 20).round(2)
    text = columns(variety=NAMES, a=YIELDS[:, 0], protein=protein) + "VK,5.1,3.5\n"
    with pytest.raises(InputError, match="'VK' may be a statistic"):
        read(text).ids()
