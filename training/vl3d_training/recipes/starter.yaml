# The shipped weights. They are trained on generated rooms alone.
output: runs/starter
shapes: [/usr/share/sweethome3d/furniture]
half_checkpoints: true

generated:
  first: {rooms: 10000, seed: 1000000}
  # The language models must see the mistakes that the detector makes on rooms that it has never met.
  second: {rooms: 10000, seed: 2000000}
  validation: {rooms: 256, seed: 900000}

stages:
  detector:
    task: detector
    train: ["@first"]
    validate: ["@validation"]
    steps: 5000
    rooms: 32
    optimiser: {lr: 3.0e-3}
  liba:
    task: grounder
    detector: "@detector"
    train: ["@second"]
    validate: ["@validation"]
    model: {vip_llm: null}
    optimiser: {final_lr: 2.0e-3}  # The next stage goes on at this rate, and lowers it.
    steps: 3000
    rooms: 16
    texts: 24
    points: 32768
  vip_llm:
    task: grounder
    detector: "@detector"
    init: "@liba"
    train: ["@second"]
    validate: ["@validation"]
    model: {vip_llm: {}}
    steps: 1500
    rooms: 16
    texts: 24
    points: 32768
  answerer:
    task: answerer
    detector: "@detector"
    train: ["@second"]
    validate: ["@validation"]
    loss: {blind_share: 0.5}
    steps: 4000
    rooms: 16
    texts: 24
    points: 32768
