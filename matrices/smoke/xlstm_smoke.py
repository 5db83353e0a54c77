"""Compares the prebuilt sLSTM kernel with xlstm's own plain torch version. It needs a GPU."""

import sys

import torch
from xlstm.blocks.slstm.cell import sLSTMCell, sLSTMCellConfig, sLSTMCellCUDA

if not torch.cuda.is_available():
    print("skipped: xlstm has no kernel for the CPU")
    sys.exit()

torch.manual_seed(0)
HIDDEN, HEADS = 64, 4
fast = sLSTMCell(sLSTMCellConfig(HIDDEN, HEADS, backend="cuda")).cuda()
plain = sLSTMCell(sLSTMCellConfig(HIDDEN, HEADS, backend="vanilla", dtype="float32")).cuda()
assert not sLSTMCellCUDA.mod, "a kernel was compiled at run time"

# Each keeps its weights in a layout of its own, and converts them from a common one.
recurrent = 0.1 * torch.randn(HEADS, HIDDEN // HEADS, 4, HIDDEN // HEADS, device="cuda")
for cell in (fast, plain):
    cell._recurrent_kernel_.data.copy_(cell._recurrent_kernel_ext2int(recurrent))
    cell._bias_.data.zero_()

gates = torch.randn(8, 16, 4 * HIDDEN, device="cuda")
torch.testing.assert_close(fast(gates)[0].float(), plain(gates)[0], rtol=0.05, atol=0.05)
