# LIBA, Table 5 (f).
base: paper/liba_scanrefer
output: runs/ablations/liba_no_dba
stages:
  liba: {model: {dba: false}}
