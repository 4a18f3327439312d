"""The manual's quick examples run as they are written, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A comment on the line before says why a block cannot run here.
BLOCK = re.compile(r"(?<!-->\n)^```(sh|python|json)\n(.*?)^```", re.M | re.S)


@pytest.mark.long
def test_the_tutorials_run(ligeia):
    path = f"{Path(os.environ['LIGEIA']).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": ligeia.folder, "check": True, "env": {**os.environ, "PATH": path}}
    for page in ("first-analysis", "python", "new-model"):
        script = ""
        for language, code in BLOCK.findall((ROOT / f"docs/{page}.md").read_text()):
            if file := re.match(r"(?://|#) (\w+\.\w+)\n", code):
                ligeia.write(file[1], code)
            elif language == "sh":
                subprocess.run(["sh", "-ec", code], **options)
            else:
                script += code
        subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", script], **options)
    assert (ligeia.folder / "result/report/report.html").exists()
    for result in ("result", "bump_result"):
        low, high = ligeia.summary(result)["parameters"]["H0"]["interval_90"]
        assert low < 70 < high


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
