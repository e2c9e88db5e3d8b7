# 3UR-LLM, Table IV: the compressor is frozen in tuning.
base: paper/3ur_llm_scanqa
output: runs/ablations/3ur_llm_frozen_compressor
stages:
  tune: {optimiser: {lr_scales: {compressor: 0, queries: 0}}}
