#include "command.h"

#include <stdlib.h>

/* An option of its own, the value of nvcc's `-std`, or one among those for nvcc's host compiler. */
#define STANDARD                                                                                   \
    "^((?:(?:-Xcompiler|--compiler-options)=)?(?:(?![-/]D)(?:.*[, ])?[\"']?(?:--?|/)std[=:])?"     \
    "(?:c|gnu)\\+\\+)(\\d\\w|latest)\\b(.*)$"

static int year_of(const char *name)
{
    static const struct {
        const char *name;
        int year;
    } drafts[] = {{"98", 1998}, {"0x", 2011}, {"1y", 2014}, {"1z", 2017},
                  {"2a", 2020}, {"2b", 2023}, {"2c", 2026}, {"latest", 2099}};
    for (size_t i = 0; i < G_N_ELEMENTS(drafts); i++)
        if (g_str_equal(name, drafts[i].name))
            return drafts[i].year;
    return 2000 + (int)strtol(name, NULL, 10);
}

/* What comes before the standard's name in this word, the name, and the rest; or NULL. */
static GPtrArray *parts_at(const GPtrArray *words, guint at)
{
    const char *word = words->pdata[at];
    bool is_value = at > 0 && wy_matches("^--?std$", words->pdata[at - 1]);
    return is_value || wy_matches("std[=:]", word) ? wy_captures(STANDARD, word) : NULL;
}

static bool is_for_the_host(const GPtrArray *words, guint at)
{
    return wy_matches("^(-Xcompiler|--compiler-options)=", words->pdata[at]) ||
           (at > 0 && wy_matches("^(-Xcompiler|--compiler-options)$", words->pdata[at - 1]));
}

int wy_cxx_standard_of(const WyCompilerCommand *command)
{
    int year = 0;
    for (guint i = 0; i < command->words->len; i++) {
        g_autoptr(GPtrArray) parts = parts_at(command->words, i);
        if (parts && !is_for_the_host(command->words, i))
            year = year_of(parts->pdata[2]);
    }
    return year;
}

bool wy_cxx_standard_raise(WyCompilerCommand *command, int required, int usual)
{
    static const char *const options[] = {
        [WY_DRIVER_GCC] = "-std=gnu++", [WY_DRIVER_NVCC] = "-std=c++", [WY_DRIVER_CL] = "/std:c++"};
    if (command->language == WY_LANGUAGE_OTHER)
        return false;
    int named = wy_cxx_standard_of(command), highest = required;
    bool raised = named && named < required;
    for (guint i = 0; i < command->words->len; i++) {
        g_autoptr(GPtrArray) parts = parts_at(command->words, i);
        int year = parts ? year_of(parts->pdata[2]) : required;
        highest = MAX(highest, year);
        if (year >= required)
            continue;
        wy_setf((char **)&command->words->pdata[i], "%s%d%s", (char *)parts->pdata[1],
                required % 100, (char *)parts->pdata[3]);
        raised |= is_for_the_host(command->words, i);
    }
    if (named || usual >= required || highest > required)
        return raised;
    g_ptr_array_insert(command->words, 0,
                       g_strdup_printf("%s%d", options[command->driver], required % 100));
    return true;
}
