/* Chooses the build number and the Python tags under which a cell's raw wheel is stamped. */
#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/precedence.h"

bool wy_stamp_is_wide(const char *tags)
{
    return !wy_matches("^cp3\\d+-cp3\\d+t?-", tags);
}

/* The build is that of the cell's wheel or, until it has one, the cell's own. */
static char *failed_python(WyStore *store, const WyCell *cell, const char *tags)
{
    g_autofree char *channel = wy_build_config_channel(&cell->target);
    json_t *build = json_pack("{sI ss? sI ss ss ss}", "wheel", cell->wheel, "share_key",
                              cell->share_key, "built_by", cell->built_by, "channel", channel,
                              "torch", cell->target.torch, "cuda", cell->target.cuda);
    g_autoptr(GPtrArray) pythons = wy_db_strings(store, "failed_pythons", build);
    WY_EACH (const char, python, pythons)
        if (!wy_equal(python, cell->target.python) && wy_abi_range_tags_admit(tags, python))
            return g_strdup(python);
    return NULL;
}

bool wy_stamp_must_narrow(WyStore *store, const WyCell *cell, const char *tags)
{
    g_autofree char *python = wy_stamp_is_wide(tags) ? failed_python(store, cell, tags) : NULL;
    return python;
}

char *wy_stamp_failed_python(WyStore *store, const WyWheel *wheel)
{
    WyCell cell = {.target = *wheel->target, .wheel = wheel->id};
    cell.target.python = NULL;
    return failed_python(store, &cell, wheel->tags);
}

bool wy_stamp_is_behind(WyStore *store, const WyWheel *wheel, const WyBuildConfig *config)
{
    if (wheel->yanked)
        return wy_db_int(store, "is_auto_yanked", WY_ID(wheel->id));
    g_autoptr(GPtrArray) rivals = wy_precedence_rivals(store, wheel->filename, config);
    WY_EACH (const WyWheel, rival, rivals)
        if (rival->build >= wheel->build &&
            wy_precedence_contends(rival->filename, wheel->filename, config->python))
            return true;
    return false;
}

/*
 * I2 and I8. The platform tag is not known yet, so the build number alone has to set the name apart
 * from, and above, that of every wheel that has a Python in common with it.
 */
static int64_t next_build_number(WyStore *store, const WyWheel *wheel, const char *raw_name)
{
    g_autoptr(GPtrArray) others = wy_store_siblings(store, wheel);
    int64_t number = 0;
    WY_EACH (const WyWheel, other, others)
        if (wy_equal(other->target->os, wheel->target->os) &&
            (wy_equal(other->target->python, wheel->target->python) ||
             wy_abi_range_tags_admit(other->tags, wheel->target->python) ||
             wy_abi_range_tags_admit(wheel->tags, other->target->python)))
            number = MAX(number, other->build + 1);

    /* These may spell the version otherwise. */
    g_autoptr(GPtrArray) rivals = wy_precedence_rivals(store, raw_name, wheel->target);
    WY_EACH (const WyWheel, rival, rivals)
        number = MAX(number, rival->build + 1);
    return number;
}

static WyWheel *reserve_name(WyStore *store, const WyCell *cell, const WyWheelName *name,
                             const char *key)
{
    WyWheel *wheel = wy_wheel_new();
    wy_wheel_set_name(wheel, name);
    wheel->target = wy_record_copy(&wy_build_config_type, &cell->target);
    wheel->channel = wy_build_config_channel(&cell->target);
    wheel->stamp_key = g_strdup(key);
    wheel->build = next_build_number(store, wheel, cell->raw_name);
    wy_store_add_wheel(store, wheel);
    wy_db_run(store, "set_build_of_wheel",
              json_pack("{sI ss? sI}", "id", wheel->id, "share_key", cell->share_key, "built_by",
                        cell->built_by));
    return wheel;
}

static void stamp(WyStore *store, WyCell *cell, bool narrow)
{
    g_autofree char *key = wy_keys_stamp(cell, narrow);
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_stamp_key(store, key);
    if (!wheel || (wheel->filename && wy_stamp_is_behind(store, wheel, &cell->target))) {
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(cell->raw_name, NULL);
        if (narrow)
            wy_abi_range_narrow(name, cell->target.python);
        wy_wheel_free(wheel);
        wheel = reserve_name(store, cell, name, key);
    }
    cell->wheel = wheel->id;
    wy_transition_to(store, cell, wheel->sha256 ? WY_STAGE_AUDIT : WY_STAGE_STAMP);
}

void wy_stamp_queue(WyStore *store, WyCell *cell)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(cell->raw_name, NULL);
    g_autofree char *tags = g_strjoin("-", name->python, name->abi, name->platform, NULL);
    cell->wheel = 0;
    stamp(store, cell, wy_stamp_must_narrow(store, cell, tags));
}

bool wy_stamp_can_repeat(WyStore *store, const WyRelease *release, const WyCell *cell,
                         const WyWheel *wheel)
{
    return !release->expired && (wheel->origin || wy_store_has_blob(store, cell->raw));
}

void wy_stamp_queue_narrow(WyStore *store, WyCell *cell, const WyWheel *wheel)
{
    if (!wy_store_has_blob(store, cell->raw)) { /* an import is its own raw wheel */
        wy_set(&cell->raw, wheel->sha256);
        wy_set(&cell->raw_name, wheel->filename);
    }
    stamp(store, cell, true);
}
