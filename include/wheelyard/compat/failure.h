/* Why a build or an import failed, for a cell's one line. */
#pragma once

/* The line of a failed command's output that says most, with its mend if the signature is known. */
char *wy_failure_explain(const char *output);
