# The wheel holds the sLSTM kernels for four heads of bfloat16. xlstm compiles others at run time.
name: xlstm
source:
  sdist: xlstm==2.0.6
matrix:
  torch: [2.11.0, 2.13.0, 2.14.1]
  cuda: [13.0]
  python: [3.12]
  os: [linux]
smoke:
  import: [xlstm, xlstm._slstm]
  script: smoke/xlstm_smoke.py
