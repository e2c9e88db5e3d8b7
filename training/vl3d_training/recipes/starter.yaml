# The shipped weights. They learn from generated rooms alone.
output: runs/starter
shapes: [/usr/share/sweethome3d/furniture]
half_checkpoints: true

generated:
  first: {rooms: 3460, seed: 1000000}
  second: {rooms: 3000, seed: 2000000}
  validation: {rooms: 40, seed: 900000}

stages:
  detector:
    task: detector
    train: ["@first"]
    validate: ["@validation"]
    steps: 1735
    rooms: 32
    points: 32768
    augmentation: {askew_share: 0.1}
    optimiser: {lr: 3.0e-3}

  # Each language model first learns from simulated objects, which is quick, at a rate that the next stage lowers.
  liba:
    task: grounder
    detector: "@detector"
    simulated: true
    train: ["@first"]
    steps: 1180
    rooms: 6
    texts: 12
    points: 4096
    optimiser: &held {lr: 2.5e-3, final_lr: 2.0e-3, weight_decay: 0.02}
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
    task: answerer
    detector: "@detector"
    simulated: true
    train: ["@first"]
    steps: 1630
    rooms: 6
    texts: 12
    points: 2048
    loss: {answer: 0, spelling: 1}
    optimiser: *held
    model: {width: 96, heads: 4, hidden: 192, layers: 2, queries: 8, scene_tokens: 16, object_layers: 3, encoded_text: false}

  # Then it meets the mistakes that the detector makes on rooms that it has never seen.
  vip_llm: &grounder
    task: grounder
    detector: "@detector"
    init: "@liba"
    train: ["@second"]
    validate: ["@validation"]
    steps: 660
    rooms: 3
    texts: 20
    points: 24000
    optimiser: &lowered {lr: 1.5e-3, weight_decay: 0.02, warmup: 20}
    model: {vip_llm: {layers: 2, prefix: 2}}
  speaking: &answerer
    task: answerer
    detector: "@detector"
    init: "@spelling"
    train: ["@second"]
    validate: ["@validation"]
    steps: 750
    rooms: 3
    texts: 16
    points: 24000
    loss: {spelling: 0.5, blind_share: 0.8}
    optimiser: *lowered

  # Both steps once more, in larger batches.
  grounder_simulated:
    <<: [&simulated {simulated: true, train: ["@first"], rooms: 8, texts: 24, points: 4096, optimiser: {final_lr: 1.5e-3}},
         *grounder]
    init: "@vip_llm"
    steps: 660
  grounder:
    <<: [&detected {rooms: 8, texts: 24, optimiser: {}}, *grounder]
    init: "@grounder_simulated"
    steps: 450
  answerer_simulated:
    <<: [*simulated, *answerer]
    init: "@speaking"
    steps: 1070
    loss: &loss {spelling: 0.3, blind_share: 0.7}
  answerer:
    <<: [*detected, *answerer]
    init: "@answerer_simulated"
    steps: 705
    loss: *loss
