# 3UR-LLM, Figure 8: 128 queries instead of 32.
base: paper/3ur_llm_scanqa
output: runs/ablations/3ur_llm_128_queries
stages:
  pretrain: {model: {queries: 128}}
