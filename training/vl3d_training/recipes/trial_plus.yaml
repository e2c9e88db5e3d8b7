# The trial for 3UR-LLM+: a small Mask3D-style encoder, and SmolLM2.
base: [trial_mask3d, trial]
output: runs/trial_plus
stages:
  detector: null
  liba: null
  answerer: {detector: "@mask3d", texts: 4, steps: 100, model: {language_model: HuggingFaceTB/SmolLM2-135M-Instruct}}
