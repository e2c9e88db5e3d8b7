# 3DETR-m on ScanNet's 18 classes. Like every recipe here, it reads what `vl3d prepare data ...` wrote.
output: runs/3detr
seed: 42

stages:
  detector:
    task: detector
    train: [data/scannet/train]
    validate: [data/scannet/val]
    model:
      classes: [cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, desk, curtain,
                refrigerator, shower curtain, toilet, sink, bathtub, garbage bin]
      sampling: {method: farthest, points: 40000, centres: 2048}
      colour: false
      abstraction: {centres: 2048, radius: 0.2, neighbours: 64, widths: [64, 128, 256]}
      downsampling: {centres: 1024, radius: 0.4, neighbours: 32, widths: [256, 256, 256]}
      downsample_after: 1
      mask_radii: [0.16, 0.64, 1.44]
      heads: 4
      encoder_hidden: 128
      encoder_dropout: 0.3
      decoder_layers: 8
      decoder_hidden: 256
      decoder_dropout: 0.1
      head_dropout: 0.3
      queries: 256
      dense: null
    epochs: 1080
    rooms: 8
    points: 40000
    # The warm-up is 9 epochs of 1,201 rooms.
    optimiser: {method: adamw, lr: 5.0e-4, final_lr: 1.0e-6, schedule: cosine, warmup: 1350, weight_decay: 0.1, clip_norm: 0.1}
    augmentation: {yaw: 5, tilt: 0, scale: 0, askew_share: 0, colourless_share: 0, colour_gain: 0}
    # 3DETR weighs errors by 5 and 1 in units of the room's size, and these are in metres.
    loss: {class: 1, background: 0.25, centre: 1, size: 0.2, giou: 1}
    validate_every: 1500
    validation_batches: 39
