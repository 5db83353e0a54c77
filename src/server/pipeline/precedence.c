#include "wheelyard/server/pipeline/precedence.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>
#include <string.h>

#define VERSION_ZEROS 3 /* 1, 1.0, 1.0.0 and 1.0.0.0 are one version */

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

static bool is_installable_on(const WyWheel *wheel, const WyBuildConfig *config)
{
    g_autoptr(WyStack) stack = wy_stack_of_build_config(config);
    return wy_abi_range_tags_admit(wheel->tags, config->python) &&
           wy_tag_admits_platform(wheel->tags, stack) &&
           wy_requires_python_admits(wheel->requires_python, config->python);
}

GPtrArray *wy_precedence_rivals(WyStore *store, const char *filename, const WyBuildConfig *config)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    g_autofree char *channel = wy_build_config_channel(config);
    json_int_t minor = config->python ? strtol(strchr(config->python, '.') + 1, NULL, 10) : 0;
    GPtrArray *rivals =
        wy_db_records(store, config->variant ? "rivals_in_a_variant" : "rivals",
                      json_pack("{ss so ss ss? ss sI}", "project", name->project, "versions",
                                spellings_of(name->version), "channel", channel, "variant",
                                config->variant, "filename", filename, "minor", minor),
                      &wy_wheel_type);
    for (guint i = rivals->len; i-- > 0;)
        if (!is_installable_on(rivals->pdata[i], config))
            g_ptr_array_remove_index(rivals, i);
    return rivals;
}

void wy_precedence_review(WyStore *store, WyCellReport *report)
{
    const WyBuildConfig config = {.torch = report->torch,
                                  .cuda = report->cuda,
                                  .python = report->python,
                                  .os = report->os,
                                  .torch_source = report->torch_source,
                                  .variant = report->variant};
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
