#include "wheelyard/compat/torch/profile_set.h"

#include "wheelyard/compat/binary/export_table.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

#define PACK_SUFFIX ".book"
#define SHORTEST_KEY 8

typedef struct {
    GPtrArray *torches;
    const WyProfile *system;
} Atlas;

static void *load_atlas(void *unused)
{
    static Atlas loaded;
    static WyProfilePack *pack;

    WyDataFile file = wy_data_file(WY_ATLAS_FILE);
    GError *error = NULL;
    if (!(pack = wy_profile_pack_parse(file.data, (size_t)file.size, &error)))
        g_error(WY_ATLAS_FILE ": %s", error->message);
    loaded.torches = g_ptr_array_new();
    WY_EACH (WyProfile, profile, wy_profile_pack_profiles(pack))
        if (profile->torch)
            g_ptr_array_add(loaded.torches, profile);
        else
            loaded.system = profile;
    return &loaded;
}

static const Atlas *atlas(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_atlas, NULL);
}

bool wy_atlas_check(const void *data, size_t size, GError **error)
{
    g_autoptr(WyProfilePack) pack = wy_profile_pack_parse(data, size, NULL);
    if (!pack || !wy_profile_pack_is_sound(pack))
        return wy_fail(error, WY_ERROR_INPUT, WY_ATLAS_FILE " is damaged");
    guint torches = 0;
    WY_EACH (const WyProfile, profile, wy_profile_pack_profiles(pack)) {
        if (profile->torch && (!profile->cuda || !profile->os))
            return wy_fail(error, WY_ERROR_INPUT, WY_ATLAS_FILE " has a torch of no known build");
        torches += profile->torch != NULL;
    }
    return torches > 0 || wy_fail(error, WY_ERROR_INPUT, WY_ATLAS_FILE " holds no torch");
}

const GPtrArray *wy_atlas_profiles(void)
{
    return atlas()->torches;
}

const WyProfile *wy_atlas_system(void)
{
    return atlas()->system;
}

bool wy_atlas_exports(const char *symbol, const char *os)
{
    WY_EACH (const WyProfile, profile, atlas()->torches)
        if ((!os || wy_equal(profile->os, os)) && wy_profile_exports(profile, symbol, NULL))
            return true;
    return false;
}

struct WyProfileSet {
    char *folder;
    GHashTable *packs;     /* by path */
    GHashTable *installed; /* WyProfile, by its site and fingerprint */
    GPtrArray *profiles;   /* owned by the atlas and those two */
    WyProfileSupplier supplier;
    void *supplier_context;
};

static void installed_free(void *pointer)
{
    WyProfile *profile = pointer;
    g_ptr_array_unref(profile->export_tables);
    wy_profile_free(profile);
}

WyProfileSet *wy_profile_set_open(const char *folder)
{
    WyProfileSet *profile_set = g_new0(WyProfileSet, 1);
    profile_set->folder = g_strdup(folder);
    profile_set->packs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wy_profile_pack_free);
    profile_set->installed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, installed_free);
    return profile_set;
}

void wy_profile_set_free(WyProfileSet *profile_set)
{
    g_clear_pointer(&profile_set->profiles, g_ptr_array_unref);
    g_hash_table_unref(profile_set->packs);
    g_hash_table_unref(profile_set->installed);
    g_free(profile_set->folder);
    g_free(profile_set);
}

static const WyProfile *load_pack(WyProfileSet *profile_set, const char *path, GError **error)
{
    WyProfilePack *pack = g_hash_table_lookup(profile_set->packs, path);
    if (pack)
        return wy_list_at(wy_profile_pack_profiles(pack), 0);
    if (!(pack = wy_profile_pack_open(path, error)))
        return NULL;

    g_hash_table_insert(profile_set->packs, g_strdup(path), pack);
    WyProfile *profile = wy_list_at(wy_profile_pack_profiles(pack), 0);
    if (!profile || !profile->torch || !profile->cuda || !profile->os)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s holds no torch", path);
    g_ptr_array_add(profile_set->profiles, profile);
    return profile;
}

const GPtrArray *wy_profile_set_profiles(WyProfileSet *profile_set)
{
    if (!profile_set->profiles)
        profile_set->profiles = g_ptr_array_copy(atlas()->torches, NULL, NULL);
    g_autoptr(GPtrArray) names =
        profile_set->folder ? wy_folder_list(profile_set->folder) : wy_strings_new();
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(profile_set->folder, name);
        if (g_str_has_suffix(name, PACK_SUFFIX))
            load_pack(profile_set, path, NULL);
    }
    return profile_set->profiles;
}

const WyProfile *wy_profile_set_load(WyProfileSet *profile_set, const char *path, GError **error)
{
    wy_profile_set_profiles(profile_set);
    return load_pack(profile_set, path, error);
}

void wy_profile_set_supply(WyProfileSet *profile_set, WyProfileSupplier supplier, void *context)
{
    profile_set->supplier = supplier;
    profile_set->supplier_context = context;
}

char *wy_profile_set_path(const WyProfileSet *profile_set, const char *key)
{
    g_autofree char *name = g_strconcat(key, PACK_SUFFIX, NULL);
    return wy_path(profile_set->folder, name);
}

bool wy_profile_set_add(WyProfileSet *profile_set, WyProfileBuilder *builder, GError **error)
{
    g_autofree char *path = wy_profile_set_path(profile_set, builder->profile->key);
    g_autoptr(GPtrArray) builders = g_ptr_array_new();
    g_ptr_array_add(builders, builder);
    return wy_folder_make(profile_set->folder, error) &&
           wy_profile_pack_write(path, builders, false, error);
}

/* Adds the name, size and time of each file under a folder, down to `depth` folders below it. */
static void add_fingerprint(WyHash *hash, const char *parent, const char *relative, int depth)
{
    g_autofree char *folder = wy_path(parent, relative);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        GStatBuf status;
        if (depth > 0 && !wy_equal(name, "include"))
            add_fingerprint(hash, folder, name, depth - 1);
        if ((!wy_binary_is_library_name(name) && !wy_equal(name, "version.py")) ||
            g_stat(path, &status) != 0)
            continue;
        g_autofree char *line = g_strdup_printf("%s %" PRId64 " %" PRId64 " %" PRIu64 "\n", name,
                                                (int64_t)status.st_size, (int64_t)status.st_mtime,
                                                (uint64_t)status.st_ino);
        wy_hash_add(hash, line, strlen(line));
    }
}

static char *fingerprint_of(const char *site)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    wy_hash_add(hash, wy_data_rules_id(), strlen(wy_data_rules_id()));
    add_fingerprint(hash, site, "torch", 0);
    add_fingerprint(hash, site, "torch/lib", 0);
    add_fingerprint(hash, site, "nvidia", 2);
    return wy_hash_hex(hash);
}

/* The cache saves much only where the key has to be computed, as for conda's torch. */
static WyProfile *read_through_cache(const char *site, const char *fingerprint, GError **error)
{
    g_autofree char *folder = wy_system_cache_path("profiles");
    g_autofree char *path = wy_path(folder, fingerprint);
    g_autoptr(WyProfile) cached = wy_record_load(&wy_profile_type, path, NULL);
    if (cached && cached->key && cached->torch)
        return g_steal_pointer(&cached);
    WyProfile *profile = wy_profile_read_installed(site, error);
    if (profile && wy_folder_make(folder, NULL)) /* one that cannot be written only costs time */
        wy_record_save(&wy_profile_type, profile, path, NULL);
    return profile;
}

const WyProfile *wy_profile_set_add_probed(WyProfileSet *profile_set, const char *site,
                                           GError **error)
{
    g_autofree char *fingerprint = fingerprint_of(site);
    g_autofree char *id = g_strconcat(fingerprint, site, NULL);
    WyProfile *profile = g_hash_table_lookup(profile_set->installed, id);
    if (profile || !(profile = read_through_cache(site, fingerprint, error)))
        return profile;

    profile->export_tables = g_ptr_array_new_with_free_func(wy_export_table_free);
    WY_EACH (const WyLibrary, library, profile->libraries) {
        g_autofree char *file = library->path ? wy_path(site, library->path) : g_strdup("");
        g_ptr_array_add(profile->export_tables, wy_export_table_new(file));
    }
    g_hash_table_insert(profile_set->installed, g_steal_pointer(&id), profile);
    wy_profile_set_profiles(profile_set);
    g_ptr_array_add(profile_set->profiles, profile);
    return profile;
}

const WyProfile *wy_profile_set_named(WyProfileSet *profile_set, const char *name)
{
    const GPtrArray *profiles = wy_profile_set_profiles(profile_set);
    /* For a whole key the latest wins: it knows which NVIDIA libraries are installed. */
    const WyProfile *found = NULL;
    WY_EACH (const WyProfile, profile, profiles)
        if (wy_equal(profile->key, name))
            found = profile;
    WY_EACH (const WyProfile, profile, profiles)
        if (!found && (wy_equal(profile->name, name) ||
                       (strlen(name) >= SHORTEST_KEY && g_str_has_prefix(profile->key, name))))
            found = profile;
    return found;
}

static const WyProfile *find_build(WyProfileSet *profile_set, const WyStack *stack,
                                   const char *platform)
{
    const WyProfile *best = NULL;
    const GPtrArray *profiles = wy_profile_set_profiles(profile_set);
    WY_EACH (const WyProfile, profile, profiles) {
        bool fits = wy_equal(profile->torch, stack->torch) && wy_equal(profile->os, platform) &&
                    (!stack->cuda || wy_equal(profile->cuda, stack->cuda)) &&
                    !(stack->foreign && profile->official);
        if (fits && (!best || (profile->official && !best->official)))
            best = profile;
    }
    return best;
}

const WyProfile *wy_profile_set_find(WyProfileSet *profile_set, const WyStack *stack,
                                     const char *platform)
{
    /* A coordinator has not seen every user's torch: the key differs with each Python. */
    const WyProfile *best =
        stack->profile ? wy_profile_set_named(profile_set, stack->profile) : NULL;
    if (best || (stack->profile && stack->foreign))
        return best;

    best = find_build(profile_set, stack, platform);
    if (!profile_set->supplier || (best && best->official))
        return best;
    profile_set->supplier(profile_set, stack, platform, profile_set->supplier_context);
    return find_build(profile_set, stack, platform);
}
