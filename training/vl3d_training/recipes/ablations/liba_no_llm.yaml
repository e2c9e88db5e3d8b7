# LIBA, Table 4, Only LSG.
base: paper/liba_scanrefer
output: runs/ablations/liba_no_llm
stages:
  liba: {model: {vip_llm: null}}
