# LIBA, Table 5 (c).
base: paper/liba_scanrefer
output: runs/ablations/liba_only_lcom
stages:
  liba: {model: {dba: false, vip_llm: null, lsgk: false}}
