# 3UR-LLM, Table IV: without 3D query fusion.
base: paper/3ur_llm_scanqa
output: runs/ablations/3ur_llm_no_fusion
stages:
  pretrain: {model: {query_fusion: false}}
