# The shipped weights. They learn from generated rooms alone.
output: runs/starter
shapes: [/usr/share/sweethome3d/furniture]
half_checkpoints: true

generated:
  first: {rooms: 8460, seed: 1000000}
  second: {rooms: 3000, seed: 2000000}
  layouts: {rooms: 800, seed: 3000000}
  lived_in: {rooms: 400, seed: 3000000, lived_in: true}
  validation: {rooms: 60, seed: 900000}

stages:
  first_detector:
    task: detector
    train: ["@first"]
    validate: ["@validation"]
    steps: 2480
    rooms: 32
    points: 32768
    augmentation: {askew_share: 0.1, stretch: 0.07, colour_gain: 0.25}
    optimiser: {lr: 3.0e-3}
  # From here on it has more classes, and a second look.
  varied_detector: &varied
    task: detector
    init: "@first_detector"
    model: {second_look: {}}
    train: ["@lived_in"]
    fresh_rooms: 1
    distorted_share: 0.75
    steps: 125
    rooms: 3
    accumulate: 2
    points: 32768
    augmentation: {askew_share: 0.12, stretch: 0.07, colour_gain: 0.25}
    optimiser:
      lr: 6.0e-4
      final_lr: 6.0e-4
      warmup: 10
      weight_decay: 0.01
      lr_scales: {dense_head.classifier: 3, queries.classifier: 3, second_look: 2}
    save_every: 25
  # The first layer is frozen, as its gradient is slow on a CPU.
  detector:
    <<: *varied
    init: "@varied_detector"
    steps: 500
    rooms: 4
    optimiser:
      lr: 7.0e-4
      warmup: 5
      weight_decay: 0.01
      lr_scales: {abstraction: 0, dense_head.classifier: 3, queries.classifier: 3, second_look: 2}

  # The name matcher and the reader need no detector, and only the boxes of their rooms.
  names:
    task: names
    train: ["@layouts"]
    steps: 1200
    rooms: 1
    points: 256
    augmentation: null
    optimiser: {lr: 3.0e-3, weight_decay: 0.1}
  first_reading: &reading
    task: reader
    train: ["@layouts"]
    steps: 350
    rooms: 3
    texts: 32
    points: 2048
    augmentation: {stretch: 0.1, askew_share: 0.03, colourless_share: 0.1, colour_gain: 0.2}
    optimiser: {lr: 4.0e-3, final_lr: 4.0e-3, weight_decay: 0.03, warmup: 20}
    save_every: 50
  second_reading:
    <<: *reading
    init: "@first_reading"
    steps: 1500
    optimiser: {lr: 3.0e-3, weight_decay: 0.03, warmup: 5}
  third_reading:
    <<: *reading
    init: "@second_reading"
    steps: 2000
    optimiser: {lr: 2.0e-3, final_lr: 2.0e-3, weight_decay: 0.05, warmup: 20}
  fourth_reading:
    <<: *reading
    init: "@third_reading"
    steps: 3000
    optimiser: {lr: 2.0e-3, weight_decay: 0.05, warmup: 5}
  fifth_reading:
    <<: *reading
    init: "@fourth_reading"
    train: ["@layouts", "@lived_in"]
    steps: 5000
    optimiser: {lr: 1.5e-3, weight_decay: 0.05, warmup: 20}
  reader:
    <<: *reading
    init: "@fifth_reading"
    train: ["@lived_in"]
    steps: 3000
    optimiser: {lr: 1.0e-3, weight_decay: 0.05, warmup: 20}

  # Each language model first learns from simulated objects, which is quick, at a rate that the next stage lowers.
  liba:
    <<: &simulated
      detector: "@detector"
      simulated: true
      mislabelled_share: 0.06
      train: ["@first"]
      rooms: 8
      texts: 12
      points: 4096
      optimiser: {lr: 2.5e-3, final_lr: 2.0e-3, weight_decay: 0.02}
    task: grounder
    steps: 2200
    model:
      sampling: {points: 1024, centres: 256}
      blocks:
        - {centres: 256, radius: 0.5, neighbours: 8, widths: [32]}
        - {centres: 48, radius: 1.0, neighbours: 8, widths: [32]}
        - {centres: 24, radius: 1.6, neighbours: 6, widths: [32]}
        - {centres: 12, radius: 2.4, neighbours: 4, widths: [32]}
      width: 96
      heads: 4
      hidden: 192
      decoder_layers: 3
      bridge_width: 32
      queries: 2
      vip_llm: null
  spelling:
    <<: *simulated
    task: answerer
    steps: 9700
    loss: {answer: 0, spelling: 1}
    model: {width: 96, heads: 4, hidden: 192, layers: 2, queries: 8, scene_tokens: 16, object_layers: 3, encoded_text: false}

  # Then it meets the mistakes that the detector makes on rooms that it has never seen.
  grounder:
    <<: &detected
      detector: "@detector"
      mislabelled_share: 0.06
      train: ["@second"]
      validate: ["@validation"]
      rooms: 8
      texts: 24
      points: 24000
      optimiser: {lr: 1.5e-3, weight_decay: 0.02, warmup: 20}
    task: grounder
    init: "@liba"
    steps: 2300
    model: {vip_llm: {layers: 2, prefix: 2}}
  answerer:
    <<: *detected
    task: answerer
    init: "@spelling"
    steps: 2550
    model: {detector_features: false}
    loss: {spelling: 0.3}
