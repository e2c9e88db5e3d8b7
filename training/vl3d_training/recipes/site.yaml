# Fine-tuning on one's own site. `vl3d site train` sets the output, the rooms and the checkpoint to start from.
# The steps are few and the rates low: it runs on a CPU, and must not undo what the starter knows.
output: runs/site
half_checkpoints: true

stages:
  detector:
    task: detector
    init: starter
    train: [site/rooms]
    steps: 120
    rooms: 2
    optimiser:
      lr: 3.0e-4
      warmup: 10
      weight_decay: 0.0
      # A new class's rows have the farthest to go.
      lr_scales: {dense_head.classifier: 4, queries.classifier: 4, second_look.classifier: 4}
  grounder:
    task: grounder
    init: starter
    detector: "@detector"
    train: [site/rooms]
    steps: 30
    rooms: 2
    texts: 8
    points: 32768
    optimiser: {lr: 5.0e-5, warmup: 5, weight_decay: 0.0}
  # The answerer reads the detector's features, so it must follow the detector.
  answerer:
    task: answerer
    init: starter
    detector: "@detector"
    train: [site/rooms]
    loss: {blind_share: 0.5, spelling: 1.0}
    steps: 30
    rooms: 2
    texts: 8
    points: 32768
    optimiser: {lr: 5.0e-5, warmup: 5, weight_decay: 0.0}
