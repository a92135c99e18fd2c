from dataclasses import replace

import cv2
import numpy as np
import pytest

from testbed.costmap import FREE
from testbed.hall import CAMERA, DOOR, WALLS, Tour, pose_of
from transparent_perception import Segmentation
from transparent_perception.geometry.camera import Camera, transformed
from transparent_perception.geometry.scene import scene_of
from transparent_perception.mapping.beams import BEAMS, DIRECTIONS
from transparent_perception.mapping.lidar import walls_of, with_lidar
from transparent_perception.mapping.pitch import Pitch
from transparent_perception.mapping.sight import evidence_of
from transparent_perception.settings import LocatorSettings

PLAIN = LocatorSettings(use_depth=False, lidar="/scan")
AHEAD = BEAMS // 2


def tilted(shot):
    """TF is a degree off, as a camera's bracket often is."""
    pose = Camera(1, 1, 0, 0).over_floor(CAMERA.pose[2, 3], np.radians(1)).pose
    pose[:3, 3] = CAMERA.pose[:3, 3]
    return replace(shot, camera=replace(shot.camera, pose=pose))


@pytest.mark.parametrize(("side", "yaw"), [(0, 0), (0, 0.3), (1.5, -0.5), (-2.1, 0.6)])
def test_a_lidar_places_a_plain_cameras_pane_within_5_cm_at_3_m(toy_segmenter, side, yaw):
    errors = []
    for settings in (replace(PLAIN, lidar=""), PLAIN):
        tour = Tour(toy_segmenter, pose_of(-np.sqrt(9 - side**2), side, yaw), settings)
        tour.steps(3, fault=tilted)
        errors.append(abs(tour.obstacles[:, 0]).max())
    assert errors[1] < 0.05 < errors[0] and tour.door_is_marked()


def test_a_lidar_places_glass_whose_floor_line_is_hidden(toy_segmenter, monkeypatch):
    monkeypatch.setattr("transparent_perception.geometry.panes.fit_runs", lambda *_: [])
    tour = Tour(toy_segmenter, pose_of(-1.2), PLAIN)
    tour.steps(3)
    assert abs(tour.obstacles[:, 0]).max() < 0.05 and tour.door_is_marked()


@pytest.mark.parametrize("glints", [False, True])
def test_a_glint_confirms_glass_a_frame_sooner(toy_segmenter, glints):
    tour = Tour(toy_segmenter, pose_of(-2), LocatorSettings(lidar="/scan"), glints=glints)
    tour.steps(2)
    assert tour.door_is_marked() == glints


def test_with_a_lidar_a_plain_camera_frees_the_way_up_to_walls_and_keeps_what_they_hide(
    before_door,
):
    tour = before_door(2.5, settings=PLAIN)
    tour.update_costmap()
    free = tour.costmap.centres(FREE)
    assert free[:, 0].max() < 0.05 and abs(free[:, 1]).max() > 1.2
    tour.walls = [*WALLS, (-1, -1, -1, 1)]
    tour.steps(12)
    assert tour.glass == [DOOR] and tour.door_is_marked()


def test_a_lidar_that_tf_lacks_is_named_and_the_camera_goes_on(before_door):
    tour = before_door(2, settings=replace(PLAIN, lidar=""))
    tour.locator.scans.add(tour.scan())
    tour.step()
    assert "TF does not connect 'lidar'" in tour.locator.scans.fault
    assert tour.door_is_marked(0.3) and not tour.blind


def seen(windows, hits=None, pitch=None):
    """A plain camera's evidence of panes that face it: each a range, two sides and two heights."""
    camera, mask = Camera(212, 212, 159.5, 119.5).over_floor(0.5), np.zeros((240, 320), np.uint8)
    for x, right, left, low, high in windows:
        corners = transformed(
            np.linalg.inv(camera.pose), np.array([(x, left, high), (x, right, low)])
        )
        cv2.rectangle(mask, *camera.project(corners).round().astype(int).tolist(), 1, -1)
    scene = scene_of(Segmentation.from_labels(mask), None, camera)
    walls = None if hits is None else walls_of(hits, camera)
    evidence = evidence_of(scene, camera, 1.5, 0.8, walls=walls)
    return evidence if hits is None else with_lidar(evidence, hits, walls, pitch or Pitch())


def across(x, right, left):
    ys = np.arange(right, left, 0.02)
    return np.column_stack([np.full_like(ys, x), ys])


def test_a_window_is_an_obstacle_at_the_wall_under_it_and_not_beyond():
    window = [(2, -0.6, 0.6, 0.25, 2)]
    assert seen(window).ranges[AHEAD] > 3
    evidence = seen(window, across(2, -2, 2))
    assert evidence.ranges[AHEAD] == pytest.approx(2, abs=0.05) and not evidence.placed[AHEAD]


def test_someone_before_a_panes_edge_is_not_taken_for_its_frame():
    frame, person = across(3, -0.66, -0.6), across(2.4, 0.48, 0.9)
    evidence = seen([(3, -0.6, 0.6, 0.035, 2)], np.vstack([frame, person]))
    glass = np.isfinite(evidence.ranges)
    assert abs(evidence.ranges[glass] * DIRECTIONS[glass, 0] - 3).max() < 0.05


@pytest.mark.parametrize(("low", "high", "gone"), [(0.6, 0.8, True), (0.6, 2, False)])
def test_a_speck_of_distant_glass_keeps_no_doorway_blocked_but_half_a_door_does(low, high, gone):
    sides = [(1.4, -1.2, -0.6, 0.035, 2), (1.4, 0.6, 1.2, 0.035, 2)]
    evidence = seen([*sides, (1.4, -0.5, 0.5, low, high)], across(9, -6, 6))
    missing, there = evidence.look_for(np.array([[1.4, 0, 0]]), np.array([[0, 1.5]]))
    assert missing[0] == gone and there[0] != gone


def test_a_plain_camera_places_glass_by_its_floor_line_where_no_plane_fits(monkeypatch):
    monkeypatch.setattr("transparent_perception.geometry.panes.fit_runs", lambda *_: [])
    evidence = seen([(3, -0.6, 0.6, 0.035, 2)])
    assert evidence.placed[AHEAD] and evidence.ranges[AHEAD] == pytest.approx(3, rel=0.05)


def test_framed_panes_teach_how_far_off_a_frameless_one_is():
    pitch, posts = Pitch(), np.vstack([across(2, -0.66, -0.6), across(2, 0.6, 0.66)])
    frameless = [(3, -0.6, 0.6, 0.12, 2)], across(9, -6, 6), pitch  # on a high rail
    assert seen(*frameless).ranges[AHEAD] > 3.5
    seen([(2, -0.6, 0.6, 0.12, 2)], posts, pitch)
    assert 2.7 < seen(*frameless).ranges[AHEAD] < 3.05
