#include "wheelyard/compat/torch/profile_set.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

#define BOOK_SUFFIX ".book"
#define SHORTEST_KEY 8

typedef struct {
    GPtrArray *torches;
    const WyProfile *system;
} Atlas;

static void *load_atlas(void *unused)
{
    static Atlas loaded;
    static WyBook *book;

    const WyEmbedded *file = wy_embedded("data/atlas.book");
    GError *error = NULL;
    if (!(book = wy_book_parse(file->data, file->size, &error)))
        g_error("data/atlas.book: %s", error->message);
    loaded.torches = g_ptr_array_new();
    WY_EACH (WyProfile, profile, wy_book_profiles(book))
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

const GPtrArray *wy_atlas_profiles(void)
{
    return atlas()->torches;
}

const WyProfile *wy_atlas_system(void)
{
    return atlas()->system;
}

struct WyShelf {
    char *folder;
    GHashTable *books;   /* by path */
    GPtrArray *profiles; /* borrowed from the atlas and the books */
};

WyShelf *wy_shelf_open(const char *folder)
{
    WyShelf *shelf = g_new(WyShelf, 1);
    shelf->folder = g_strdup(folder);
    shelf->books = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wy_book_free);
    shelf->profiles = NULL;
    return shelf;
}

void wy_shelf_free(WyShelf *shelf)
{
    g_clear_pointer(&shelf->profiles, g_ptr_array_unref);
    g_hash_table_unref(shelf->books);
    g_free(shelf->folder);
    g_free(shelf);
}

static const WyProfile *take_in(WyShelf *shelf, const char *path, GError **error)
{
    WyBook *book = g_hash_table_lookup(shelf->books, path);
    if (book)
        return wy_list_at(wy_book_profiles(book), 0);
    if (!(book = wy_book_open(path, error)))
        return NULL;

    g_hash_table_insert(shelf->books, g_strdup(path), book);
    WyProfile *profile = wy_list_at(wy_book_profiles(book), 0);
    if (!profile || !profile->torch || !profile->cuda || !profile->os)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s holds no torch", path);
    g_ptr_array_add(shelf->profiles, profile);
    return profile;
}

const GPtrArray *wy_shelf_profiles(WyShelf *shelf)
{
    if (!shelf->profiles)
        shelf->profiles = g_ptr_array_copy(atlas()->torches, NULL, NULL);
    g_autoptr(GPtrArray) names = shelf->folder ? wy_folder_list(shelf->folder) : wy_strings_new();
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(shelf->folder, name);
        if (g_str_has_suffix(name, BOOK_SUFFIX))
            take_in(shelf, path, NULL);
    }
    return shelf->profiles;
}

static char *book_path(const char *folder, const char *key)
{
    g_autofree char *name = g_strconcat(key, BOOK_SUFFIX, NULL);
    return wy_path(folder, name);
}

char *wy_shelf_path(const WyShelf *shelf, const char *key)
{
    return book_path(shelf->folder, key);
}

static bool write_alone(const char *path, WyDraft *draft, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GPtrArray) drafts = g_ptr_array_new();
    g_ptr_array_add(drafts, draft);
    return wy_folder_make(folder, error) && wy_book_write(path, drafts, false, error);
}

bool wy_shelf_add(WyShelf *shelf, WyDraft *draft, GError **error)
{
    g_autofree char *path = wy_shelf_path(shelf, draft->profile->key);
    return write_alone(path, draft, error);
}

/* Adds the name, size and time of each file under a folder, down to `depth` folders below it. */
static void add_fingerprint(WyHash *hash, const char *folder, int depth)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        GStatBuf status;
        if (depth > 0 && !wy_equal(name, "include"))
            add_fingerprint(hash, path, depth - 1);
        if ((!wy_binary_is_library_name(name) && !wy_equal(name, "version.py")) ||
            g_stat(path, &status) != 0)
            continue;
        g_autofree char *line = g_strdup_printf("%s %" PRId64 " %" PRId64 " %" PRIu64 "\n", name,
                                                (int64_t)status.st_size, (int64_t)status.st_mtime,
                                                (uint64_t)status.st_ino);
        wy_hash_add(hash, line, strlen(line));
    }
}

/* The book in the cache that holds the profile of an installed torch, written if need be. */
static char *survey_book(const char *site, GError **error)
{
    static const struct {
        const char *folder;
        int depth;
    } places[] = {{"torch", 0}, {"torch/lib", 0}, {"nvidia", 2}};

    g_autoptr(WyHash) hash = wy_hash_new();
    wy_hash_add(hash, WY_VERSION, sizeof WY_VERSION);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = wy_path(site, places[i].folder);
        add_fingerprint(hash, folder, places[i].depth);
    }
    g_autofree char *fingerprint = wy_hash_hex(hash);
    g_autofree char *cache = wy_system_cache_path("profiles");
    g_autofree char *path = book_path(cache, fingerprint);
    if (!wy_file_exists(path)) {
        g_autoptr(WyDraft) draft = wy_draft_read_installed(site, error);
        if (!draft || !write_alone(path, draft, error))
            return NULL;
    }
    return g_steal_pointer(&path);
}

const WyProfile *wy_shelf_survey(WyShelf *shelf, const char *site, GError **error)
{
    g_autofree char *path = survey_book(site, error);
    wy_shelf_profiles(shelf);
    return path ? take_in(shelf, path, error) : NULL;
}

const WyProfile *wy_shelf_named(WyShelf *shelf, const char *name)
{
    const GPtrArray *profiles = wy_shelf_profiles(shelf);
    /* For a whole key the latest wins: a survey knows the NVIDIA libraries that are installed. */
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

const WyProfile *wy_shelf_find(WyShelf *shelf, const WyStack *stack, const char *platform)
{
    /* A coordinator has not seen every user's torch: the key differs with each Python. */
    const WyProfile *best = stack->profile ? wy_shelf_named(shelf, stack->profile) : NULL;
    if (best || (stack->profile && stack->foreign))
        return best;

    const GPtrArray *profiles = wy_shelf_profiles(shelf);
    WY_EACH (const WyProfile, profile, profiles) {
        bool fits = wy_equal(profile->torch, stack->torch) && wy_equal(profile->os, platform) &&
                    (!stack->cuda || wy_equal(profile->cuda, stack->cuda)) &&
                    !(stack->foreign && profile->official);
        if (fits && (!best || (profile->official && !best->official)))
            best = profile;
    }
    return best;
}

const WyProfile *wy_shelf_find_sibling(WyShelf *shelf, const WyStack *stack, const char *platform)
{
    if (stack->foreign)
        return NULL;
    WyStringAbi abi = wy_releases_string_abi(stack->torch, stack->cuda, platform);
    const GPtrArray *profiles = wy_shelf_profiles(shelf);
    WY_EACH (const WyProfile, profile, profiles)
        if (profile->official && wy_equal(profile->torch, stack->torch) &&
            wy_equal(profile->os, platform) && profile->string_abi == abi)
            return profile;
    return NULL;
}
