# Go on training the starter's detector on a GPU, with rooms that 16 cores generate meanwhile.
output: runs/longer
shapes: [/usr/share/sweethome3d/furniture]
half_checkpoints: true

generated:
  lived_in: {rooms: 200, seed: 4000000, lived_in: true}

stages:
  detector:
    task: detector
    init: starter
    train: ["@lived_in"]
    fresh_rooms: 3
    distorted_share: 0.75
    steps: 10000
    rooms: 48
    points: 32768
    augmentation: {askew_share: 0.12, stretch: 0.07, colour_gain: 0.25}
    optimiser: {lr: 2.0e-3, warmup: 100}
    save_every: 500
