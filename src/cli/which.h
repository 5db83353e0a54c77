/* What `which` and `install` share. */
#pragma once

#include "cli.h"
#include "wheelyard/index/which.h"

#define WY_VARIANT_OPTION(label)                                                                   \
    {                                                                                              \
        "variant", 0, 0, G_OPTION_ARG_STRING, label,                                               \
            "Of a package built over custom axes: the variant, such as headdim64", "LABEL"         \
    }

/* The catalog's reply, from which a WyAnswer can be read. `variant` may be NULL. */
json_t *wy_cli_ask_which(WyCli *cli, const char *name, const char *variant, const WyStack *stack,
                         GError **error);
void wy_cli_print_answer(const json_t *reply, const WyAnswer *answer);
