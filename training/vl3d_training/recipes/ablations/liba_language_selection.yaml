# LIBA, Table 4: the queries that are most like the sentence.
base: paper/liba_scanrefer
output: runs/ablations/liba_language_selection
stages:
  liba: {model: {vip_llm: null, lsgk: false, selection: language}}
