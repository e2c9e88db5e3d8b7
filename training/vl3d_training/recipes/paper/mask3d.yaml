# The encoder of 3UR-LLM+ on ScanNet's 18 classes. The model's defaults are Mask3D's sizes.
output: runs/mask3d
seed: 42

stages:
  mask3d:
    task: detector
    architecture: mask3d
    train: [data/scannet/train]
    validate: [data/scannet/val]
    model:
      classes: [cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, desk, curtain,
                refrigerator, shower curtain, toilet, sink, bathtub, garbage bin]
    epochs: 600
    rooms: 5
    points: 150000
    optimiser: {method: adamw, lr: 1.0e-4, schedule: cosine, warmup: 1000, weight_decay: 0.01}
    augmentation: {colourless_share: 0}
    validate_every: 2400
    validation_batches: 62
