# The Mask3D-style encoder, small enough for a CPU.
output: runs/trial_mask3d

stages:
  mask3d:
    task: detector
    architecture: mask3d
    train: [data/scannet/train]
    validate: [data/scannet/val]
    model:
      sampling: {method: voxel, points: 3072, centres: 64}
      voxel: 0.14
      widths: [16, 32, 48, 48, 32, 32]
      depths: [1, 1, 1, 1, 1, 1]
      level_tokens: [64, 192, 512]
      rounds: 1
      width: 64
      heads: 4
      hidden: 128
      mask_points: 2048
      scene_tokens: 128
      objects: 24
    steps: 1000
    rooms: 2
    points: 8192
    optimiser: {lr: 4.0e-3, warmup: 10}
