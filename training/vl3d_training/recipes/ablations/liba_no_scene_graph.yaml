# LIBA, Table 4, Only LLM.
base: paper/liba_scanrefer
output: runs/ablations/liba_no_scene_graph
stages:
  liba: {model: {lsgk: false}}
