# 3UR-LLM, Table V: a plain Q-Former, which reads the encoder's tokens alone.
base: paper/3ur_llm_scanqa
output: runs/ablations/3ur_llm_q_former
stages:
  pretrain: {model: {attend_objects: false, query_fusion: false}}
