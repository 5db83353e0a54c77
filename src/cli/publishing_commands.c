#include "publishing_commands.h"

const WyCliCommand wy_publishing_commands[] = {
    {"promote", wy_cli_promote, "[RELEASE]", "Publish the wheels of a held release",
     "wheelyard promote 3"},
    {"targets", wy_cli_targets, "", "Show how far each publish target is", "wheelyard targets"},
    {"publish", wy_cli_publish, "[TARGET...]", "Bring the publish targets up to date now",
     "wheelyard publish bucket --verify"},
    {"export", wy_cli_export, "FOLDER", "Write the channels and a picker page as a static site",
     "wheelyard export site --url https://example.org/wheels"},
    {"deliver", wy_cli_deliver, "FOLDER", NULL, "it is started by `build`, `serve` and `publish`"},
    {"yank", wy_cli_yank, "WHEEL", "Withdraw a wheel from installers and from `which`",
     "wheelyard yank fused_ops-1.2.0+cpu.torch2.13.0-cp312-cp312-win_amd64.whl --reason 'wrong "
     "sums'"},
    {"import", wy_cli_import, "FILE|FOLDER|URL...", "Catalog other people's wheels",
     "wheelyard import https://example.org/simple/ --project fused-ops --only '*cp312*'"},
    {0},
};
