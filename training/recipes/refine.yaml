# Goes on from the shipped weights on a CPU, with `--start default`. See docs/model.md.
base: default
steps: 1100
batch_size: 8
frozen_blocks: 6
frozen_norms: true
# Without this, the many objects in each view outweigh the panes, which then get worse.
loss: {labels: 20, object_pixels: 2}
learning_rate: 2.5e-4
adapter_learning_rate: 1e-4
weight_decay: 0
checkpoint_every: 50
