#include "wheelyard/compat/resolver/precedence.h"

#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>
#include <string.h>

/* The kinds of Python tag, from the last that an installer tries. */
enum { ANY_PYTHON, OLDER_ABI3, NO_ABI, OWN_ABI3, OWN_ABI };

#define MINORS 1000 /* more than Python 3 or glibc 2 will have */

static long minor_of(const char *version)
{
    return version ? strtol(strchr(version, '.') + 1, NULL, 10) : 0;
}

static long python_rank(const char *tag, const char *python)
{
    long built_for = strtol(tag + strlen("cp3"), NULL, 10);
    long kind = g_str_has_prefix(tag, "py")     ? ANY_PYTHON
                : strstr(tag, "-none-")         ? NO_ABI
                : !strstr(tag, "-abi3")         ? OWN_ABI
                : built_for == minor_of(python) ? OWN_ABI3
                                                : OLDER_ABI3;
    /* Plain py3 comes right after this very Python's tag. */
    long nearness = g_str_has_prefix(tag, "py3-") ? 2 * minor_of(python) - 1 : 2 * built_for;
    bool has_platform = !g_str_has_suffix(tag, "-any");
    return (has_platform * (OWN_ABI + 1L) + kind) * MINORS + nearness + 1;
}

/* That of the name's best tag: its Python and ABI, times MINORS, plus its glibc. */
static long tag_rank(const WyWheelName *name, const char *python)
{
    long best = -1;
    g_autoptr(GPtrArray) tags = wy_wheel_name_tags(name);
    WY_EACH (const char, tag, tags) {
        if (!wy_matches("^(cp|py)3", tag) || !wy_tag_admits_python(tag, python))
            continue;
        g_autofree char *glibc = wy_tag_glibc(tag);
        long rank = python_rank(tag, python) * MINORS + minor_of(glibc);
        best = MAX(best, rank);
    }
    return best;
}

static int compare_build_tags(const char *a, const char *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    char *rest_a, *rest_b;
    guint64 x = g_ascii_strtoull(a, &rest_a, 10), y = g_ascii_strtoull(b, &rest_b, 10);
    return x == y ? strcmp(rest_a, rest_b) : WY_ORDER(x, y);
}

int wy_precedence_compare(const char *a, const char *b, const char *python)
{
    g_autoptr(WyWheelName) x = wy_wheel_name_parse(a, NULL);
    g_autoptr(WyWheelName) y = wy_wheel_name_parse(b, NULL);
    int order = wy_version_compare(x->version, y->version);
    if (order)
        return order;
    long gap = tag_rank(x, python) - tag_rank(y, python);
    return gap ? WY_ORDER(gap, 0) : compare_build_tags(x->build, y->build);
}

bool wy_precedence_contends(const char *rival, const char *filename, const char *python)
{
    g_autoptr(WyWheelName) x = wy_wheel_name_parse(rival, NULL);
    g_autoptr(WyWheelName) y = wy_wheel_name_parse(filename, NULL);
    return wy_version_compare(x->version, y->version) == 0 &&
           tag_rank(x, python) / MINORS >= tag_rank(y, python) / MINORS;
}
