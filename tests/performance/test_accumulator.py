import tracemalloc

import numpy as np
import pytest
from scipy import stats

from simlab import InputError
from simlab.performance import Accumulator


def two_methods(rng, size, truth=1.0):
    """Skewed, correlated estimates, whose standard errors go with them."""
    shared, own = rng.exponential(size=(2, size))
    first = {"estimate": truth - 0.9 + shared, "se": 0.6 + 0.3 * shared}
    return {"estimate": truth - 0.7 + 0.6 * shared + 0.4 * own, "se": 0.5 + 0.2 * own}, first


def summed(outputs, reference=None, *, step=None, **options):
    accumulator = Accumulator(**options)
    size = len(next(iter(outputs.values())))
    for start in range(0, size, step or size):
        own, theirs = (
            each and {name: values[start : start + (step or size)] for name, values in each.items()}
            for each in (outputs, reference)
        )
        accumulator.add(own, size=min(step or size, size - start), reference=theirs)
    return accumulator


def sd(values):
    return np.std(values, ddof=1)


def test_values_and_errors_are_the_textbook_ones():
    ours, theirs = two_methods(np.random.default_rng(1), 500)
    b, v, root = ours["estimate"], ours["se"] ** 2, np.sqrt(500)
    s, m, mse = sd(b), np.sqrt(v.mean()), np.mean((b - 1) ** 2)
    q, q_reference = ((x - x.mean()) ** 2 / sd(x) ** 2 for x in (b, theirs["estimate"]))
    k, half = sd(theirs["estimate"]) ** 2 / s**2, stats.norm.ppf(0.975) * ours["se"]

    def share(hits):
        return hits.mean(), np.sqrt(hits.mean() * (1 - hits.mean()) / 500)

    expected = {
        "bias": (b.mean() - 1, s / root),
        "relative_bias": (b.mean() - 1, s / root),
        "empirical_se": (s, s * sd(q) / (2 * root)),
        "mse": (mse, sd((b - 1) ** 2) / root),
        "rmse": (np.sqrt(mse), sd((b - 1) ** 2) / root / (2 * np.sqrt(mse))),
        "model_se": (m, sd(v) / (2 * m * root)),
        "model_se_error": (m / s - 1, m / s * sd(v / m**2 - q) / (2 * root)),
        "precision_gain": (k - 1, k * sd(q_reference - q) / root),
        "coverage": share(abs(b - 1) <= half),
        "bias_eliminated_coverage": share(abs(b - b.mean()) <= half),
        "width": (2 * half.mean(), 2 * sd(half) / root),
        "rejection": share(abs(b) > half),
    }
    accumulator = summed(ours, theirs, truth=1.0)
    found = accumulator.measures()
    assert list(found) == [*expected, "failures", "warnings"]
    for name, pair in expected.items():
        assert found[name] == pytest.approx((*pair, 500), rel=1e-10), name
    gaps = (b - 1) ** 2 - (theirs["estimate"] - 1) ** 2
    assert accumulator.differences()["mse"] == pytest.approx((gaps.mean(), sd(gaps) / root, 500))


def test_every_error_is_within_a_tenth_of_the_true_one_on_exponential_estimates():
    rng, studies = np.random.default_rng(2), []
    for _ in range(1000):
        accumulator = summed(*two_methods(rng, 1600)[::-1], truth=1.0)
        differences = {f"difference in {k}": v for k, v in accumulator.differences().items()}
        studies.append(accumulator.measures() | differences)
    ratios = {}
    for name in studies[0].keys() - {"failures", "warnings"}:
        values, errors, _ = np.array([study[name] for study in studies]).T
        ratios[name] = errors.mean() / sd(values)
    assert len(ratios) == 23
    assert {name: ratio for name, ratio in ratios.items() if abs(ratio - 1) > 0.1} == {}


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e9, 0), (1e-9, 0), (1, 1e7)])
def test_merged_batches_agree_with_one_in_any_units_and_far_from_the_truth(scale, offset):
    ours, theirs = two_methods(np.random.default_rng(3), 1000)
    ours["estimate"][::7] = theirs["se"][::11] = np.nan
    plain = summed(ours, theirs, truth=1.0)
    moved = [
        {"estimate": scale * m["estimate"] + offset, "se": scale * m["se"]} for m in (ours, theirs)
    ]
    whole = summed(*moved, truth=scale)
    merged = summed(*moved, truth=scale, step=37, batch=0)
    for read in (Accumulator.measures, Accumulator.differences):
        for name in read(whole).keys() - {"bias_eliminated_coverage"}:
            assert read(merged)[name] == pytest.approx(read(whole)[name], rel=1e-6, abs=0), name
    for name in ("model_se_error", "precision_gain"):
        assert merged.measures()[name] == pytest.approx(plain.measures()[name], rel=1e-6)
    running, exact = (each.measures()["bias_eliminated_coverage"] for each in (merged, whole))
    assert abs(running.value - exact.value) < exact.mcse


def test_memory_does_not_grow_with_the_replicates():
    def peak(blocks):
        rng, accumulator = np.random.default_rng(4), Accumulator(1.0, batch=5000)
        tracemalloc.start()
        for _ in range(blocks):
            ours, theirs = two_methods(rng, 1000)
            accumulator.add(ours, size=1000, reference=theirs)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(200) < 1.1 * peak(20)


def test_a_reject_that_is_neither_true_nor_false_is_a_failure():
    accumulator = Accumulator(None)
    accumulator.add({"reject": np.array([1, 0, 0.3, 0.02])}, size=4)
    found = accumulator.measures()
    assert (found["rejection"].value, found["failures"].value) == (0.5, 0.5)


def test_failures_are_counted_and_pairs_need_both_methods():
    ours = {"estimate": np.array([1, 2, np.nan, 4, 5.0]), "se": np.array([1, 1, 1, -1, 1.0])}
    accumulator = summed(ours, {"estimate": np.array([0, np.inf, 0, 0, 2.0])}, truth=0.0)
    assert accumulator.measures()["failures"][::2] == (0.4, 5)
    assert accumulator.measures()["bias"][::2] == pytest.approx((8 / 3, 3))
    assert accumulator.differences()["bias"] == pytest.approx((2, 1, 2))


@pytest.mark.parametrize("batch", [0, 100])
def test_an_output_that_appears_late_makes_the_earlier_replicates_failures(batch):
    accumulator = Accumulator(0.0, batch=batch)
    accumulator.add({"estimate": np.array([9.0, 9.0])}, size=2)
    accumulator.add({"estimate": np.array([1.0, 3.0]), "se": np.ones(2)}, size=2)
    assert (accumulator.measures()["bias"].value, accumulator.measures()["failures"].value) == (
        2,
        0.5,
    )


def test_a_method_without_standard_errors_works_but_one_without_estimates_fails():
    nothing, ones = np.full(4, np.nan), np.ones(4)
    assert summed({"estimate": ones, "se": nothing}).measures()["failures"].value == 0
    failed = summed({"estimate": nothing, "converged": 0 * ones}).measures()
    assert (list(failed), failed["failures"].value) == (["failures", "warnings"], 1)


def test_a_share_of_none_or_all_is_not_exact():
    found = summed({"reject": np.ones(1000)}).measures()
    assert (found["rejection"].value, found["failures"].value) == (1, 0)
    # The rule of three: 95% of the error's band reaches about 3/R.
    assert 1.96 * found["rejection"].mcse == pytest.approx(3 / 1000, rel=0.1)
    assert found["failures"].mcse == found["rejection"].mcse


def test_t_intervals_cover_exactly_and_p_values_decide():
    samples = np.random.default_rng(5).normal(3, size=(20_000, 4))
    outputs = {"estimate": samples.mean(1), "se": stats.sem(samples, 1), "df": np.full(20_000, 3.0)}
    p = stats.ttest_1samp(samples, 3, axis=1).pvalue
    found = summed(outputs | {"p_value": p}, truth=3.0, level=0.9).measures()
    assert found["coverage"].value == pytest.approx(0.9, abs=3 * found["coverage"].mcse)
    assert found["coverage"].value + found["rejection"].value == pytest.approx(1)


def test_one_sided_intervals_own_numbers_and_a_truth_that_varies():
    outputs = {"high": np.array([1, 1, 5.0]), "truth": np.array([0, 2, 4.0])}
    found = summed(outputs | {"steps": np.array([2, np.nan, 4])}).measures()
    assert found["coverage"].value == pytest.approx(2 / 3)
    assert "width" not in found
    assert found["mean_steps"] == (3, 1, 2)


def test_a_users_measure_has_the_error_that_theory_gives_the_median():
    estimates = np.random.default_rng(6).normal(2, size=(12, 1000))
    found = [
        summed({"estimate": each}, truth=2.0, keep=None).resampled(
            "median", lambda estimate, truth: np.median(estimate) - truth, 0
        )
        for each in estimates
    ]
    assert found[0].value == np.median(estimates[0]) - 2
    assert np.mean([each.mcse for each in found]) == pytest.approx(np.sqrt(np.pi / 2000), rel=0.15)
    with pytest.raises(InputError, match="needs every replicate"):
        summed({"estimate": estimates[0]}).resampled("median", np.median, 0)
