# The shipped model, for a GPU. docs/model.md describes the sources.
sources:
  - {folder: gdd/train, weight: 16, smallest_crop: 0.5, paste_share: 0.4, wall_share: 0.14}
  - {folder: gdd/train, weight: 3, smallest_crop: 0.1, avoid_glass: true, paste_share: 0.5}
  - {folder: rendered_rooms, weight: 12, smallest_crop: 0.5, paste_share: 0.2}
  - {folder: taught/coco_objects, weight: 14, paste_share: 0.7}
  - {folder: taught/drinks, weight: 15, collage_share: 0.8}
  - {folder: taught/people_drinking, weight: 6, paste_share: 0.6}
  - {folder: rendered_tables, weight: 7, paste_share: 0.3}
  - {folder: rendered_counters, weight: 3, paste_share: 0.3}
  - {folder: taught/phone_glasses, weight: 1.5, paste_share: 0.3}
  - {folder: pet_bottles/train, weight: 1.5, collage_share: 0.5}
  - {folder: waste_bottles/train, weight: 0.5}
  # Close crops of these show plain walls and doors, which are otherwise taken for glass.
  - {folder: taught/nyu, weight: 10, smallest_crop: 0.2, paste_share: 0.6}
  - {folder: taught/doors_no_pane, weight: 3.5, smallest_crop: 0.15, paste_share: 0.6}
  - {folder: taught/houses, weight: 3, smallest_crop: 0.12, paste_share: 0.7}
  - {folder: taught/sun_indoor, weight: 3, smallest_crop: 0.2, paste_share: 0.7}
  - {folder: coco_no_glass/train, weight: 1, paste_share: 0.5}
network: {adapted_blocks: 12}
loss: {mask: 4}
early_share: 0
steps: 4000
batch_size: 80
learning_rate: 1.2e-3
checkpoint_every: 200
surface_confidence: 0.75
