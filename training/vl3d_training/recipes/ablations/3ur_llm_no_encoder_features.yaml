# 3UR-LLM, Table V: the cross-attention does not read the encoder's tokens.
base: paper/3ur_llm_scanqa
output: runs/ablations/3ur_llm_no_encoder_features
stages:
  pretrain: {model: {scene_tokens: 0}}
