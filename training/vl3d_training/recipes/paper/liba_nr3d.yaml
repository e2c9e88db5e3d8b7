# LIBA on Nr3D, from the true boxes. `stages.liba.given_boxes=false` trains it from raw points.
base: paper/liba_scanrefer
output: runs/liba_nr3d
stages:
  liba:
    train: [data/nr3d/train]
    validate: [data/nr3d/val]
    given_boxes: true
    epochs: 200
    optimiser: {lr: 1.0e-4, cuts: [0.75]}
    loss: {position_alignment: 1, semantic_alignment: 1}
