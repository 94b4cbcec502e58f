"""The result folder: writing one, and reading it back."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simlab import tables
from simlab.engine.config.read import dump_yaml
from simlab.engine.config.resolve import WORKBOOK_CELLS
from simlab.engine.manifest import MANIFEST, is_inside, read_manifest
from simlab.engine.output.figures import Drawn
from simlab.engine.output.stored_figures import figure_of
from simlab.engine.usercode.fingerprints import digest, file_digest
from simlab.errors import InputError
from simlab.report import ReportFigure, report_html
from simlab.results import Result, spanning

FORMAT = 1
ROOT_FILES = (MANIFEST, "config.yaml", "summary.json", "claims.csv", "report.html", "tables.xlsx")

type Figures = Mapping[str, Sequence[Drawn]]
"""Each result's figures, by its folder inside the whole: "" or "run/"."""


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, ensure_ascii=False, indent=2, default=str) + "\n")


def hashes(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


def write_data(result: Result, folder: Path) -> Result:
    """Write all that was computed. The result comes back with its layout in the manifest."""
    folder.mkdir(exist_ok=True)
    runs = {name: write_data(run, folder / name) for name, run in result.runs.items()}
    own = result.own_tables
    if own:
        (folder / "tables").mkdir()
    types = {
        stem: tables.write_csv(t, folder / "tables" / f"{stem}.csv") for stem, t in own.items()
    }
    for stem, caption in result.captions.items():
        if stem in own:
            tables.write_latex(own[stem], caption, folder / "tables" / f"{stem}.tex")
    if own:
        cells = result.config.get("workbook_cells", WORKBOOK_CELLS)
        tables.write_workbook(own, result.captions, folder / "tables.xlsx", most_cells=cells)
    for name, text in result.files.items():
        write_text(folder / name, text)
    write_text(folder / "config.yaml", dump_yaml(result.config))
    write_json(folder / "summary.json", result.summary)
    manifest = {
        "generator": "simlab",
        "format_version": FORMAT,
        "name": result.name,
        "title": result.title,
        "identity": _identity(result),
        **result.manifest,
        "config": result.config,
        "runs": list(runs),
        "tables": types,
        "claims": tables.write_csv(result.claims, folder / "claims.csv"),
        "text": {key: getattr(result, key) for key in _TEXTS},
        "other_files": list(result.files),
    }
    return replace(result, manifest=manifest, runs=runs)


_TEXTS = ("findings", "warnings", "captions", "methods", "label")


def _identity(result: Result) -> str:
    """Equal for two results only if one may replace the other: same settings, same data."""

    def settings(config: Mapping[str, Any]) -> dict[str, Any]:
        runs = {name: settings(run) for name, run in config.get("runs", {}).items()}
        looks = dict.fromkeys(("figures", "title", "description", "workbook_cells"))
        return {**config, "runs": runs, **looks}

    data = [
        entry["sha256"]
        for entry in result.manifest["inputs"]
        if entry["reading"].get("kind") not in ("code", "opened by code")
    ]
    return digest(json.dumps([settings(result.config), data], sort_keys=True).encode())


def write_presentation(
    result: Result, figures: Figures, folder: Path, path: str = ""
) -> tuple[Result, list[ReportFigure]]:
    """Add the figures, the report and, last, the manifest that lists every file."""
    folder.mkdir(exist_ok=True)
    runs, shown = {}, []
    for name, run in result.runs.items():
        runs[name], of_run = write_presentation(run, figures, folder / name, f"{path}{name}/")
        shown += [replace(figure, run=f"{name}/{figure.run}".rstrip("/")) for figure in of_run]
    drawn = figures.get(path, ())
    files = dict(result.manifest.get("files", {}))
    for figure in drawn:
        (folder / "figures").mkdir(exist_ok=True)
        for kind, content in figure.files.items():
            (folder / "figures" / f"{figure.name}.{kind}").write_bytes(content)
        shown.append(ReportFigure(figure.name, figure.caption, figure.preview, tuple(figure.files)))
    listed = [{"name": f.name, "caption": f.caption, "formats": list(f.files)} for f in drawn]
    files |= {**hashes(folder), "report.html": "", MANIFEST: ""}
    notices = dict.fromkeys(warning for figure in drawn for warning in figure.warnings)
    listed = listed if path in figures else result.manifest.get("figures", [])
    manifest = {**result.manifest, "figures": listed, "files": files}
    result = replace(result, manifest=manifest, runs=runs, warnings=[*result.warnings, *notices])
    write_text(folder / "report.html", report_html(result, shown))
    files["report.html"] = file_digest(folder / "report.html")
    del files[MANIFEST]
    write_json(folder / MANIFEST, manifest)
    return result, shown


def load(folder: str | os.PathLike[str]) -> Result:
    """Open a result folder. This runs no code and needs no input file.

    Parameters
    ----------
    folder : path
        A folder that this or an earlier release wrote.

    Returns
    -------
    Result
        What `simlab.run` gave, with the same column types.

    Examples
    --------
    >>> import simlab, tempfile
    >>> with tempfile.TemporaryDirectory() as out:
    ...     _ = simlab.run("regression", out=out, figures=False, quiet=True)
    ...     stored = simlab.load(out)
    >>> stored.to_frame()["parameter"].tolist()
    ['a', 'b', 'c']
    """
    folder = Path(folder)
    manifest = read_manifest(folder)
    if "tables" not in manifest:
        inside = sorted(path.parent.name for path in folder.glob(f"*/{MANIFEST}"))
        hint = f" Name one of the results in it: {', '.join(inside)}." if inside else ""
        raise InputError(f"{folder} is not a result folder: it has no run's {MANIFEST}.{hint}")
    try:
        if manifest["format_version"] > FORMAT:
            raise InputError(
                f"{folder} has format {manifest['format_version']}, and this simlab reads up to "
                f"{FORMAT}. Upgrade simlab."
            )
        return _read(folder, manifest)
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder} is incomplete or damaged ({type(error).__name__}: {error}). To make it "
            f"again: simlab run {folder / 'config.yaml'}"
        ) from None


def _read(folder: Path, manifest: dict[str, Any]) -> Result:
    for name in (*manifest["runs"], *manifest["tables"], *manifest["other_files"]):
        if not is_inside(name):
            raise ValueError(f"'{name}' lies outside the folder")
    runs = {name: load(folder / name) for name in manifest["runs"]}
    own = {
        "tables": {
            stem: tables.read_csv(folder / "tables" / f"{stem}.csv", types)
            for stem, types in manifest["tables"].items()
        },
        "summary": json.loads((folder / "summary.json").read_bytes()),
    }
    return Result(
        **(spanning(runs) if "runs" in manifest["config"] else own),
        **{key: manifest["text"][key] for key in _TEXTS},
        files={
            name: (folder / name).read_text(encoding="utf-8") for name in manifest["other_files"]
        },
        name=manifest["name"],
        title=manifest["title"],
        config=manifest["config"],
        claims=tables.read_csv(folder / "claims.csv", manifest["claims"]),
        manifest=manifest,
        runs=runs,
        folder=folder,
        draw=figure_of,
    )
