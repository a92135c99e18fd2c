import contextlib
import json
import pickle
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from test import exports
from testbed.labelled import write_folder
from transparent_perception import UserError
from transparent_perception.datasets.files import unpacked
from transparent_perception.datasets.folder import LabelledFolder
from transparent_perception.datasets.formats.mask_images import read_table
from transparent_perception.datasets.naming import ClassMap, Naming
from transparent_perception.segmenting.model.classes import DEFAULT_CLASSES


def read(root):
    return LabelledFolder(root, Naming(DEFAULT_CLASSES, ClassMap([("flask", "bottle")])))


def assert_right(folder, numbers):
    seen = []
    for sample in folder:
        (number,) = [n for n in numbers if (exports.photo(n) == sample.image).all()]
        truth = exports.labels(number)
        assert (sample.labels == np.where(truth > 1, truth, 254)).all()  # panes were not labelled
        assert sorted(sample.mask_labels) == [2, 3] and not len(sample.ignored)
        assert all(
            (mask == (truth == n)).all()
            for mask, n in zip(sample.masks, sample.mask_labels, strict=True)
        )
        seen.append(number)
    assert sorted(seen) == list(numbers)


@pytest.mark.parametrize("zipped", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("form", exports.FORMS, ids=lambda form: form.__name__)
def test_every_tools_export_gives_each_photo_its_own_masks(tmp_path, form, zipped):
    form((export := tmp_path / "export") / "my project", 4)
    exports.save(export / "__MACOSX/my project/data.yaml", "\0")
    if zipped:
        export = Path(shutil.make_archive(str(export), "zip", export))
    with unpacked(export, tmp_path) as root:
        assert_right(folder := read(root), range(4))
        assert_right(pickle.loads(pickle.dumps(folder)), range(4))  # as training's workers get it


@pytest.mark.parametrize(
    ("form", "part"),
    [
        (exports.roboflow_yolo, "val"),
        (exports.cvat_yolo, "images/val"),
        (exports.roboflow_coco, "val"),
        (exports.roboflow_masks, "val"),
        (exports.cvat_coco, "annotations/instances_val.json"),
    ],
)
@pytest.mark.parametrize("from_inside", [False, True])
def test_one_split_can_be_named(tmp_path, monkeypatch, form, part, from_inside):
    form(tmp_path, 4)
    path = tmp_path / part
    monkeypatch.chdir(path if path.is_dir() else path.parent)
    assert_right(read(path.relative_to(Path.cwd()) if from_inside else path), [2, 3])


def test_a_zip_from_powershell_has_backslashes(tmp_path):
    exports.roboflow_yolo(root := tmp_path / "a", 4)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in root.rglob("*.*"):
            archive.write(path, str(path.relative_to(root)).replace("/", "\\"))
    with unpacked(tmp_path / "a.zip") as root:
        assert_right(read(root), range(4))


def test_a_conversion_beside_its_export_is_not_read_again(tmp_path):
    exports.labelme(tmp_path, 4)
    exports.roboflow_yolo(tmp_path / "converted", 4)
    assert_right(folder := read(tmp_path), range(4))
    assert "Left out" in folder.notes[1] and "YOLO" in folder.notes[1]


def test_other_photos_of_the_same_names_are_no_conversion(tmp_path):
    exports.label_studio_yolo(tmp_path / "a", 3)
    exports.cvat_masks(tmp_path / "b", 3)
    for number in range(3):
        exports.save(tmp_path / f"a/images/{number}.png", exports.photo(number + 1))
    assert len(read(tmp_path)) == 6


def test_an_empty_mask_may_have_the_size_that_its_photo_had_before_roboflow(tmp_path):
    exports.roboflow_masks(tmp_path, 3)
    exports.save(tmp_path / "train/0_mask.png", np.zeros((9, 16), np.uint8))
    assert np.array_equal(read(tmp_path)[0].labels, np.full((240, 320), 254))


def test_results_runs_and_hidden_folders_inside_an_export_are_not_labels(tmp_path):
    exports.roboflow_coco(tmp_path, 4)
    for folder, names in {
        "runs/a": ["recipe.yaml"],
        "out": ["summary.json"],
        ".old": [],
    }.items():
        write_folder(tmp_path / folder)
        for name in names:
            (tmp_path / folder / name).write_text('{"program": "transparent_perception"}')
    (tmp_path / "train/up").symlink_to(tmp_path)
    assert_right(read(tmp_path), range(4))


@pytest.mark.parametrize(
    ("form", "name"), [(exports.cvat_coco, "frame_000001.png"), (exports.cvat_xml, "1.png")]
)
def test_a_photo_that_its_split_lacks_is_not_taken_from_another(tmp_path, form, name):
    form(tmp_path, 4)
    (tmp_path / "images/train" / name).unlink()
    with pytest.raises(UserError, match=name):
        read(tmp_path)


def test_two_photos_of_one_name_are_not_guessed_between(tmp_path):
    exports.save(tmp_path / "result.json", exports.coco([0], "{}.png".format))
    for folder in "ab":
        exports.save(tmp_path / folder / "0.png", exports.photo(0))
    assert_right(read(tmp_path), [0])  # they are copies
    exports.save(tmp_path / "b/0.png", exports.photo(1))
    with pytest.raises(UserError, match="could mean .*a/0.png or .*b/0.png"):
        read(tmp_path)


def test_photos_without_labels_are_empty_to_yolo_and_named_elsewhere(tmp_path):
    exports.label_studio_yolo(tmp_path / "a", 4)
    (tmp_path / "a/labels/3.txt").unlink()
    exports.save(tmp_path / "a/plots/curve.png", exports.photo(0))
    assert [len(sample.masks) for sample in read(tmp_path / "a")] == [2, 2, 2, 0]
    exports.roboflow_coco(tmp_path / "b", 4)
    exports.save(tmp_path / "b/val/new.png", exports.photo(0))
    assert (
        read(tmp_path / "b").notes[1]
        == "Not labelled, and left out: 1 of the photos, such as new.png."
    )


def test_two_tables_that_disagree_are_not_guessed_between(tmp_path):
    exports.roboflow_yolo(tmp_path, 4)
    exports.save(tmp_path / "old.yaml", "names: [CUP, Flask]")
    with pytest.raises(UserError, match="name the classes differently"):
        read(tmp_path)
    assert_right(read(tmp_path / "data.yaml"), range(4))


@pytest.mark.parametrize("form", ["{}, {}", '"{}";"{}"', "{}\t{}", "{},\xa0{},"])
def test_a_table_of_classes_as_a_spreadsheet_saves_it(tmp_path, form):
    rows = [("Pixel Value", "Class"), (0, "background"), (1, "wine glass")]
    exports.save(table := tmp_path / "_classes.csv", "\n".join(form.format(*row) for row in rows))
    assert read_table(table) == {"0": "background", "1": "wine glass"}


@pytest.mark.parametrize("form", [*exports.FORMS, write_folder], ids=lambda form: form.__name__)
@settings(max_examples=15)
@given(data=st.data())
def test_a_damaged_label_file_is_read_or_gives_a_clear_error(form, data):
    with tempfile.TemporaryDirectory() as folder:
        form(root := Path(folder), 3)
        files = sorted(p for p in root.rglob("*.*") if "images" not in str(p.parent).lower())
        content = (file := data.draw(st.sampled_from(files))).read_bytes()
        start = data.draw(st.integers(0, len(content)))
        junk = st.binary(max_size=4) | st.sampled_from([b"-", b"9" * 30, b"nan", b"1e999", b"[]"])
        rest = content[start + data.draw(st.integers(0, 12) | st.just(len(content))) :]
        file.write_bytes(content[:start] + data.draw(junk) + rest)
        try:
            assert list(read(root))
        except UserError as error:
            assert folder in str(error) and str(error).count("\n") < 7


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=7) | st.dictionaries(st.sampled_from(["size", "counts"]), inner)
    ),
    max_leaves=12,
)


@pytest.mark.parametrize(
    "form",
    [exports.label_studio_coco, exports.cvat_coco, exports.labelme, exports.label_studio_json],
)
@settings(max_examples=50)
@given(data=st.data())
def test_any_value_in_a_json_file_is_read_or_gives_a_clear_error(tmp_path_factory, form, data):
    if not (root := tmp_path_factory.getbasetemp() / form.__name__).exists():
        form(root, 3)
    file = min(root.rglob("*.json"))
    content = value = json.loads(before := file.read_bytes())
    for _ in range(data.draw(st.integers(1, 9))):
        if value and isinstance(value, dict | list):
            keys = list(value) if isinstance(value, dict) else range(len(value))
            parent, key = value, data.draw(st.sampled_from(keys))
            value = parent[key]
    parent[key] = data.draw(ANY_JSON)
    file.write_text(json.dumps(content))
    try:
        with contextlib.suppress(UserError):
            assert all(s.masks.shape[1:] == s.image.shape[:2] for s in read(root))
    finally:
        file.write_bytes(before)
