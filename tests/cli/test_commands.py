import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import simlab
from simlab.engine.config.catalogue import bundled_configs, bundled_experiments
from simlab.engine.config.resolve import load_config

COMMANDS = [name for name, listing in bundled_experiments().items() if listing.is_command]


def modules_after(*arguments, cwd=None):
    """The top-level modules that a command loads."""
    code = (
        "import atexit, sys; from simlab.cli import main;"
        "atexit.register(lambda: print(*{name.split('.')[0] for name in sys.modules})); main()"
    )
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, cwd=cwd)
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    assert not modules_after("--help") & {"numpy", "pydantic", "pandas", "yaml", "rich"}


def test_a_small_job_starts_no_pool_and_loads_no_plotting(tmp_path):
    small = ("--set", "replicates=2", "--set", "grid.n=5", "--no-figures")
    loaded = modules_after("run", "t_interval", *small, cwd=tmp_path)
    assert not loaded & {"joblib", "matplotlib", "distributed"}


def test_help_and_list_name_everything(cli):
    assert set(COMMANDS) >= {"score", "screen", "pls", "predict", "fit", "mds", "rank", "grade"}
    assert all(f"  {name} " in cli("--help").stdout for name in COMMANDS)
    listing = cli("list").stdout
    assert all(f"  {name} " in listing for name in (*bundled_configs(), *bundled_experiments()))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_parameter_is_an_option(cli, name):
    from simlab.engine.config.experiment import find_experiment

    text = cli(name, "--help").stdout
    for key, field in find_experiment(name).parameters.model_fields.items():
        assert field.description
        assert key == "data" or f"--{(field.alias or key).replace('_', '-')} " in text


def test_options_are_named_in_errors(cli):
    screen = ("screen", "bundled:tecator.csv", "--response", "fat")
    assert "--models: 'lots' is not allowed" in cli(*screen, "--models", "lots", status=2).stderr
    assert "there is no file" in cli("screen", "absent.csv", "--response", "y", status=2).stderr
    assert "Did you mean 'screening'?" in cli("reproduce", "screenin", status=2).stderr
    assert not Path("results").exists()


def test_a_command_is_the_same_run_as_its_config(cli):
    done = cli(
        "screen", "bundled:tecator.csv", "--response", "fat", "--models", 100, "--no-figures"
    )
    assert str(Path("results/screen-tecator/report.html")) in done.stdout
    config = {
        "experiment": "screen",
        "data": "bundled:tecator.csv",
        "response": "fat",
        "models": 100,
    }
    samples = simlab.run(config, quiet=True).tables["samples"]
    assert samples.equals(simlab.load("results/screen-tecator").tables["samples"])


def test_init_starts_a_sweep_that_runs_and_overwrites_nothing(cli):
    cli("init", "mine")
    cli("run", "mine.yaml", "--set", "replicates=5", "--no-figures")
    assert simlab.load("results/mine").summary["cells"] == 15
    assert "exists already" in cli("init", "mine", status=2).stderr


def test_init_starts_a_comparison_that_agrees_with_theory(cli):
    cli("init", "compare", "--out", "study.yaml")
    cli("run", "study.yaml", "--set", "grid.n=50", "--no-figures")
    rows = simlab.load("results/study").tables["performance"].query("measure == 'bias'")
    biased = rows[rows["value"].abs() > 4 * rows["mcse"]]
    assert set(biased["scenario"]) == {"selected"}
    assert biased["method"].tolist() == ["Change", "Final score"]


@pytest.mark.parametrize("name", sorted({*bundled_experiments(), *bundled_configs()}))
def test_a_starter_is_valid_or_names_the_key_to_fill_in(cli, name):
    cli("init", name)
    text = Path(f"{name}.yaml").read_text(encoding="utf-8")
    assert "# " in text
    if "# Required." in text or "supplied:" in text.partition("runs:")[0]:
        assert f"{name}.yaml, line " in cli("run", f"{name}.yaml", "--data", ".", status=2).stderr
    else:
        assert load_config(f"{name}.yaml").name == name


def test_the_schema_takes_the_bundled_configs_and_rejects_slips(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").stdout))
    validator.check_schema(validator.schema)
    for path in bundled_configs().values():
        validator.validate(yaml.safe_load(path.read_bytes()))
    assert not validator.is_valid({"experiment": "conformity", "calibraton": {}})
    assert not validator.is_valid({"experiment": "conformity", "distribution": "cauchy"})
    assert not validator.is_valid({"runs": {"a": {"experiment": "sweep", "replicates": "many"}}})


@pytest.mark.parametrize("name", COMMANDS)
def test_no_parameter_takes_the_flag_of_a_shared_option(name):
    from simlab.cli.table_command import table_command

    flags = [flag for one in table_command(name).params for flag in one.opts + one.secondary_opts]
    assert len(flags) == len(set(flags))
