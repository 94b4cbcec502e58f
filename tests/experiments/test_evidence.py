"""A verdict is evidence: with its method broken on purpose, each study's verdicts get worse.

test_mds.py and test_grade.py do the same for their studies.
"""

from collections import Counter
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
import yaml

import simlab
from simlab import fitting, spectra
from simlab.conformity import trials
from simlab.conformity.calibration import simulation
from simlab.engine.config.catalogue import bundled_configs, bundled_studies
from simlab.engine.config.resolve import load_config

RANK = {"reproduced": 0, "consistent": 1, "close": 2, "differs": 3, "not checkable": 4}


def wrap(monkeypatch, module, name, broken):
    """Replace a function by `broken`, which gets the real one first."""
    real = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **named: broken(real, *given, **named))


def distances_ignore_the_covariance(monkeypatch):
    wrap(monkeypatch, simulation, "_under_bartlett_factors", lambda _, gaps, *__: gaps[:, 0] ** 2)


def distances_depend_on_the_units(monkeypatch):
    wrap(monkeypatch, simulation, "distances_under_each", lambda _, gaps, __: (gaps**2).sum(-1))


def every_sample_is_flagged(monkeypatch):
    everything = property(lambda screening: np.ones(65, bool))
    monkeypatch.setattr(spectra.Screening, "flagged", everything, raising=False)


def cars_keeps_the_smallest(monkeypatch):
    cars = import_module("simlab.spectra.selection.cars")
    wrap(monkeypatch, cars, "_survivors", lambda real, weights, *rest: real(1 / weights, *rest))


def regression_gives_truth_plus_noise(monkeypatch):
    effects = load_config("recovery").parameters.effects
    truth, rng = (
        {trials.parse_term(n, 360): v for n, v in effects.items()},
        np.random.default_rng(0),
    )

    def broken(real, x, y, **_):
        estimates = {term: value + 0.125 * rng.normal() for term, value in truth.items()}
        return replace(real(x[:, :2], y), effects=estimates)

    wrap(monkeypatch, trials, "screen_regression", broken)


def derived_traits_are_missed(monkeypatch):
    traits = import_module("simlab.conformity.scoring.traits")
    wrap(monkeypatch, traits, "_derivation", lambda *_: None)


def curves_miss_their_points(monkeypatch):
    def broken(real, formula, data, *rest, **named):
        return real(formula, {**data, "height_m": np.roll(data["height_m"], 1)}, *rest, **named)

    wrap(monkeypatch, fitting, "fit_through", broken)


def small(study):
    """The study with its claims set free of its settings, so that it can be run small."""
    config = yaml.safe_load(bundled_configs()[study].read_bytes())
    config["claims"] = [
        {**claim, "claim": f"{claim['claim']}.", "settings": {}} for claim in config["claims"]
    ]
    return config


def only(run, config, **keys):
    claims = [c for c in config["claims"] if c.get("holds", "").startswith(f"{run}.")]
    return {**config, "runs": {run: {**config["runs"][run], **keys}}, "claims": claims}


def verdicts(config):
    result = simlab.run(config, jobs=1, cache=False, quiet=True)
    return result.claims["verdict"].map(RANK)


SMALL_ROBUSTNESS = {"replicates": 100, "designs": [{"p": 5, "n": 33, "tables": 5}]}
BREAKS = {
    "conformity": (distances_ignore_the_covariance, lambda config: config),
    "robustness": (distances_depend_on_the_units, lambda c: {**c, **SMALL_ROBUSTNESS}),
    "screening": (every_sample_is_flagged, lambda config: only("simulated", config)),
    "wheat": (cars_keeps_the_smallest, lambda config: only("optimism", config, replicates=4)),
    "recovery": (regression_gives_truth_plus_noise, lambda c: {**c, "replicates": 25}),
    "varieties": (derived_traits_are_missed, lambda config: only("rva", config)),
    "regression": (curves_miss_their_points, lambda config: config),
}
EDITS = {
    "morris": ("np.sqrt(np.sum(1 / events))", "np.sqrt(1 / np.sum(events))"),
    "brown_forsythe": ("(3 * noise)", "noise"),
    "lilliefors": ("ddof=1", "ddof=0"),
}


@pytest.mark.parametrize("study", BREAKS)
def test_a_broken_method_gets_a_worse_verdict(study, monkeypatch):
    break_it, shrink = BREAKS[study]
    before = verdicts(config := shrink(small(study)))
    break_it(monkeypatch)
    after = verdicts(config)
    assert ((after > before) & (after != RANK["not checkable"])).any()
    assert (after == RANK["reproduced"]).sum() <= (before == RANK["reproduced"]).sum()


@pytest.mark.parametrize("study", EDITS)
def test_a_slip_in_a_rerun_is_found(study, cli, tmp_path):
    cli("init", study)
    code = tmp_path / f"{study}.py"
    code.write_text(code.read_text("utf-8").replace(*EDITS[study]), "utf-8")
    result = simlab.run(f"{study}.yaml", overrides={"replicates": 1000}, quiet=True)
    assert result.claims["verdict"].isin(["close", "differs"]).sum() >= 4


def test_every_study_is_broken_here():
    assert {*BREAKS, *EDITS, "mds", "pursuit"} == set(bundled_studies())


def test_each_published_figure_is_claimed_once():
    claims = [claim for study in bundled_studies() for claim in load_config(study).header.claims]
    figures = Counter(
        (claim.source.partition(",")[0], claim.published)
        for claim in claims
        if getattr(claim, "published", "")[-3:].isdigit()
    )
    assert [figure for figure, count in figures.items() if count > 1] == []
