# The starter detector's second look, on top of its frozen first stage. About a quarter of an hour on one CPU core.
# The shipped one began untrained. From `starter`, this goes on from the shipped one.
output: runs/second_look
shapes: [/usr/share/sweethome3d/furniture]
half_checkpoints: true

generated:
  lived_in: {rooms: 800, seed: 3000000, lived_in: true}

stages:
  second_look:
    task: detector
    init: starter
    model: {second_look: {}}
    train: ["@lived_in"]
    views: 2
    epochs: 4
    rooms: 8
    augmentation: {askew_share: 0.1, stretch: 0.12, colour_gain: 0.25}
    optimiser: {lr: 2.0e-3, warmup: 20, weight_decay: 0.1}
