# LIBA, Table 5 (g).
base: paper/liba_scanrefer
output: runs/ablations/liba_no_lcom
stages:
  liba: {model: {lcom: false}}
