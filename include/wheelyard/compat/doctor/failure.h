/* Why a build or an import failed, for a cell's one line. */
#pragma once

/*
 * The line of a failed command's output that says most, with its meaning if that is known: the
 * gravest error by `doctor`'s rules, else the last exception. It takes time linear in the size of
 * the output.
 */
char *wy_failure_explain(const char *output);
