# Compute capability by GPU name, from NVIDIA's lists of CUDA GPUs. A name fits when all of its
# words are among the GPU's; the name with the most words wins, and of two such the newer.
# "RTX 6000" alone fits nothing, because three generations share it.
gpus:
  - {capability: 12.1, names: [GB10, DGX Spark]}
  - capability: 12.0
    names: [RTX 5090, RTX 5080, RTX 5070, RTX 5060, RTX 5050, RTX PRO Blackwell, RTX PRO 6000,
            RTX PRO 5000, RTX PRO 4500, RTX PRO 4000, RTX PRO 2000]
  - {capability: 11.0, names: [Jetson T5000, Jetson T4000, Thor]}
  - {capability: 10.3, names: [B300, GB300]}
  - {capability: 10.0, names: [B100, B200, GB200]}
  - {capability: 9.0, names: [H100, H200, GH200, H800, H20]}
  - capability: 8.9
    names: [L4, L20, L40, L40S, RTX Ada, Quadro RTX Ada, RTX 4090, RTX 4080, RTX 4070, RTX 4060,
            RTX 4050]
  - {capability: 8.7, names: [Orin]}
  - capability: 8.6
    names: [A2, A10, A10G, A16, A40, A6000, A5500, A5000, A4500, A4000, A3000, A2000, A1000,
            RTX 3090, RTX 3080, RTX 3070, RTX 3060, RTX 3050, RTX 2050]
  - {capability: 8.0, names: [A100, A800, A30]}
  - capability: 7.5
    names: [T4, T400, T600, T1000, Quadro RTX 8000, Quadro RTX 6000, Quadro RTX 5000,
            Quadro RTX 4000, Quadro RTX 3000, Titan RTX, RTX 2080, RTX 2070, RTX 2060, GTX 1660,
            GTX 1650]
  - {capability: 7.2, names: [Xavier]}
  - {capability: 7.0, names: [V100, V100S, Titan V, GV100]}
  - {capability: 6.2, names: [TX2]}
  - capability: 6.1
    names: [P4, P40, P6000, P5000, P4000, P2000, Titan Xp, Titan X Pascal, GTX 1080, GTX 1070,
            GTX 1060, GTX 1050]
  - {capability: 6.0, names: [P100, GP100]}
  - {capability: 5.3, names: [Tegra X1]}
  - {capability: 5.2, names: [M40, M60, GTX Titan X, GTX 980, GTX 970, GTX 960, GTX 950]}
  - {capability: 5.0, names: [GTX 750]}
  - {capability: 3.7, names: [K80]}
  - {capability: 3.5, names: [K40, K20]}
