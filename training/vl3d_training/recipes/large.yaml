# A larger starter for a GPU: all three models at their default sizes, which just fit 24 MiB, and far more samples.
output: runs/large
shapes: [/usr/share/sweethome3d/furniture]
half_checkpoints: true

generated:
  first: {rooms: 8000, seed: 1000000}
  second: {rooms: 8000, seed: 2000000}
  validation: {rooms: 256, seed: 900000}

stages:
  detector:
    {task: detector, train: ["@first"], validate: ["@validation"], steps: 5000, optimiser: {lr: 3.0e-3},
     augmentation: {askew_share: 0.1, stretch: 0.07, colour_gain: 0.25}}
  liba:
    <<: &simulated
      {detector: "@detector", simulated: true, train: ["@first"], steps: 3000, rooms: 16, texts: 16, points: 8192,
       mislabelled_share: 0.08, optimiser: {final_lr: 2.0e-3}}
    task: grounder
    model: {vip_llm: null}
  spelling: {<<: *simulated, task: answerer, loss: {answer: 0, spelling: 1}}
  vip_llm:
    <<: &detected
      {detector: "@detector", train: ["@second"], validate: ["@validation"], steps: 3000, rooms: 12, texts: 24,
       mislabelled_share: 0.08}
    task: grounder
    init: "@liba"
    model: {vip_llm: {}}
  answerer: {<<: *detected, task: answerer, init: "@spelling", loss: {spelling: 0.3, blind_share: 0.7}}
