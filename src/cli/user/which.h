/* What `which`, `install` and `doctor` share. */
#pragma once

#include "wheelyard/cli/common/cli.h"
#include "wheelyard/compat/resolver/which.h"

/* clang-format off */
#define WY_QUERY_OPTIONS(label, pre)                                                                \
    {"variant", 0, 0, G_OPTION_ARG_STRING, label,                                                  \
     "The variant, such as headdim64, of a package that has its own axes", "LABEL"},              \
    {"pre", 0, 0, G_OPTION_ARG_NONE, pre, "Take a pre-release even if a final release fits"}
/* clang-format on */

/*
 * The catalog's reply, from which a WyAnswer can be read. The query's project is as it was typed,
 * and may end in a specifier.
 */
json_t *wy_cli_ask_which(WyCli *cli, const WyQuery *query, const WyStack *stack, GError **error);
void wy_cli_print_answer(const json_t *reply, const WyAnswer *answer);

/* The install line of the catalog's best wheel, if that one is known to link; else NULL. */
char *wy_cli_install_line(WyCli *cli, const char *project, const WyStack *stack);
