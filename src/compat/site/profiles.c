/* A profile is larger than all else that a query reads, so it is fetched on demand, and once. */
#include "reader.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"

static bool save(WySiteFiles *files, const char *sha256, const char *folder, const char *path)
{
    g_autoptr(GString) bytes = wy_site_files_bytes(files, sha256, WY_SITE_PROFILE_SUFFIX);
    return bytes && wy_folder_make(folder, &files->failure) &&
           wy_file_write(path, bytes->str, (gssize)bytes->len, &files->failure);
}

static void load(WySiteFiles *files, WyProfileSet *profile_set, const char *sha256)
{
    g_autofree char *folder = wy_system_cache_path("site-profiles");
    g_autofree char *path = wy_hash_is_valid(sha256) ? wy_path(folder, sha256) : NULL;
    g_autofree char *cached = path ? wy_hash_file(path, NULL) : NULL;
    if (((cached && g_str_equal(cached, sha256)) || save(files, sha256, folder, path)) &&
        !wy_profile_set_load(profile_set, path, NULL))
        wy_site_files_reject(files, sha256);
}

/* An official profile of the very build makes any other needless. */
static bool is_settled(const GPtrArray *profiles, const WyStack *stack)
{
    WY_EACH (const WySiteProfile, profile, profiles)
        if (profile->official && wy_equal(profile->cuda, stack->cuda))
            return true;
    return false;
}

void wy_site_profiles_supply(WyProfileSet *profile_set, const WyStack *stack, const char *platform,
                             void *context)
{
    WySiteProfiles *profiles = context;
    g_autoptr(GPtrArray) release = g_ptr_array_new();
    WY_EACH (WySiteProfile, profile, profiles->unread)
        if (wy_equal(profile->torch, stack->torch) && wy_equal(profile->os, platform) &&
            !(stack->foreign && profile->official))
            g_ptr_array_add(release, profile);

    /* Failing that, an official profile of another build is a sibling to infer from. */
    bool settled = is_settled(release, stack);
    WY_EACH (WySiteProfile, profile, release) {
        bool same_build = !stack->cuda || wy_equal(profile->cuda, stack->cuda);
        if (settled ? same_build && profile->official : same_build || profile->official) {
            load(profiles->files, profile_set, profile->file);
            g_ptr_array_remove(profiles->unread, profile);
        }
    }
}
