# 3UR-LLM, Table V: the cross-attention does not read the detector's queries.
base: paper/3ur_llm_scanqa
output: runs/ablations/3ur_llm_no_object_features
stages:
  pretrain: {model: {attend_objects: false}}
