# The shipped model. docs/model.md describes the sources.
sources:
  - {folder: gdd/train, weight: 20, smallest_crop: 0.55}
  - {folder: rendered_rooms, weight: 15, smallest_crop: 0.5}
  - {folder: coco_objects/train, weight: 25}
  - {folder: rendered_tables, weight: 14}
  - {folder: pet_bottles/train, weight: 2}
  - {folder: waste_bottles/train, weight: 1}
  # Close crops of these show plain walls and doors, which are otherwise taken for glass.
  - {folder: nyu/train, weight: 15, smallest_crop: 0.08}
  - {folder: doors_no_pane/train, weight: 6, smallest_crop: 0.15}
  - {folder: coco_no_glass/train, weight: 2}
