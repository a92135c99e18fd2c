import ast
import re
import shlex
from pathlib import Path

import pytest

from tools.write_settings import wanted_files
from transparent_perception.cli import build_parser

ROOT = Path(__file__).parents[1]
OWNERS = {
    "ros": ("rclpy", "launch", "transparent_perception.ros"),
    "training": ("torch", "lightning", "transparent_perception.training"),
    "offline": ("rosbags", "mcap", "transparent_perception.offline"),
}


def test_imports_point_one_way():
    package = ROOT / "transparent_perception"
    files = {*package.rglob("*.py"), *(package / "training").rglob("*.py")} - {
        package / "commands.py"
    }
    for file in files:
        imported = []
        for node in ast.walk(ast.parse(file.read_text())):
            imported += [node.module] if isinstance(node, ast.ImportFrom) else []
            imported += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for layer, modules in OWNERS.items():
            if file.relative_to(package).parts[0] != layer:
                assert not [name for name in imported if name.startswith(modules)], file


def test_the_parameter_file_and_the_docs_show_the_declared_settings():
    for path, text in wanted_files().items():
        assert path.read_text() == text, "run: python -m tools.write_settings"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_the_docs_commands_parse_and_their_links_lead_somewhere(page):
    text = page.read_text().replace("\\\n", "")
    for line in re.findall(r"^(?:.*&& )?transparent-perception (.*)$", text, re.MULTILINE):
        assert build_parser().parse_args(shlex.split(line, comments=True)).command
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
