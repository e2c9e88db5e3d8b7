# LIBA on ScanRefer. The paper gives no schedule and names no LLM, so sizes and rates are those of EDA, its base.
base: paper/3detr
output: runs/liba_scanrefer

stages:
  detector:
    model:
      # With "object", the detector also proposes what lies outside the 18 classes.
      classes: [cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, desk, curtain,
                refrigerator, shower curtain, toilet, sink, bathtub, garbage bin, object]
      objects: 132
  liba:
    task: grounder
    detector: "@detector"
    train: [data/scanrefer/train]
    validate: [data/scanrefer/val]
    text: stored
    model:
      text_encoder: microsoft/deberta-base
      vip_llm: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct, layers: null, prefix: 32, lora_rank: 16}
      sampling: {method: farthest, points: 50000, centres: 2048}
      blocks:
        - {centres: 2048, radius: 0.2, neighbours: 64, widths: [64, 64, 128]}
        - {centres: 1024, radius: 0.4, neighbours: 32, widths: [128, 128, 256]}
        - {centres: 512, radius: 0.8, neighbours: 16, widths: [128, 128, 256]}
        - {centres: 256, radius: 1.2, neighbours: 16, widths: [128, 128, 256]}
      width: 288
      heads: 8
      hidden: 256
      dropout: 0.1
      encoder_layers: 3
      decoder_layers: 6
      bridge_width: 256
      queries: 256
      boxes: stream
      relative_geometry: false
    epochs: 100
    rooms: 12
    accumulate: 4
    points: 50000
    optimiser:
      method: adamw
      lr: 2.0e-4
      lr_scales: {pointnet: 10}
      schedule: step
      cuts: [0.5, 0.75]
      warmup: 0
      weight_decay: 5.0e-4
      clip_norm: 0.1
    augmentation: {yaw: 5, tilt: 2.5, scale: 0.02, askew_share: 0, colourless_share: 0, colour_gain: 0.02}
    loss: {centre: 5, size: 1, giou: 1, seeds: 8, position_alignment: 0.5, semantic_alignment: 0.5, scene_text: 1,
           language_model: 1, proposal: 1, verdict: 0}
    validation_batches: 100
    save_every: 500
