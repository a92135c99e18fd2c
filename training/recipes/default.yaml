# The shipped model. docs/model.md describes the sources.
sources:
  - {folder: gdd/train, weight: 24, smallest_crop: 0.55}
  - {folder: rendered_rooms, weight: 13, smallest_crop: 0.5}
  - {folder: coco_objects/train, weight: 23}
  - {folder: rendered_tables, weight: 11}
  - {folder: rendered_counters, weight: 6}
  - {folder: pet_bottles/train, weight: 2}
  - {folder: waste_bottles/train, weight: 1}
  # Close crops of these show plain walls and doors, which are otherwise taken for glass.
  - {folder: nyu/train, weight: 13, smallest_crop: 0.08}
  - {folder: doors_no_pane/train, weight: 5, smallest_crop: 0.15}
  - {folder: coco_no_glass/train, weight: 2}
