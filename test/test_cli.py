import json

import pytest

from transparent_perception import __version__
from transparent_perception.cli import main


def test_demo_places_panes_and_objects_with_the_shipped_model(command, tmp_path):
    assert command("demo", "--out", tmp_path)[0] == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (
        summary["frames"]
        == summary["frames_placed_in_3d"]
        == summary["frames_with_flat_glass"]
        == 10
    )
    assert summary["instances"] >= 20 and not summary["notes"]
    assert (tmp_path / "overlays/demo.mp4").stat().st_size > 10_000


def test_bench_shows_each_stage(command):
    status, out, _ = command("bench", "--size", "320x240", "--repeats", "2")
    assert status == 0 and "2 instances" in out and "back to frame size" in out


def test_build_checks_the_model(command):
    status, out, _ = command("build", "--backend", "cpu")
    assert status == 0 and "self-check passed" in out


@pytest.mark.parametrize(
    "arguments",
    [[], ["run"], ["run", "a", "--out", "b", "--every", "x"], ["bench", "--size", "big"]],
)
def test_a_wrong_command_line_gives_one_line(capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert capsys.readouterr().err.count("\n") == 1


def test_the_version_is_the_manifests(request):
    assert (
        f"<version>{__version__}</version>" in (request.config.rootpath / "package.xml").read_text()
    )
