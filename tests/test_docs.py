"""Each page of the manual runs from top to bottom in an empty folder."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:`([\w./-]+\.\w+)`:\n\n?)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
DECIMAL = re.compile(r"\d+\.\d+")


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def runnable(page):
    return any(
        kind == "python" or (kind == "sh" and re.search("^simlab ", text, re.MULTILINE))
        for _, kind, text in blocks(page)
    )


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.stem)
def test_the_commands_run_and_print_the_numbers_shown(page, cli, monkeypatch, capsys):
    monkeypatch.delenv("SIMLAB_DATA", raising=False)
    monkeypatch.delenv("COLUMNS", raising=False)  # A narrow terminal cuts the tables.
    namespace = {"__name__": "manual"}
    printed, stale = "", []
    for file, kind, text in blocks(page):
        if file and kind != "sh":
            Path(file).write_text(text, encoding="utf-8")
        elif kind == "python":
            exec(compile(text, page.name, "exec"), namespace)
            printed += capsys.readouterr().out
        elif kind == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("simlab "):
                    words = shlex.split(line.partition(" > ")[0], comments=True)
                    done = cli(*words[1:])
                    assert done.stdout
                    printed += done.output
        elif kind == "text" and printed:
            stale += sorted({*DECIMAL.findall(text)} - {*DECIMAL.findall(printed)})
    assert stale == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    pages = [page for page in PAGES[1:] if not page.name.startswith("simlab.")]
    assert [p.name for p in pages if p.relative_to(ROOT).as_posix() not in readme] == []


def test_the_config_reference_is_current(cli):
    stored = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert cli("schema", "--markdown").stdout == stored, (
        "simlab schema --markdown > docs/reference.md"
    )


def test_the_api_reference_is_current():
    for name, text in runpy.run_path(ROOT / "docs/api/generate.py")["pages"]().items():
        stored = (ROOT / "docs/api" / name).read_text(encoding="utf-8")
        assert stored == text, "python docs/api/generate.py"
