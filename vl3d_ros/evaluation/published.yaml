# Figures as the papers print them. This project has not reproduced them. `size` counts the official split's rows.
scannet:
  source: 3DETR (Misra et al., 2021), its repository
  size: 312
  columns: [mAP@0.25, mAP@0.5]
  rows:
    3DETR-m: [65.0, 47.0]
scanrefer:
  source: LIBA (Wang et al., 2025), Table 1
  size: 9508
  columns: [Unique@0.25, Unique@0.5, Multiple@0.25, Multiple@0.5, Overall@0.25, Overall@0.5]
  rows:
    FFL-3DOG: [78.80, 67.94, 35.19, 25.70, 41.33, 34.01]
    3DVG: [81.93, 60.64, 39.30, 28.42, 47.57, 34.67]
    3D-SPS: [84.12, 66.72, 40.32, 29.82, 48.82, 36.98]
    BUTD-DETR: [82.88, 64.98, 44.73, 33.97, 50.42, 38.60]
    D3Net: [null, 70.35, null, 30.50, null, 37.87]
    ViL3DRel: [81.58, 68.62, 40.30, 30.71, 47.94, 37.73]
    3DJCG: [83.37, 64.34, 41.39, 30.82, 49.56, 37.33]
    EDA: [85.76, 68.57, 49.13, 37.64, 54.59, 42.26]
    3DLP: [84.23, 64.61, 43.51, 33.41, 51.41, 39.46]
    M3DRef-CLIP: [null, 77.20, null, 36.80, null, 44.70]
    3D-VisTA: [81.60, 75.10, 43.70, 39.10, 50.60, 45.80]
    UniT3D: [82.75, 73.14, 36.36, 31.05, 45.27, 39.14]
    3D-VLP: [85.18, 70.04, 43.65, 33.40, 51.70, 40.51]
    GPS: [null, 77.90, null, 42.70, null, 48.10]
    G3-LQ: [88.09, 72.73, 51.48, 40.80, 56.90, 45.58]
    MCLN: [86.89, 72.73, 51.96, 40.76, 57.17, 45.53]
    LIBA: [88.81, 74.27, 54.42, 44.41, 59.57, 48.96]
nr3d:
  source: LIBA (Wang et al., 2025), Table 2
  size: null
  columns: [All, Hard, View-dep.]
  rows:
    TGNN: [37.3, 30.6, 35.8]
    InstanceRefer: [38.8, 31.8, 34.5]
    3DVG: [40.8, 34.8, 34.8]
    LanguageRefer: [43.9, 36.6, 41.7]
    TransRefer3D: [48.0, 39.6, 42.5]
    SAT: [49.2, 42.4, 46.9]
    LAR: [48.9, 42.3, 47.4]
    ViL3DRel: [64.4, 57.4, 62.0]
    3DRef: [47.0, 38.3, 44.3]
    3D-SPS: [51.5, 45.1, 48.0]
    MVT: [55.1, 49.1, 54.3]
    BUTD-DETR: [54.6, 48.4, 46.0]
    EDA: [52.1, 46.1, 50.2]
    M3DRef-CLIP: [49.4, 43.4, 42.3]
    3D-VisTA(F): [64.2, 56.7, 61.5]
    3D-VisTA(S): [57.5, 49.4, 53.7]
    GPS(F): [64.7, 57.8, 56.9]
    GPS(S): [58.7, 50.9, 55.8]
    G3-LQ: [57.0, 50.7, 53.8]
    LIBA: [64.5, 57.2, 60.3]
sr3d:
  source: LIBA (Wang et al., 2025), Table 2
  size: null
  columns: [All, Hard, View-dep.]
  rows:
    TGNN: [45.0, 36.9, 45.8]
    InstanceRefer: [48.0, 40.5, 45.4]
    3DVG: [51.4, 44.9, 44.6]
    LanguageRefer: [56.0, 49.3, 49.2]
    TransRefer3D: [57.4, 50.2, 49.9]
    SAT: [57.9, 50.0, 49.2]
    LAR: [59.4, 51.2, 50.0]
    ViL3DRel: [72.8, 67.9, 63.8]
    3DRef: [39.0, 32.0, 34.7]
    3D-SPS: [62.6, 65.4, 49.2]
    MVT: [64.5, 58.8, 58.4]
    BUTD-DETR: [67.0, 63.2, 53.0]
    EDA: [68.1, 62.9, 54.1]
    3D-VisTA(F): [76.4, 71.3, 58.9]
    3D-VisTA(S): [69.6, 63.6, 57.9]
    GPS(F): [77.5, 71.6, 62.8]
    GPS(S): [68.4, 63.4, 53.1]
    G3-LQ: [73.1, 66.3, 57.2]
    LIBA: [75.8, 70.2, 61.7]
unnamed:
  source: LIBA (Wang et al., 2025), Table 3
  size: null
  columns: [Att only, Rel only, Att+Rel, Overall@0.25, Overall@0.5]
  rows:
    ScanRefer: [11.17, 10.53, 10.29, 10.51, 6.20]
    TGNN: [10.52, 13.32, 11.35, 11.64, 9.51]
    InstanceRefer: [14.74, 13.71, 13.81, 13.92, 11.47]
    BUTD-DETR: [12.30, 12.11, 11.86, 11.99, 8.95]
    EDA: [25.40, 25.82, 26.96, 26.50, 21.20]
    G3-LQ: [26.61, 26.92, 27.88, 27.55, 21.89]
    LIBA: [31.03, 32.68, 33.79, 33.06, 26.09]
scanqa:
  source: 3UR-LLM (Xiong et al., 2025), Table I
  size: 4675
  columns: [BLEU-1, BLEU-2, BLEU-3, BLEU-4, METEOR, ROUGE-L, CIDEr, EM@1]
  rows:
    ScanQA: [30.2, 20.4, 15.1, 10.1, 13.1, 33.3, 64.9, 21.0]
    3D-VLP: [30.5, 21.3, 16.6, 11.1, 13.5, 34.5, 66.9, 21.6]
    VoteNet+MCAN: [28.0, 16.7, 10.8, 6.2, 11.4, 29.8, 54.7, 17.3]
    ScanRefer+MCAN: [26.9, 16.6, 11.6, 7.9, 11.5, 30.0, 55.4, 18.6]
    3D-LLM: [39.3, 25.2, 18.4, 12.0, 14.5, 35.7, 69.4, 20.5]
    LL3DA: [41.2, 26.7, 19.2, 13.5, 15.8, 37.3, 76.7, 20.9]
    3UR-LLM: [39.7, 25.8, 18.4, 12.7, 15.8, 38.2, 76.5, 21.3]
    3UR-LLM-mix: [40.0, 26.1, 18.5, 12.4, 15.9, 38.4, 76.9, 20.6]
    3UR-LLM+: [43.7, 30.1, 22.1, 15.5, 18.4, 41.5, 87.7, 21.5]
sqa3d:
  source: 3UR-LLM (Xiong et al., 2025), Table II
  size: 3519
  columns: [What, Is, How, Can, Which, Others, Avg]
  rows:
    SQA3D: [31.6, 63.8, 46.0, 69.5, 43.0, 46.4, 47.2]
    3D-Vista: [34.8, 63.3, 45.4, 69.8, 47.2, 48.1, 48.5]
    ClipBERT: [30.2, 60.1, 38.7, 63.3, 42.5, 42.7, 43.3]
    3D-LLM: [35.5, 64.7, 43.8, 68.6, 48.7, 45.2, 48.1]
    LL3DA : [42.7, 64.1, 43.9, 67.7, 49.2, 52.7, 52.5]
    3UR-LLM: [38.0, 63.8, 45.8, 68.6, 47.8, 51.6, 50.0]
    3UR-LLM+: [48.6, 64.7, 44.9, 68.3, 54.3, 52.9, 53.7]
