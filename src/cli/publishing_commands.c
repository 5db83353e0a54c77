#include "publishing_commands.h"

const WyCliCommand wy_publishing_commands[] = {
    {"yank", wy_cli_yank, "WHEEL", "Withdraw a wheel from installers and from `which`",
     "wheelyard yank fused_ops-1.2.0+cpu.torch2.13.0-cp312-cp312-win_amd64.whl --reason 'wrong "
     "sums'"},
    {"import", wy_cli_import, "FILE|FOLDER|URL...", "Catalog other people's wheels",
     "wheelyard import https://example.org/simple/ --project fused-ops --only '*cp312*'"},
    {0},
};
