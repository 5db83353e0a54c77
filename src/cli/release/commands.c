#include "wheelyard/cli/release/commands.h"

const WyCliCommand wy_release_commands[] = {
    {"init", wy_cli_init, "[SOURCE]", "Write a first matrix file for a folder, git URL or sdist",
     "wheelyard init ../fused-ops"},
    {"plan", wy_cli_plan, "MATRIX|SOURCE [CELL] | FOLDER|MATRIX...",
     "Show the cells of a matrix, or try their builds with --preflight",
     "wheelyard plan matrix.yaml"},
    {"submit", wy_cli_submit, "FOLDER|MATRIX...",
     "Submit each matrix to a coordinator, as a new release",
     "wheelyard submit matrix.yaml --server http://127.0.0.1:8470 --wait"},
    {"sync", wy_cli_sync_recipes, "FOLDER|GIT-URL [PROJECT...]",
     "Build what a folder of recipes wants and the farm lacks", "wheelyard sync recipes --dry-run"},
    {"status", wy_cli_status, "[PROJECT|RELEASE]",
     "Show what is published, failing, building and missing", "wheelyard status 3 --wait"},
    {"logs", wy_cli_logs, "[RELEASE] [CELL]", "Show the logs of a cell, or of a release",
     "wheelyard logs -f torch2.13.0-cu130-py3.12-linux"},
    {"cancel", wy_cli_cancel, "[RELEASE] [CELL...]", "Stop unfinished cells",
     "wheelyard cancel 3 py3.11"},
    {"retry", wy_cli_retry, "[RELEASE] [CELL...]",
     "Run failed and cancelled cells again, from where they stopped",
     "wheelyard retry 3 --from smoke"},
    {0},
};
