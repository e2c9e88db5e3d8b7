# LIBA, Table 5 (d).
base: paper/liba_scanrefer
output: runs/ablations/liba_only_hqs
stages:
  liba: {model: {dba: false, lcom: false}}
