# LIBA, Table 5 (a): none of the three modules.
base: paper/liba_scanrefer
output: runs/ablations/liba_baseline
stages:
  liba: {model: {dba: false, lcom: false, vip_llm: null, lsgk: false}}
