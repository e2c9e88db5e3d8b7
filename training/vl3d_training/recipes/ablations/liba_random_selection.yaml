# LIBA, Table 4: random queries.
base: paper/liba_scanrefer
output: runs/ablations/liba_random_selection
stages:
  liba: {model: {vip_llm: null, lsgk: false, selection: random}}
