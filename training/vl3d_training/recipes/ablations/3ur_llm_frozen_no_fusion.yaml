# 3UR-LLM, Table IV: a frozen compressor, without 3D query fusion.
base: paper/3ur_llm_scanqa
output: runs/ablations/3ur_llm_frozen_no_fusion
stages:
  pretrain: {model: {query_fusion: false}}
  tune: {optimiser: {lr_scales: {compressor: 0, queries: 0}}}
