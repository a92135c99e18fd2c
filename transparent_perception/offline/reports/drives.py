"""A drive as its report's script takes it. Places are whole centimetres, with y downwards."""

import base64
from typing import Any

import numpy as np

from transparent_perception.mapping.building.cells import Building
from transparent_perception.mapping.building.level import as_points, squares
from transparent_perception.offline.maps.moments import Moment, Moments

_DOT = 0.08  # metres between the dots that glass is drawn with
_MARGIN = 2 + 2j  # metres


def drive_section(
    name: str,
    frame: str,
    building: Building,
    moments: Moments,
    first: int,
    spells: list[dict[str, Any]],
) -> dict[str, Any]:
    fixed, doors = building.fixed_and_doors()
    path = np.array([stance.pose.place for stance in moments.path], complex)
    origin = complex(np.round(path[0])) if len(path) else 0j  # a browser draws in single precision

    def points(places: np.ndarray) -> list[list[int]]:
        return np.round(100 * as_points((places - origin).conj())).astype(int).tolist()

    def dots(places: np.ndarray) -> str:
        thinned = places[np.unique(squares(places, _DOT), return_index=True)[1]]
        return "".join(f"M{x} {y}h0" for x, y in points(thinned))

    def shown(moment: Moment) -> dict[str, Any]:
        seconds, pose, glimpse = (moment.time - first) / 1e9, moment.pose, moment.glimpse
        reasons = (s["reason"] for s in spells if s["start"] <= seconds + 1e-3 <= s["end"] + 1e-3)
        return {
            "seconds": round(seconds, 2),
            "camera": moment.camera,
            "blind": next(reasons, ""),
            "overlay": base64.b64encode(moment.overlay).decode(),
            "depth": base64.b64encode(moment.depth).decode(),
            "robot": pose
            and [*points(np.array([pose.place]))[0], -round(np.angle(pose.turn, True))],
            "seen": dots(pose(glimpse.glass["place"].astype(complex))) if pose and glimpse else "",
        }

    whole = np.concatenate([fixed, doors, path, [origin]])
    corners = np.array(points(np.append(whole - _MARGIN, whole + _MARGIN)))
    last = max((moments.kept[-1].time - first) / 1e9, 1e-3)
    return {
        "name": name,
        "frame": frame if len(path) else "",
        "box": [*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist()],
        "fixed": dots(fixed),
        "doors": dots(doors),
        "path": " ".join(f"{x},{y}" for x, y in points(path)),
        "seconds": last,
        "blind": "".join(f"M{s['start']} 0H{s['end']}" for s in spells),
        "cameras": sorted({moment.camera for moment in moments.kept}),
        "moments": [shown(moment) for moment in moments.kept],
    }
