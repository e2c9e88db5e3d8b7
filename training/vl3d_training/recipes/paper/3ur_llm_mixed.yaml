# 3UR-LLM-mix: one model tuned on both benchmarks.
base: paper/3ur_llm_scanqa
output: runs/3ur_llm_mixed
stages:
  tune: {train: [data/scanqa/train, data/sqa3d/train], validate: [data/scanqa/val, data/sqa3d/val]}
