/* Finds the wheels of the same farm that a cell needs for its build or its smoke test. */
#include "private.h"

#include "wheelyard/matrix/order.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/precedence.h"
#include "wheelyard/util/formats/version.h"

#include <inttypes.h>

#define MAX_FARM_DEPENDENCIES 64

static GHashTable *wheels_of(const WyCell *cell, WyStage stage)
{
    return stage == WY_STAGE_BUILD ? cell->build_dependencies : cell->smoke_dependencies;
}

static bool suits(const char *filename, const WyRequirement *requirement,
                  const WyBuildConfig *config)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    g_autoptr(WyStack) stack = wy_stack_of_build_config(config);
    return wy_specifier_admits(requirement->specifier, name->version) &&
           wy_abi_range_name_admits(filename, config->python) &&
           wy_tag_admits_platform(name->platform, stack);
}

/* The one that an installer would take from the channel. */
static WyWheel *best_wheel(WyStore *store, const WyRequirement *requirement,
                           const WyBuildConfig *config)
{
    g_autofree char *channel = wy_build_config_channel(config);
    g_autoptr(GPtrArray) wheels = wy_store_channel_wheels(store, channel, requirement->name);
    const WyWheel *best = NULL;
    WY_EACH (const WyWheel, wheel, wheels)
        if (!wheel->yanked && suits(wheel->filename, requirement, config) &&
            (!best || wy_precedence_compare(wheel->filename, best->filename, config->python) >= 0))
            best = wheel;
    return wy_record_copy(&wy_wheel_type, best);
}

static GPtrArray *direct_requirements(WyStore *store, const WyCell *cell, WyStage stage)
{
    GPtrArray *texts = wy_strings_new();
    g_autoptr(WyManifest) summary =
        stage == WY_STAGE_SMOKE ? wy_store_manifest_summary(store, cell->wheel) : NULL;
    if (summary)
        wy_strings_extend(texts, summary->requires);
    wy_strings_extend(texts, stage == WY_STAGE_BUILD ? cell->recipe.build.requires
                                                     : cell->recipe.smoke.requires);
    return texts;
}

/* Fills `wheels`, from file names to hashes, and returns every requirement that it looked up. */
static GPtrArray *walk(WyStore *store, const WyCell *cell, WyStage stage, GHashTable *wheels)
{
    GPtrArray *sought = wy_record_list(&wy_requirement_type);
    g_autoptr(GPtrArray) wanted = direct_requirements(store, cell, stage);
    g_autoptr(WyRelease) release = wanted->len ? wy_store_release(store, cell->release) : NULL;
    g_autoptr(GPtrArray) settled = wy_strings_of("torch", release ? release->project : NULL);
    WY_EACH (const char, text, wanted) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (!requirement || wy_strings_has(settled, requirement->name) ||
            settled->len > MAX_FARM_DEPENDENCIES)
            continue;
        g_autoptr(WyWheel) wheel = best_wheel(store, requirement, &cell->target);
        g_autoptr(WyManifest) summary = wheel ? wy_store_manifest_summary(store, wheel->id) : NULL;
        if (summary) {
            wy_map_set(wheels, wheel->filename, wheel->sha256);
            wy_strings_add(settled, requirement->name);
            wy_strings_extend(wanted, summary->requires);
        }
        g_ptr_array_add(sought, g_steal_pointer(&requirement));
    }
    return sought;
}

/* Until it is built, any cell of the channel may turn out to serve this Python. */
static bool await_project(WyStore *store, WyCell *cell, const WyRequirement *requirement)
{
    g_autoptr(json_t) parameters = wy_record_to_json(&wy_build_config_type, &cell->target);
    g_autofree char *id = wy_build_config_id(&cell->target);
    g_autofree char *before_python = wy_capture("^(.*?-py)", id);
    json_object_update_new(parameters, json_pack("{ss ss}", "project", requirement->name,
                                                 "before_python", before_python));
    g_autoptr(GPtrArray) unfinished =
        wy_db_records(store, "unfinished_dependencies", json_incref(parameters), &wy_cell_type);
    WY_EACH (const WyCell, other, unfinished) {
        if (other->raw_name && !suits(other->raw_name, requirement, &cell->target))
            continue;
        g_autofree char *reason =
            g_strdup_printf("it waits for %s, which release %" PRId64 " is building",
                            requirement->name, other->release);
        if (wy_waits_begin(store, cell, other->id, reason))
            return true;
    }
    return false;
}

/* An index's wheel would be for some other torch, so it cannot stand in for a recipe's. */
static bool lacks_own_build(WyStore *store, const WyCell *cell, const WyRequirement *requirement)
{
    g_autofree char *name = wy_build_config_stack_id(&cell->target);
    g_autoptr(GPtrArray) versions =
        wy_db_strings(store, "unbuilt_dependencies",
                      json_pack("{ss ss}", "project", requirement->name, "name", name));
    WY_EACH (const char, version, versions)
        if (!*version || wy_specifier_admits(requirement->specifier, version)) {
            g_autoptr(WyWheel) earlier = best_wheel(store, requirement, &cell->target);
            return !earlier;
        }
    return false;
}

static void list_unmet(const char *project, GPtrArray *requirements, void *store)
{
    g_ptr_array_extend_and_steal(requirements,
                                 wy_db_strings(store, "unmet_requirements", WY_NAME(project)));
}

bool wy_dependencies_check_cycle(WyStore *store, const WyMatrix *matrix, GError **error)
{
    return wy_matrix_check_cycle(matrix, list_unmet, store, error);
}

bool wy_dependencies_await(WyStore *store, WyCell *cell, WyStage stage)
{
    g_autoptr(GHashTable) wheels = wy_map_new();
    g_autoptr(GPtrArray) sought = walk(store, cell, stage, wheels);
    g_ptr_array_set_size(cell->requires, 0);
    WY_EACH (const WyRequirement, requirement, sought) {
        /* An extra is not installed, and often names a package that needs this one. */
        if (requirement->marker && wy_matches("\\bextra\\b", requirement->marker))
            continue;
        wy_strings_add_once(cell->requires, requirement->name);
        if (await_project(store, cell, requirement))
            return true;
        if (!requirement->marker && lacks_own_build(store, cell, requirement)) {
            wy_waits_block(store, cell, requirement->name);
            return true;
        }
    }
    return false;
}

void wy_dependencies_resolve(WyStore *store, WyCell *cell, WyStage stage)
{
    g_hash_table_remove_all(wheels_of(cell, stage));
    g_ptr_array_unref(walk(store, cell, stage, wheels_of(cell, stage)));
}

bool wy_dependencies_equal(const WyCell *a, const WyCell *b, WyStage stage)
{
    GHashTable *x = wheels_of(a, stage), *y = wheels_of(b, stage);
    g_autoptr(GPtrArray) filenames = wy_map_keys(x);
    WY_EACH (const char, filename, filenames)
        if (!wy_equal(g_hash_table_lookup(x, filename), g_hash_table_lookup(y, filename)))
            return false;
    return filenames->len == g_hash_table_size(y);
}

void wy_dependencies_add(WyJobSpec *spec, const WyCell *cell)
{
    GHashTable *wheels = wheels_of(cell, spec->stage);
    g_autoptr(GPtrArray) filenames = wy_map_keys(wheels);
    WY_EACH (const char, filename, filenames) {
        g_autofree char *input = g_strconcat(WY_BLOB_FARM_WHEEL, filename, NULL);
        wy_map_set(spec->inputs, input, g_hash_table_lookup(wheels, filename));
    }
}
