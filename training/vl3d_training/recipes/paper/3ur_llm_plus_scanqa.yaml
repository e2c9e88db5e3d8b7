# 3UR-LLM+: a Mask3D-style encoder and Vicuna in place of 3DETR and Flan-T5.
base: [paper/mask3d, paper/3ur_llm_scanqa]
output: runs/3ur_llm_plus_scanqa
stages:
  detector: null
  pretrain: {detector: "@mask3d", points: 150000, model: {language_model: lmsys/vicuna-7b-v1.5}}
  tune: {detector: "@mask3d", points: 150000}
