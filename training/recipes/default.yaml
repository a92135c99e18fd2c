# The default model from nothing, for a GPU. docs/model.md describes the sources.
sources:
  # Close crops hide the floor, which would give an open doorway away.
  - {folder: rendered_entrances, weight: 26, smallest_crop: 0.25, paste_share: 0.15, poster_share: 0.03, harsh_share: 0.12}
  - {folder: gdd/train, weight: 5, smallest_crop: 0.5, paste_share: 0.3, wall_share: 0.1, harsh_share: 0.55}
  - {folder: gdd/train, weight: 0.5, smallest_crop: 0.1, avoid_glass: true, paste_share: 0.5, harsh_share: 0.2}
  - {folder: doors_labelled/train, weight: 7, smallest_crop: 0.15, paste_share: 0.3, harsh_share: 0.25}
  - {folder: shop_fronts/train, weight: 1.5, smallest_crop: 0.15, paste_share: 0.3, harsh_share: 0.25}
  - {folder: showcases/train, weight: 0.7, smallest_crop: 0.2, paste_share: 0.3, harsh_share: 0.2}
  - {folder: office_robot/train, weight: 1.5, smallest_crop: 0.2, paste_share: 0.2, harsh_share: 0.25}
  - {folder: glass_depth/train, weight: 0.5, smallest_crop: 0.2, paste_share: 0.2, harsh_share: 0.25}
  - {folder: houses/train, weight: 5, smallest_crop: 0.25, paste_share: 0.3, harsh_share: 0.15}
  - {folder: rooms_mirrors/train, weight: 0.7, smallest_crop: 0.25, paste_share: 0.3, harsh_share: 0.15}
  - {folder: rendered_rooms, weight: 0.7, smallest_crop: 0.4, paste_share: 0.2}
  # Close crops of these show plain walls and doors, which are otherwise taken for glass.
  - {folder: nyu/train, weight: 7, smallest_crop: 0.3, paste_share: 0.5, poster_share: 0.15, harsh_share: 0.15}
  - {folder: nyu/train, showing: mirror, weight: 4, smallest_crop: 0.4, paste_share: 0.3, harsh_share: 0.1}
  - {folder: doors_no_pane/train, weight: 4, smallest_crop: 0.15, paste_share: 0.6, window_share: 0.15, poster_share: 0.15, harsh_share: 0.2}
  - {folder: halls_no_pane/train, weight: 2.5, smallest_crop: 0.15, paste_share: 0.5, window_share: 0.2, poster_share: 0.2, harsh_share: 0.2}
  - {folder: kitchens_no_pane/train, weight: 1.5, smallest_crop: 0.2, paste_share: 0.6, poster_share: 0.15, harsh_share: 0.2}
  - {folder: coco_no_glass/train, weight: 1.5, paste_share: 0.5, window_share: 0.15, poster_share: 0.15, harsh_share: 0.2}
  - {folder: coco_objects/train, weight: 9, paste_share: 0.5}
  - {folder: kitchen_glassware/train, weight: 0.5, paste_share: 0.5}
  - {folder: people_drinking/train, weight: 3, paste_share: 0.6}
  - {folder: drinks_open/train, weight: 3, collage_share: 0.85}
  - {folder: drinks_db/train, weight: 2.5, collage_share: 0.85}
  - {folder: drinks_bar/train, weight: 1.5, collage_share: 0.85}
  - {folder: pet_bottles/train, weight: 0.5, collage_share: 0.5}
  - {folder: phone_glasses/train, weight: 1, collage_share: 0.7}
  - {folder: rendered_tables, weight: 4.5, collage_share: 0.3, paste_share: 0.15}
  - {folder: rendered_benches, weight: 3, collage_share: 0.15, paste_share: 0.1}
validation: [doors_labelled/val, houses/val, coco_polygons_128/val]
network: {adapted_blocks: 12}
loss: {mask: 4, labels: 20, object_pixels: 2}
early_share: 0
steps: 4000
batch_size: 80
learning_rate: 1.2e-3
checkpoint_every: 200
