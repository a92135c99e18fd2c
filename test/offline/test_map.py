"""`map`, from the bag of a drive to files that are read here by map_server's rules."""

import json
import re
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image, ImageDraw
from pycocotools import mask as coco_masks
from scipy.spatial.transform import Rotation

from test.offline.bag_forms import results
from testbed.hall import (
    DOOR,
    FRONT,
    REAR,
    START,
    Tour,
    drift_and_return,
    pose_of,
    slam_map,
    write_drive,
)
from transparent_perception.cli import main
from transparent_perception.mapping.building.file import read_map


def loaded(path):
    """The middles of a map's occupied squares, as complex numbers; and its number of free ones."""
    about = yaml.safe_load(path.read_text())
    shades = (
        np.asarray(Image.open(path.with_name(about["image"])).convert("RGB")).mean(2)[::-1] / 255
    )
    chances = shades if about["negate"] else 1 - shades
    rows, columns = np.nonzero(chances > about["occupied_thresh"])
    x, y, yaw = about["origin"]
    places = (
        (columns + 0.5 + 1j * (rows + 0.5)) * about["resolution"] * np.exp(1j * yaw) + x + 1j * y
    )
    return places, (chances < about["free_thresh"]).sum()


def is_the_door(places):
    gaps = np.diff(np.sort([-0.6, *places.imag, 0.6]))
    return gaps.max() < 0.1 and abs(places.real).max() < 0.15 and abs(places.imag).max() < 0.75


def approach(tour, frames=14):
    for _ in range(frames):
        tour.move(0.08)
        yield {}


@pytest.fixture(scope="module")
def mapped(tmp_path_factory, toy_model):
    """A folder with the bag of a localised robot that drives towards a door, and its map."""
    folder, tour = tmp_path_factory.mktemp("mapped"), Tour(None, pose_of(-3), to_map=np.eye(4))
    write_drive(folder / "drive", tour, approach(tour))
    assert (
        main(["map", f"{folder}/drive", "--out", f"{folder}/out", "--model", str(toy_model)]) == 0
    )
    return folder


def test_a_drive_gives_its_glass_in_map_servers_format_and_frees_nothing(mapped):
    walls, free = loaded(mapped / "out/glass.yaml")
    assert is_the_door(walls) and not free and not (mapped / "out/bags").exists()
    figures = json.loads((mapped / "out/summary.json").read_text())["map"]
    assert figures["frame"] == read_map(mapped / "out/glass.npz")[1] == "map"
    assert figures["fixed_metres"] == pytest.approx(1.2, abs=0.25)


@pytest.mark.parametrize(("negate", "yaw", "picture"), [(0, 0, "a.pgm"), (1, 0.4, "a.png")])
def test_glass_is_drawn_into_a_copy_of_a_slam_map(command, mapped, tmp_path, negate, yaw, picture):
    Image.new("L", (90, 80), 0 if negate else 254).save(tmp_path / picture)
    about = {"image": picture, "resolution": 0.1, "origin": [-3, -5, yaw], "negate": negate}
    limits = {"occupied_thresh": 0.65, "free_thresh": 0.25}
    (slam := tmp_path / "a.yaml").write_text(yaml.safe_dump(about | limits))
    assert (
        command("map", mapped / "out/glass.npz", "--onto", slam, "--out", tmp_path / "out")[0] == 0
    )
    walls, free = loaded(tmp_path / "out/with_glass.yaml")
    assert abs(walls.real).max() < 0.16 and np.ptp(walls.imag) > 1.1
    assert free == 90 * 80 - len(walls) and not len(loaded(slam)[0])


def test_painted_doors_walls_and_gaps_are_read_back(command, mapped, tmp_path):
    folder = shutil.copytree(mapped / "out", tmp_path / "out")
    left, low, _ = yaml.safe_load((folder / "glass.yaml").read_text())["origin"]
    picture = Image.open(folder / "glass.png")
    for (x0, y0, x1, y1), colour in (
        ((-0.2, 0.8, 0.2, 0.2), "lime"),
        ((-0.2, -0.2, 0.2, -0.8), "white"),
        ((-1, 1, -0.5, 1), "black"),
    ):
        box = [((x - left) * 20, picture.height - (y - low) * 20) for x, y in ((x0, y0), (x1, y1))]
        ImageDraw.Draw(picture).rectangle(box, colour)
    picture.save(folder / "glass.png")
    status, _, err = command("map", mapped / "drive", "--out", folder, "--overwrite")
    assert status == 1 and "glass.png is not as a run wrote it" in err

    assert command("map", folder / "glass.yaml", "--out", tmp_path / "right")[0] == 0
    again = ["--extend", tmp_path / "right/glass.npz", "--out", tmp_path / "again"]
    assert command("map", mapped / "drive", *again)[0] == 0
    for name, lowest in (("right", -0.3), ("again", -0.7)):  # what was erased is seen again
        walls = loaded(tmp_path / name / "glass.yaml")[0]
        painted, door = walls[walls.real < -0.4], walls[walls.real > -0.4]
        assert np.ptp(painted.real) > 0.4 and abs(painted.imag - 1).max() < 0.12
        assert lowest < door.imag.min() < lowest + 0.2 and door.imag.max() < 0.3


def test_corrected_poses_take_the_place_of_tfs(command, tmp_path):
    tour, lines = Tour(None, pose_of(-3, 0.5, -0.2), to_map=pose_of(2, 1, 0.3)), []

    def noting():
        for number, how in enumerate(approach(tour)):
            turn = Rotation.from_matrix(tour.pose[:3, :3]).as_quat()
            line = " ".join(f"{n:.6f}" for n in (tour.now / 1e9, *tour.pose[:3, 3], *turn))
            lines.extend([line] * (number % 5 == 0))
            yield how

    bag, poses = write_drive(tmp_path / "drive", tour, noting()), tmp_path / "poses.txt"
    poses.write_text("\ufeff# stamp x y z qx qy qz qw\r\n" + "\r\n".join(lines))
    assert command("map", bag, "--poses", poses, "--out", tmp_path / "out")[0] == 0
    assert is_the_door(loaded(tmp_path / "out/glass.yaml")[0])
    for number, (text, said) in enumerate(
        [
            ("1 2 3", "Line 1"),
            ("5 0 0 0 0 0 0 1", "stamped from 5.0"),
            (f"{START / 1e9 + 0.1} 0 0 0 1 0 0 1", "--poses-of"),
        ]
    ):
        poses.write_text(text)
        status, _, err = command(
            "map", bag, "--poses", poses, "--out", tmp_path / str(number), "--end", 0.2
        )
        assert status == 1 and said in err and not (tmp_path / f"{number}/glass.npz").exists()


@pytest.mark.parametrize("source", ["bag", "onto", None])
def test_a_drive_during_slam_is_laid_on_slams_corrected_map(command, tmp_path, source):
    tour, grid = Tour(None, pose_of(-7.8)), slam_map(START + 6 * 10**9)
    last = {"/map": grid} if source == "bag" else {}
    bag = write_drive(tmp_path / "drive", tour, drift_and_return(tour), last=lambda: last)
    shades = np.where(np.reshape(grid.data, (grid.info.height, -1)) == 100, 0, 205)
    Image.fromarray(shades[::-1].astype(np.uint8)).save(tmp_path / "slam.pgm")
    origin = [grid.info.origin.position.x, grid.info.origin.position.y, 0]
    (tmp_path / "slam.yaml").write_text(f"{{image: slam.pgm, resolution: 0.05, origin: {origin}}}")
    onto = ["--onto", tmp_path / "slam.yaml"] * (source == "onto")
    assert command("map", bag, *onto, "--out", tmp_path / "out")[0] == 0
    fixed = read_map(tmp_path / "out/glass.npz")[0].fixed_and_doors()[0]
    assert len(fixed) > 20 and abs(np.median(fixed.real) - (0 if source else 0.4)) < 0.1
    path = re.search(r'class="track" points="(.*?)"', (tmp_path / "out/report.html").read_text())
    xs = [int(point.split(",")[0]) / 100 for point in path[1].split()]
    assert max(xs) - xs[0] == pytest.approx(5.75 if source else 6.15, abs=0.12)


def test_every_camera_and_the_lidar_are_used_and_odometry_where_there_is_no_map(command, tmp_path):
    tour = Tour(None, pose_of(-1.5, 0, np.pi), to_odometry=np.eye(4))
    bag = write_drive(
        tmp_path / "a", tour, approach(tour), {"front": FRONT, "rear": REAR}, lidar=True
    )
    status, _, err = command("map", bag, "--out", tmp_path / "map", "--no-use-depth")
    assert status == 0 and "so the map is in 'odom'" in err
    assert is_the_door(loaded(tmp_path / "map/glass.yaml")[0])

    cameras = ["--cameras", "rear", "ahead=/front/image", "--end", 0.35]
    assert command("run", bag, "--out", tmp_path / "out", *cameras)[0] == 0
    topics = results(tmp_path / "out")[1]
    assert len(topics["rear/labels"]) == len(topics["ahead/depth_repaired/image"]) == 4
    assert len(topics["scan"]) == 8 and topics["scan"][-1].ranges[0] == pytest.approx(1.8, abs=0.1)
    status, _, err = command("run", bag, "--out", tmp_path / "other", "--cameras", "side")
    assert status == 1 and "side=TOPIC, with one of: /front/image, /rear/image" in err


def test_frames_that_the_map_contradicts_come_first_with_its_labels(
    command, tmp_path, toy_segmenter
):
    tour, truths = Tour(None, pose_of(-4.3), to_map=np.eye(4)), {}

    def drive():
        """It sees glass that is not there, drives through it, and then misses the door a while."""
        for number in range(30):
            tour.move(0.1)
            tour.glass = [DOOR]
            truths[tour.now] = toy_segmenter(tour.shot().rgb).surfaces
            tour.glass = [DOOR, (-3, -0.4, -3, 0.4)]
            yield {"missed": number in (24, 25, 26)}

    assert (
        command("map", write_drive(tmp_path / "a", tour, drive()), "--out", tmp_path / "out")[0]
        == 0
    )
    page = (tmp_path / "out/report.html").read_text()
    assert page.index("drove through this glass") < page.index("mapped glass is missed")
    coco = json.loads((tmp_path / "out/to_label/instances.json").read_text())
    for image, least in zip(coco["images"][:2], (0, 0.85), strict=True):
        masks = [a["segmentation"] for a in coco["annotations"] if a["image_id"] == image["id"]]
        glass = sum(map(coco_masks.decode, masks), np.zeros(FRONT.shape)) > 0
        truth = truths[int(image["file_name"][-23:-4])]
        assert (glass & ~truth).mean() < 0.02 and (glass & truth).sum() >= least * truth.sum()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.npz", "nothing", "no glass map"),
        ("a.yaml", "image: a.png", "a.npz is missing"),
        ("a.jpg", "nothing", "is not one bag"),
    ],
)
def test_an_input_that_is_no_drive_or_map_is_named(command, tmp_path, name, content, said):
    (tmp_path / name).write_text(content)
    status, _, err = command("map", tmp_path / name, "--out", tmp_path / "out")
    assert status == 1 and said in err and not (tmp_path / "out").exists()
