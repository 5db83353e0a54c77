/* The profile of a build's torch, against which the coordinator audits the wheel. */
#include "build_steps.h"

#include "wheelyard/build/results/store.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/base/hash.h"

#include <string.h>

static bool write_pack(const WyProfile *profile, bool official, const char *path, GError **error)
{
    g_autoptr(GPtrArray) builders = g_ptr_array_new_with_free_func(wy_profile_builder_free);
    WyProfileBuilder *builder = wy_profile_pack_extract(profile);
    g_ptr_array_add(builders, builder);
    builder->profile->official = official;
    wy_setf(&builder->profile->name, "%s-%.8s", profile->name, profile->key);
    return wy_profile_pack_write(path, builders, false, error);
}

/* Reading all of torch's symbols is a tenth of a build whose files are all in the cache. */
static bool provide_pack(const WyStageContext *context, const WyProfile *profile, const char *path,
                         GError **error)
{
    bool official = wy_stage_has_official_torch(context);
    g_autofree char *record = wy_record_to_text(&wy_profile_type, profile);
    g_autofree char *name = g_strdup_printf("pack %s %d %s", wy_data_rules_id(), official, record);
    g_autofree char *key = wy_hash_bytes(name, strlen(name));
    g_autoptr(WyResultStore) store = wy_result_store_open(context->attempt->folder);
    g_autoptr(GPtrArray) paths = wy_strings_of(path);
    if (wy_result_store_get(store, key, paths))
        return true;
    if (!write_pack(profile, official, path, error))
        return false;
    wy_result_store_put(store, key, paths);
    return true;
}

bool wy_build_output_profile(WyStageContext *context, const WyTorchCheck *torch_check,
                             GError **error)
{
    if (context->spec->recipe.build.preflight == WY_PREFLIGHT_ONLY || context->spec->helps)
        return true;
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    const WyProfile *profile = wy_profile_set_add_probed(profile_set, torch_check->site, error);
    if (!profile)
        return false;
    context->result->profile = g_strdup(profile->key);
    g_autofree char *path = wy_stage_path(context, "torch.book");
    return provide_pack(context, profile, path, error) &&
           wy_attempt_output(context->attempt, WY_BLOB_PROFILE, path, error);
}
