# The wheel holds the sLSTM kernels for four heads of bfloat16. xlstm compiles others at run time.
extends: defaults.yaml
name: xlstm
source:
  sdist: xlstm==2.0.6
smoke:
  import: [xlstm, xlstm._slstm]
  script: smoke/xlstm_smoke.py
