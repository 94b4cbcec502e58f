import random
import runpy
from decimal import Decimal

import pytest

import simlab
from simlab.engine.config.read import dump_yaml
from simlab.engine.config.resolve import load_config

SWEEP = "experiment: sweep\nfunction: study.py:simulate\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)


def settings(project, text, name="study.yaml"):
    return load_config(project.write(name, text)).resolved()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (SWEEP + "replicats: 5", 3, "unknown key 'replicats'. Did you mean 'replicates'?"),
        (SWEEP + "sed: 5", 3, "Did you mean 'seed'?"),
        ("experimnt: sweep", 1, "Did you mean 'experiment'?"),
        ("seed: 1\nexperiment: swep", 2, "Did you mean 'sweep'?"),
        (SWEEP + "replicates:\n  mcse: 1\n  maxx: 5", 5, "Did you mean 'max'?"),
        (SWEEP + "figures:\n  styl: slides", 4, "Did you mean 'style'?"),
        (SWEEP + "seed: 1\nseed: 2", 4, "duplicate key 'seed', first at line 3"),
        (SWEEP + "replicates: many", 3, "replicates: 'many' is not allowed. It should be a whole"),
        (SWEEP + "replicates: 0", 3, "greater than or equal to 1"),
        (SWEEP + "replicates: 2.5", 3, "a whole number"),
        (SWEEP + "replicates: {max: 5}", 3, "add the key 'replicates.mcse'"),
        (SWEEP + "seed: -1", 3, "seed: -1 is not allowed"),
        ("experiment: sweep", 1, "add the key 'function'"),
        ("experiment: sweep\nfunction: stdy.py:simulate", 2, "Did you mean 'study.py'?"),
        ("experiment: sweep\nfunction: os:system", 2, "as in study.py:simulate"),
        (SWEEP + "grid:\n  n: [1, 2, 1]", 4, "grid.n: 1 is listed 2 times"),
        (SWEEP + "grid:\n  n: []", 4, "at least one value"),
        (SWEEP + "grid:\n  n: {from: 5, to: 1}", 4, "never leads from 5 to 1"),
        (SWEEP + "grid:\n  n: {from: 1, to: 5, stp: 1}", 4, "Did you mean 'step'?"),
        (SWEEP + "grid:\n  n: {from: 0, to: 1, step: 1e-12}", 4, "may have 250,000 cells"),
        (SWEEP + "grid: {a: &x {from: 1, to: 999}, b: *x, c: *x}", 3, "the limit is 250,000"),
        (SWEEP + "grid: {mcse: [1]}", 3, "'mcse' has the name of a column"),
        (SWEEP + "grid: {m: [1]}", 2, "simulate(rng, n, shift) cannot be called with (rng, m)"),
        (SWEEP + "grid: {n: 2}\ncommon: m", 4, "no axis 'm'"),
        (SWEEP + "grid:\n\tn: 2", 4, "a tab indents this line"),
        (SWEEP + "grid: {n: [10，30]}", 3, "'，' is full-width"),
        (SWEEP + "seed：5\nreplicates: 3", 3, "'：' is full-width"),
        (SWEEP + "seed： 5", 3, "'：' is full-width"),
        (SWEEP + "seed:\xa05\nreplicates: 3", 3, "no-break space"),
        (SWEEP + "grid:\n\xa0\xa0n: 2", 4, "no-break space"),
        (SWEEP + "title: “mine”", 3, "curly"),
        (SWEEP + 'title: "C:\\data"', 3, "single quotes"),
        (SWEEP + "grid: {n: [1, 2}", 3, "brackets"),
        (SWEEP + "seed: !!python/object/apply:os.getpid []", 3, "tags such as"),
        (SWEEP + "---\nseed: 1", 3, "second document"),
        (SWEEP + "extends: study.yaml", 3, "leads back here"),
        (SWEEP + "extends: conformty", 3, "Did you mean 'conformity'?"),
        (SWEEP + "runs:\n  ../up: {}", 4, "cannot name a run"),
        (SWEEP + "grid: &x {n: *x}", 3, "no `&x` is complete"),
        (SWEEP + "grid: " + "[" * 50 + "]" * 50, 3, "nested 30 levels"),
        (SWEEP + f"a: &a {'[' * 20 + ']' * 20}\nb: {'[' * 20}*a{']' * 20}", 4, "nested 30 levels"),
        (SWEEP + "grid:\n  n: 10, 30", 4, "Put a list in brackets"),
        (SWEEP + "grid: {n: [1, .inf]}", 3, "finite numbers"),
        (SWEEP + f"grid: {{n: {10**30}}}", 3, "too large"),
        (SWEEP + "replicates: {mcse: inf}", 3, "finite number"),
        (SWEEP + "grid: {lam: 1}\nfixed: {lambda: 2}", 4, "also an axis"),
        (SWEEP + "files: ~$data.xlsx", 3, "there is no file"),
        (BOMB, 6, "passes 300,000 values"),
        ("", 1, "key: value"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_configs_stop_with_place_cause_and_remedy(project, cli, tmp_path, text, line, words):
    errors = cli("run", project.write("study.yaml", text), status=2).stderr
    assert f"study.yaml, line {line}: " in errors
    assert words in errors
    assert errors.count("\n") == 1
    assert not (tmp_path / "results").exists()


def test_scalars_follow_the_type_of_their_field(project):
    found = settings(
        project,
        SWEEP
        + "title: no\nlabel: 010\nseed: 010\nvectorised: no\nreplicates: {mcse: 1e-3, max: 1e6}\n"
        "fixed: {a: 010, b: 1e-3, c: no, d: '010', e: true, f: [1, x], g: −2, h: 1_0, i: 1:30}",
    )
    assert [found[key] for key in ("title", "label", "seed", "vectorised")] == [
        "no",
        "010",
        10,
        False,
    ]
    assert (found["replicates"]["mcse"], found["replicates"]["max"]) == (0.001, 10**6)
    assert list(found["fixed"].values()) == [
        10,
        0.001,
        "no",
        "010",
        True,
        [1, "x"],
        -2,
        "1_0",
        "1:30",
    ]


def test_ranges_are_decimal_and_include_their_end(project):
    choose = random.Random(0)
    for _ in range(30):
        first, step = (Decimal(choose.randint(1, 999)) / 1000 for _ in range(2))
        count = choose.randint(1, 200)
        axis = f"{{from: {first}, to: {first + count * step}, step: {step}}}"
        found = settings(project, f"{SWEEP}grid: {{x: {axis}}}")["grid"]["x"]
        assert found == [float(first + index * step) for index in range(count + 1)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_yaml_saved_on_windows(project, encoding):
    text = SWEEP + "title: 小麦，水稻：比较\ngrid:\n  n:\t[1, 2]\n"
    path = project.write("study.yaml", text)
    expected = load_config(path).resolved()
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_config(path).resolved() == expected
    assert expected["title"] == "小麦，水稻：比较"


def test_yaml_in_a_legacy_encoding_names_the_line(project):
    path = project.write("study.yaml", "")
    path.write_bytes((SWEEP + "title: 小麦").encode("gbk"))
    with pytest.raises(simlab.InputError, match=r"line 3: .* Save the file as UTF-8"):
        load_config(path)


def test_extends_merges_groups_and_keeps_each_files_paths(project):
    project.write("base.yaml", SWEEP + "grid: {n: {from: 1, to: 5, step: 2}, shift: [1]}\nseed: 3")
    text = "extends: ../base.yaml\ngrid: {n: {step: 4}, shift: null}"
    found = settings(project, text, "deeper/child.yaml")
    assert (found["grid"], found["seed"]) == ({"n": [1, 5]}, 3)
    assert found["function"] == f"{project.folder / 'study.py'}:simulate"


def test_a_fault_in_a_base_names_the_base(project):
    project.write("base.yaml", SWEEP + "seed: x")
    with pytest.raises(simlab.InputError, match=r"base\.yaml, line 3"):
        settings(project, "extends: base.yaml")


def test_a_resolved_config_resolves_to_itself(project):
    first = settings(
        project,
        SWEEP + "fixed: {a: '1e3', b: 1e-30, c: 'null', d: 'true', e: 'a，b', f: null, g: '−1'}\n"
        "figures: {style: slides}\nruns:\n  a: {grid: {n: [1, two]}}\n  b: {seed: 4}",
    )
    assert settings(project, dump_yaml(first), "again.yaml") == first


def test_set_overrides_keys_and_names_itself_in_errors(project, cli):
    config = project.config(grid={"n": 2}, replicates=5)
    cli("run", config, "--set", "grid.n=[3, 4]", "--seed", 9, "--out", "out", "--no-figures")
    stored = simlab.load("out").config
    assert (stored["grid"], stored["seed"]) == ({"n": [3, 4]}, 9)
    assert "--set seeed: unknown key" in cli("run", config, "--set", "seeed=1", status=2).stderr
    assert "KEY=VALUE" in cli("run", config, "--set", "seed", status=2).stderr


def test_a_study_shares_keys_and_overrides_reach_every_run(project):
    runs = {"small": {"grid": {"n": 1}}, "large": {"grid": {"n": 9}, "replicates": 7, "seed": 2}}
    path = project.config(replicates=5, runs=runs)

    def counts(**options):
        result = simlab.run(path, quiet=True, **options)
        return [result.summary[f"{run}.replicates"] for run in runs]

    assert counts() == [5, 7]
    assert counts(overrides={"replicates": 3}) == [3, 3]
    assert counts(overrides={"large.replicates": 4}) == [5, 4]


def test_empty_groups_merged_lists_and_infinity(project):
    text = SWEEP + "grid:\n#  n: 2\nclaims:\nfixed: {<<: [{a: 1}, {a: 2, b: -.inf}]}"
    found = settings(project, text)
    assert (found["grid"], found["fixed"]) == ({}, {"a": 1, "b": float("-inf")})
    assert settings(project, dump_yaml(found)) == found


def test_a_name_that_the_system_refuses_is_bad_input(project, cli):
    errors = cli("run", project.config(grid={"n": 2}), "--out", "x" * 300, status=2).stderr
    assert errors.count("\n") == 1


def test_a_dict_may_hold_an_imported_function_but_no_object_that_cannot_be_stored(project):
    function = runpy.run_path(str(project.folder / "study.py"))["simulate"]
    config = {"experiment": "sweep", "function": function, "grid": {"n": 2}, "replicates": 5}
    named = project.summary(grid={"n": 2}, replicates=5)
    assert simlab.run(config, quiet=True).tables["summary"].equals(named)
    with pytest.raises(simlab.InputError, match="holds a set"):
        simlab.run({**config, "fixed": {"shift": {1}}}, out=project.folder / "out")


def test_a_file_name_that_is_not_text_is_refused(project):
    with pytest.raises(simlab.InputError, match="Rename it"):
        simlab.run({"experiment": "sweep", "function": "\udcd1\udcd0.py:simulate"})
