# LIBA, Table 5 (e), which is also Table 4's Topk-QS.
base: paper/liba_scanrefer
output: runs/ablations/liba_no_hqs
stages:
  liba: {model: {vip_llm: null, lsgk: false}}
