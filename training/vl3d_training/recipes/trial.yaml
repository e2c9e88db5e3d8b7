# All three models, small enough for a CPU. It shows that a prepared download trains; its scores mean little.
output: runs/trial

stages:
  detector:
    task: detector
    train: [data/scannet/train]
    validate: [data/scannet/val]
    model:
      sampling: {points: 4096, centres: 512}
      abstraction: {centres: 512, radius: 0.35, neighbours: 12, widths: [32, 64]}
      downsampling: {centres: 128, radius: 0.8, neighbours: 8, widths: [64]}
      mask_radii: [1.5, null]
      encoder_hidden: 128
      decoder_layers: 1
      decoder_hidden: 128
      dense: {layers_before: 2, layers_after: 1, neighbours: 8}
      queries: 32
      objects: 24
    steps: 600
    rooms: 4
    points: 8192
    optimiser: {lr: 5.0e-3, warmup: 10}
  liba: &reader
    task: grounder
    detector: "@detector"
    train: [data/scanrefer/train]
    validate: [data/scanrefer/val]
    text: stored
    model:
      vip_llm: null
      sampling: {points: 1024, centres: 128}
      blocks:
        - {centres: 128, radius: 0.6, neighbours: 8, widths: [32]}
        - {centres: 48, radius: 1.0, neighbours: 8, widths: [32]}
        - {centres: 24, radius: 1.5, neighbours: 8, widths: [32]}
        - {centres: 12, radius: 2.5, neighbours: 8, widths: [32]}
      width: 64
      heads: 2
      hidden: 128
      bridge_width: 32
      decoder_layers: 2
      queries: 4
    steps: 200
    rooms: 2
    texts: 8
    points: 8192
    optimiser: {warmup: 10}
  answerer:
    <<: *reader
    task: answerer
    train: [data/scanqa/train]
    validate: [data/scanqa/val]
    model: {width: 64, heads: 2, hidden: 128, layers: 1, object_layers: 1, queries: 4, scene_tokens: 16,
            max_answer_tokens: 12, encoded_text: false}
    steps: 120
