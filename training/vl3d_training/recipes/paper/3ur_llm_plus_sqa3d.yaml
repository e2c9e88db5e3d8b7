# 3UR-LLM+ tuned on SQA3D.
base: paper/3ur_llm_plus_scanqa
output: runs/3ur_llm_plus_sqa3d
stages:
  tune: {train: [data/sqa3d/train], validate: [data/sqa3d/val]}
