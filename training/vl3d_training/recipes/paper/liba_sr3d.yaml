# LIBA on Sr3D, from the true boxes.
base: paper/liba_nr3d
output: runs/liba_sr3d
stages:
  liba:
    train: [data/sr3d/train]
    validate: [data/sr3d/val]
    epochs: 50
    accumulate: 2
    optimiser: {cuts: [0.6, 0.8]}
