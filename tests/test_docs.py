"""The docs and the help text. A page's `console` examples run in order, in one folder."""

import doctest
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from dopkit.cli import COMMANDS, app
from dopkit.cli.usage import COMMAND_GROUPS, EXAMPLES

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(r"^```console\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE = re.compile(r"^`([\w.]+)`:\n\n```\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "name", [n for n, path in PAGES.items() if b"```console" in path.read_bytes()]
)
def test_console_examples(name, tmp_path):
    page = PAGES[name].read_text("utf-8")
    for file, content in FILE.findall(page):
        (tmp_path / file).write_text(content, "utf-8")
    for example in re.split(r"^\$ ", "".join(BLOCK.findall(page)), flags=re.MULTILINE)[1:]:
        command, _, expected = example.partition("\n")
        script = f'set -o pipefail; dopkit() {{ "$PYTHON" -m dopkit "$@"; }}; {command}'
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PYTHON": sys.executable},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        shown = done.stdout.rstrip() + "\n" * bool(done.stdout)
        assert doctest.OutputChecker().check_output(expected, shown, doctest.ELLIPSIS), shown


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for file, anchor in re.findall(
        r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", PAGES[name].read_text("utf-8")
    ):
        target = (PAGES[name].parent / file if file else PAGES[name]).read_text("utf-8")
        headings = re.findall("^#+ (.*)", target.lower(), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings
        ]


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text("utf-8")
    assert [path.name for path in ROOT.glob("docs/*.md") if f"docs/{path.name}" not in readme] == []


def test_the_site_shows_every_public_name_and_needs_no_network(tmp_path):
    pytest.importorskip("mkdocstrings")
    build = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    for package in ("dopkit", "treebanks", "pcfg", "dop", "ngrams"):
        page = (tmp_path / "api" / f"{package}.html").read_text("utf-8")
        shown = re.findall(rf'<h2 id="{package}\.(\w+)"', page)
        assert sorted(shown) == sorted(importlib.import_module(package).__all__)
        assert not re.search(r'<(script|link|img)[^>]* (src|href)="(https?:)?//', page)


def test_help_groups_the_commands_by_job(dopkit):
    sections = re.findall(r"^(\w[\w ]*):\n((?:  .*\n)+)", dopkit("--help").stdout, re.MULTILINE)
    listed = {job: [line.split()[0] for line in rows.splitlines()] for job, rows in sections}
    del listed["Options"]
    assert listed == {job: list(summaries) for job, summaries in COMMAND_GROUPS.items()}
    assert sorted(COMMANDS) == sorted({name.split()[0] for name in EXAMPLES if name})


@pytest.mark.parametrize(("args", "imported"), [(["--help"], set()), (["draw", "-h"], {"draw"})])
def test_only_the_command_that_runs_is_imported(args, imported):
    script = "import sys, dopkit.cli; dopkit.cli.app(standalone_mode=False); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, *args], text=True).split()
    assert {name for name in COMMANDS if f"dopkit.cli.{name}" in modules} == imported


def test_every_command_has_examples_that_use_its_own_options():
    pending = [("", typer.main.get_command(app))]
    for name, command in pending:
        names = command.list_commands(None) if hasattr(command, "commands") else []
        below = {own: command.get_command(None, own) for own in names}
        pending += [(f"{name} {own}".strip(), child) for own, child in below.items()]
        assert EXAMPLES[name][0] in command.epilog
        known = {option for parameter in command.params for option in parameter.opts}
        for example in () if below else EXAMPLES[name]:
            assert not example.startswith(name) or known >= set(
                re.findall(r" (--?[a-z-]+)", example)
            )
    assert len(pending) == len(EXAMPLES)
