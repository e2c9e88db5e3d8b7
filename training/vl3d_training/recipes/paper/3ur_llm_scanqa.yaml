# 3UR-LLM: 3DETR, then pre-training on 3DS-160K-style pairs, then tuning on ScanQA.
base: paper/3detr
output: runs/3ur_llm_scanqa

stages:
  detector:
    model: {sampling: {points: 4000}}
  pretrain: &answerer
    task: answerer
    detector: "@detector"
    train: [data/pairs/train]
    text: stored
    model:
      language_model: google/flan-t5-xl
      max_tokens: 400
      max_answer_tokens: 300
      width: 768
      heads: 12
      hidden: 3072
      layers: 12
      dropout: 0.1
      queries: 32
      scene_tokens: null
      # These are the starter's additions to the paper.
      colour: false
      classes: false
      distinct: false
      position: false
      encoded_text: false
      object_layers: 0
    epochs: 20
    rooms: 4
    accumulate: 4
    optimiser: &adamw
      {method: adamw, lr: 1.0e-4, final_lr: 1.0e-5, schedule: cosine, warmup: 1000, weight_decay: 0.1}
    augmentation: null
    save_every: 1000
  tune:
    <<: *answerer
    init: "@pretrain"
    model: {}
    train: [data/scanqa/train]
    validate: [data/scanqa/val]
    epochs: 100
    accumulate: 8
    optimiser: {<<: *adamw, final_lr: 1.0e-6}
    validation_batches: 250
