"""A camera's lens and, where it is known, its pose over the floor."""

import functools
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from transparent_perception.errors import UserError

_DISTORTION_LENGTHS = (0, 4, 5, 8)  # none, plumb bob without and with k3, rational


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. The optical frame has x right, y down and z forward."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # OpenCV's k1, k2, p1, p2, k3...
    # (4, 4), from the optical frame to a frame whose z = 0 is the floor, with z up; metres.
    pose: np.ndarray | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        numbers = [self.fx, self.fy, self.cx, self.cy, *self.distortion]
        if not (np.isfinite(numbers).all() and self.fx > 0 and self.fy > 0):
            raise UserError(
                f"The focal lengths are {self.fx} and {self.fy}, or a coefficient is not a number. "
                "Calibrate the camera."
            )
        if len(self.distortion) not in _DISTORTION_LENGTHS:
            raise UserError(f"{len(self.distortion)} distortion coefficients: give 4, 5 or 8.")
        if self.pose is not None and np.shape(self.pose) != (4, 4):
            raise UserError("A camera's pose must be a 4x4 matrix. Camera.over_floor makes one.")
        distortion = tuple(map(float, self.distortion)) if any(self.distortion) else ()
        object.__setattr__(self, "distortion", distortion)

    def over_floor(self, height: float, pitch: float = 0.0) -> "Camera":
        """This camera `height` metres over the floor, tilted down by `pitch` radians."""
        eye = np.array([0, 0, height])
        return replace(self, pose=looking_at(eye, eye + (np.cos(pitch), 0, -np.sin(pitch))))

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def rays(self, shape: tuple[int, ...]) -> np.ndarray:
        """(H, W, 3) float32, read-only: the point that each pixel sees at a depth of 1 m."""
        return _rays(replace(self, pose=None), shape[0], shape[1])

    def project(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) in the optical frame, in front of the camera -> (N, 2) pixel x and y."""
        x, y = points[:, 0] / points[:, 2], points[:, 1] / points[:, 2]
        if self.distortion:  # cv2.projectPoints is ten times slower: it also makes Jacobians
            k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, 0, 0, 0, 0)[:8]
            r = x * x + y * y
            gain = (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)))
            x, y = (
                x * gain + 2 * p1 * x * y + p2 * (r + 2 * x * x),
                y * gain + 2 * p2 * x * y + p1 * (r + 2 * y * y),
            )
        return np.column_stack([x * self.fx + self.cx, y * self.fy + self.cy])

    def pixels(self, points: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
        """For points (..., 3): whether each is in view, and if so its row and its column."""
        rays = self.rays(shape)
        # A lens model folds back outside the view, so what is far outside is not projected.
        widest = 1.1 * np.abs(rays[[0, 0, -1, -1], [0, -1, 0, -1], :2]).max()
        seen = np.maximum(np.abs(points[..., 0]), np.abs(points[..., 1])) < widest * points[..., 2]
        where = np.zeros((*seen.shape, 2), int)
        where[seen] = self.project(points[seen]).round()
        columns, rows = where[..., 0], where[..., 1]
        seen &= (columns >= 0) & (columns < shape[1]) & (rows >= 0) & (rows < shape[0])
        return seen, rows * seen, columns * seen


def looking_at(eye: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The pose of an optical frame at `eye` that faces `target`, with a level x axis."""
    forward = (target - eye) / np.linalg.norm(target - eye)
    heading = np.arctan2(forward[1], forward[0])
    right = np.array([np.sin(heading), -np.cos(heading), 0])
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, eye])
    return pose


def transformed(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (..., 3) through a (4, 4) pose."""
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


@functools.lru_cache(maxsize=4)
def _rays(camera: Camera, height: int, width: int) -> np.ndarray:
    xs, ys = cv2.initInverseRectificationMap(
        camera.matrix,
        np.array(camera.distortion),
        np.eye(3),
        np.eye(3),
        (width, height),
        cv2.CV_32F,
    )
    rays = np.dstack([xs, ys, np.ones_like(xs)])
    rays.flags.writeable = False
    return rays
