from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from simlab.errors import InputError
from simlab.tables import read_table
from simlab.tables.shapes.proximities import LayoutOptions, Variables, read_proximities

D = squareform(pdist(np.random.default_rng(0).normal(size=(6, 2)))).round(2) + 0.5 * (1 - np.eye(6))
LABELS = {
    "words": ["Ash", "Elm", "Fir", "Oak", "Yew", "Box"],
    "numbers": ["1", "2", "3", "4", "5", "6"],
    "wavelengths": ["434", "445", "465", "472", "490", "504"],
    "morse": [".-", "-...", ".", "-", "--", ".."],
}
SHAPES = {
    "square": lambda i, j: True,
    "hollow": lambda i, j: i != j,
    "lower": lambda i, j: j <= i,
    "strictly lower": lambda i, j: j < i,
    "upper": lambda i, j: j >= i,
    "strictly upper": lambda i, j: j > i,
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(rows, separator=",", **options):
        path = tmp_path / "data.txt"
        lines = (separator.join(map(str, row)) for row in rows)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return read_proximities(read_table(path), LayoutOptions(**options))

    return write_and_read


def cells(shape, matrix=D):
    keep = SHAPES[shape]
    return [
        [f"{v:g}" if keep(i, j) else "" for j, v in enumerate(row)] for i, row in enumerate(matrix)
    ]


def labelled(rows, labels=LABELS["words"], corner=""):
    return [[corner, *labels], *([label, *row] for label, row in zip(labels, rows, strict=True))]


def trimmed(row):
    return trimmed(row[:-1]) if row and row[-1] == "" else row


def assert_is_d(found, labels=None, subject=0):
    values = found.values[subject]
    np.testing.assert_allclose(squareform(np.fmax(values, values.T), checks=False), squareform(D))
    assert found.labels == (labels or LABELS["numbers"])


@pytest.mark.parametrize(("shape", "ragged"), list(product(SHAPES, [False, True])))
@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
@pytest.mark.parametrize("corner", ["", "tree"])
def test_matrices_with_both_margins(read, shape, ragged, labels, corner):
    rows = labelled(cells(shape), labels, corner)
    assert_is_d(read(map(trimmed, rows) if ragged else rows), labels)


@pytest.mark.parametrize(("shape", "ragged"), list(product(SHAPES, [False, True])))
@pytest.mark.parametrize("margin", ["none", "header", "rows", "no corner"])
def test_matrices_with_fewer_labels(read, shape, ragged, margin):
    full = labelled(cells(shape))
    rows = {
        "none": cells(shape),
        "header": [row[1:] for row in full],
        "rows": full[1:],
        "no corner": [full[0][1:], *full[1:]],
    }[margin]
    found = read(map(trimmed, rows) if ragged else rows)
    assert_is_d(found, None if margin == "none" else LABELS["words"])


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "hollow"])
@pytest.mark.parametrize("margin", ["none", "both", "rows", "phylip"])
def test_matrices_set_out_with_spaces(read, shape, margin):
    full = labelled(cells(shape))
    rows = {"none": cells(shape), "both": full, "rows": full[1:], "phylip": [[6], *full[1:]]}[
        margin
    ]
    assert_is_d(read(rows, "  "), None if margin == "none" else LABELS["words"])


@pytest.mark.parametrize("labels", [LABELS["words"], LABELS["numbers"]])
@pytest.mark.parametrize("separator", [",", " "])
def test_triangles_without_their_empty_row_and_column(read, labels, separator):
    lower = labelled(cells("strictly lower"), labels)
    assert_is_d(read([row[:-1] for row in [lower[0], *lower[2:]]], separator), labels)
    upper = labelled(cells("strictly upper"), labels)
    assert_is_d(read([[row[0], *row[2:]] for row in upper[:-1]], separator), labels)


def test_columns_are_matched_to_rows_by_name(read):
    rows = [[row[0], *row[:0:-1]] for row in labelled(cells("square"))]
    rows[0] = [name.upper() for name in rows[0]]
    assert_is_d(read(rows), LABELS["words"])


def test_labels_need_not_come_first_and_remarks_are_left_out(read):
    rows = labelled(cells("lower"), corner="tree")
    assert_is_d(read([[*row[1:], row[0]] for row in rows]), LABELS["words"])
    numbered = [[i or "no", *row, "checked" if i else "remark"] for i, row in enumerate(rows)]
    assert_is_d(read(numbered), LABELS["words"])


def test_a_list_may_start_with_its_values(read):
    rows = [["a", "b", "distance"], *pairs(LABELS["words"])]
    assert_is_d(read([[row[2], *row[:2]] for row in rows]), LABELS["words"])


def test_a_list_without_its_second_label_asks_for_the_layout(read):
    rows = [["a", "distance"], *(row[1:] for row in pairs(LABELS["words"]))]
    with pytest.raises(InputError, match="--layout variables"):
        read(rows)
    assert read(rows, layout="variables").names == ["distance"]


def test_abbreviated_column_names_are_matched_by_position(read):
    rows = labelled(cells("square"))
    rows[0] = ["", *"AEFOYB"]
    assert_is_d(read(rows), LABELS["words"])


def test_a_title_and_a_note_are_left_out(read):
    rows = [["Distances between trees"], *labelled(cells("lower")), ["Source: our own survey"]]
    assert_is_d(read(rows), LABELS["words"])


@pytest.mark.parametrize("with_subjects", [False, True])
def test_a_stack_of_matrices(read, with_subjects):
    first, second = labelled(cells("lower", 2 * D), corner="tree"), labelled(cells("lower"))[1:]
    rows = first + second
    if with_subjects:
        rows = [
            [who, *row] for who, row in zip(["judge"] + ["Al"] * 6 + ["Bo"] * 6, rows, strict=True)
        ]
    found = read(rows)
    assert_is_d(found, LABELS["words"], subject=1)
    assert found.subjects == (["Al", "Bo"] if with_subjects else ["1", "2"])


def test_a_word_in_a_matrix_is_named_with_its_place(read):
    rows = labelled(cells("square"))
    rows[3][2] = "1.2O"
    with pytest.raises(InputError, match=r"line 4, cell 3: '1\.2O' is not a number"):
        read(rows)


def test_a_matrix_that_lacks_a_row_is_not_taken_for_variables(read):
    with pytest.raises(InputError, match="Without a match: column 'Box'"):
        read(labelled(cells("square"))[:-1])


def test_a_stack_that_lacks_a_row_is_not_taken_for_variables(read):
    rows = labelled(cells("square"))
    with pytest.raises(InputError, match="Some labels are repeated"):
        read(rows + rows[1:] * 5 + rows[2:])


def test_a_triangle_that_may_lack_a_label_is_refused(read):
    with pytest.raises(InputError, match="may or may not end on the diagonal"):
        read(map(trimmed, labelled(cells("strictly lower"))[2:]))


def pairs(labels, *before):
    return [[*before, labels[i], labels[j], D[i, j]] for i, j in combinations(range(6), 2)]


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
@pytest.mark.parametrize("header", [["from", "to", "km"], ["x", "y", "z"]])
def test_a_list_of_pairs(read, labels, header):
    found = read([header, *pairs(labels)])
    assert_is_d(found, labels)
    assert found.kind == ("dissimilarities" if "km" in header else None)


def test_subjects_and_weights_in_a_list(read):
    rows = [*pairs(LABELS["words"], "Al", 1), *pairs(LABELS["words"], "Bo", 2)[1:]]
    found = read([["judge", "weight", "a", "b", "rating"], *rows])
    assert found.subjects == ["Al", "Bo"]
    assert np.isnan(found.values[1, 0, 1])
    assert found.weights[:, 0, 2].tolist() == [1, 2]


def test_a_pair_with_two_values_asks_for_the_subject(read):
    rows = [["day", "a", "b", "distance"], *pairs(LABELS["words"], "Mon"), ["Tue", "Ash", "Elm", 9]]
    with pytest.raises(InputError, match=r"line 17.*line 2.*--subject"):
        read(rows)
    assert read(rows, subject="day").subjects == ["Mon", "Tue"]


def test_two_columns_of_values_ask_which(read):
    rows = [["a", "b", "u", "v"], *([*row, 1.5] for row in pairs(LABELS["words"]))]
    with pytest.raises(InputError, match="--value-column"):
        read(rows)
    assert_is_d(read(rows, value_column="u"), LABELS["words"])


@pytest.mark.parametrize("objects", [5, 6, 7, 30])
@pytest.mark.parametrize("ratings", [False, True])
@pytest.mark.parametrize("ids", ["words", "numbers", "none"])
def test_variables_are_not_mistaken_even_when_square(read, objects, ratings, ids):
    X = np.random.default_rng(objects).uniform(1, 5, (objects, 6)).round(0 if ratings else 2)
    names = [f"item{i}" if ids == "words" else i + 1 for i in range(objects)]
    rows = [["id", *"abcdef"], *([name, *row] for name, row in zip(names, X, strict=True))]
    found = read([row[ids == "none" :] for row in rows])
    assert isinstance(found, Variables)
    np.testing.assert_array_equal(found.values, X)


def test_spellings_of_one_object_in_a_list_are_merged(read):
    rows = [("Rome", "Paris", 11), ("rome", "Oslo", 20), ("Oslo", "PARIS", 13)]
    found = read([("from", "to", "distance"), *rows])
    assert found.labels == ["Rome", "Paris", "Oslo"]
    assert np.nansum(found.values[0], axis=0).tolist() == [0, 24, 20]
    assert "'rome' taken for 'Rome'" in found.layout


def test_labels_that_differ_in_case_stay_apart_if_the_list_pairs_them(read):
    found = read([("a", "b", "distance"), ("AA", "Aa", 1), ("AA", "aa", 2), ("Aa", "aa", 1)])
    assert found.labels == ["AA", "Aa", "aa"]
