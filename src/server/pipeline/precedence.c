#include "wheelyard/server/pipeline/precedence.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>
#include <string.h>

/* The kinds of Python tag, from the last that an installer tries. */
enum { ANY_PYTHON, OLDER_ABI3, NO_ABI, OWN_ABI3, OWN_ABI };

#define MINORS 1000     /* more than Python 3 or glibc 2 will have */
#define VERSION_ZEROS 3 /* 1, 1.0, 1.0.0 and 1.0.0.0 are one version */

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
    return x == y ? strcmp(rest_a, rest_b) : (x > y) - (x < y);
}

int wy_precedence_compare(const char *a, const char *b, const char *python)
{
    g_autoptr(WyWheelName) x = wy_wheel_name_parse(a, NULL);
    g_autoptr(WyWheelName) y = wy_wheel_name_parse(b, NULL);
    int order = wy_version_compare(x->version, y->version);
    if (order)
        return order;
    long gap = tag_rank(x, python) - tag_rank(y, python);
    return gap ? (gap > 0) - (gap < 0) : compare_build_tags(x->build, y->build);
}

bool wy_precedence_contends(const char *rival, const char *filename, const char *python)
{
    g_autoptr(WyWheelName) x = wy_wheel_name_parse(rival, NULL);
    g_autoptr(WyWheelName) y = wy_wheel_name_parse(filename, NULL);
    return wy_version_compare(x->version, y->version) == 0 &&
           tag_rank(x, python) / MINORS >= tag_rank(y, python) / MINORS;
}

static json_t *spellings_of(const char *version)
{
    g_autofree char *public = wy_version_public(version);
    g_autoptr(GPtrArray) parts =
        wy_captures("^((?:\\d+!)?\\d+(?:(?:\\.0)*\\.[1-9]\\d*)*)(?:\\.0)*(.*)$", public);
    g_autoptr(GString) release = g_string_new(parts->pdata[1]);
    json_t *spellings = json_pack("[s]", public);
    for (int zeros = 0; zeros <= VERSION_ZEROS; zeros++, g_string_append(release, ".0"))
        json_array_append_new(spellings,
                              json_sprintf("%s%s", release->str, (char *)parts->pdata[2]));
    return spellings;
}

static bool requires_another_python(const WyWheel *wheel, const char *python)
{
    const char *range = wheel->requires_python;
    if (!range || !wy_specifier_is_valid(range))
        return false;
    g_autofree char *first = wy_replace(python, "t", "");
    g_autofree char *last = g_strconcat(first, ".99", NULL);
    return !wy_specifier_admits(range, first) && !wy_specifier_admits(range, last);
}

static bool is_offered_to(const WyWheel *wheel, const WyBuildConfig *config)
{
    g_autoptr(WyStack) stack = wy_stack_of_build_config(config);
    return wy_abi_range_tags_admit(wheel->tags, config->python) &&
           wy_tag_admits_platform(wheel->tags, stack) &&
           !requires_another_python(wheel, config->python);
}

GPtrArray *wy_precedence_rivals(WyStore *store, const char *filename, const WyBuildConfig *config)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    g_autofree char *channel = wy_build_config_channel(config);
    GPtrArray *rivals = wy_db_records(
        store, config->variant ? "rivals_in_a_variant" : "rivals",
        json_pack("{ss so ss ss? ss sI}", "project", name->project, "versions",
                  spellings_of(name->version), "channel", channel, "variant", config->variant,
                  "filename", filename, "minor", (json_int_t)minor_of(config->python)),
        &wy_wheel_type);
    for (guint i = rivals->len; i-- > 0;)
        if (!is_offered_to(rivals->pdata[i], config))
            g_ptr_array_remove_index(rivals, i);
    return rivals;
}

void wy_precedence_review(WyStore *store, WyCellReport *report)
{
    const WyBuildConfig config = {report->torch, report->cuda,         report->python,
                                  report->os,    report->torch_source, report->variant};
    g_autoptr(GPtrArray) rivals = wy_precedence_rivals(store, report->wheel, &config);
    const char *best = report->yanked ? NULL : report->wheel;
    WY_EACH (const WyWheel, rival, rivals)
        if (!best || wy_precedence_compare(rival->filename, best, config.python) > 0)
            best = rival->filename;
    if (best == report->wheel)
        return;

    wy_set(&report->outranked_by, best);
    if (report->yanked)
        wy_setf(&report->reason, "%s was yanked, and installers take %s", report->wheel,
                best ? best : "no wheel of this version");
    else
        wy_setf(&report->reason,
                "installers take %s, which outranks %s; `wheelyard yank %s` withdraws it", best,
                report->wheel, best);
}
