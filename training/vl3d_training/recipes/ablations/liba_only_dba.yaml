# LIBA, Table 5 (b).
base: paper/liba_scanrefer
output: runs/ablations/liba_only_dba
stages:
  liba: {model: {lcom: false, vip_llm: null, lsgk: false}}
