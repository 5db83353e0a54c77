/*
 * Takes a data bundle, or the plain parts of a site's catalog: the manifests, a shard and a
 * project. Each part names the file before it as PREVIOUS.
 */
#include "target.h"

#include "wheelyard/compat/site/format.h"
#include "wheelyard/compat/site/site.h"
#include "wheelyard/compat/stack/data_bundle.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

static void read_bundle(const GString *bytes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WyDataBundle) bundle = wy_data_bundle_parse(bytes, &error);
    g_assert_true(!bundle != !error);
    if (bundle)
        WY_EACH (const WyDataFile, file, bundle->files)
            g_assert_true(file->data + file->size <= bytes->str + bytes->len);
}

/* The third line's hash would stop every mutation of the second. */
static void read_rehashed_bundle(const GString *bytes)
{
    const char *second = strchr(bytes->str, '\n');
    const char *third = second ? strchr(second + 1, '\n') : NULL;
    if (!third)
        return;
    gssize place = third + 1 - bytes->str;
    g_autofree char *sha256 = wy_hash_bytes(bytes->str, (size_t)place);
    g_autofree char *line = g_strdup_printf("{\"sha256\":\"%s\"}\n", sha256);
    g_autoptr(GString) whole = g_string_new_len(bytes->str, (gssize)bytes->len);
    read_bundle(g_string_insert(whole, place, line));
}

/* `*previous` becomes the new file's hash. */
static void add_file(const char *site, const char *text, char **previous)
{
    g_autofree char *linked = wy_replace(text, "PREVIOUS", *previous ? *previous : "");
    g_autoptr(GString) packed = wy_site_pack(linked);
    wy_take(previous, wy_hash_bytes(packed->str, packed->len));
    g_autofree char *name = g_strconcat(WY_SITE_FOLDER, *previous, WY_SITE_PACKED_SUFFIX, NULL);
    g_free(fuzz_write(site, name, packed->str, packed->len));
}

static void ask_site(const char *text)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_auto(GStrv) parts = g_strsplit(text, "\f", 3);
    g_autofree char *previous = NULL;
    for (char **part = parts; *part; part++)
        add_file(folder, *part, &previous);
    add_file(folder, "{\"projects\": {\"demo\": \"PREVIOUS\"}}", &previous);
    g_autofree char *root =
        g_strdup_printf("{\"wheelyard_catalog\": 1, \"index\": \"%s\"}", previous);
    g_free(fuzz_write(folder, WY_SITE_ROOT_FILE, root, strlen(root)));

    g_autofree char *url = g_filename_to_uri(folder, NULL, NULL);
    g_autoptr(WySite) site = wy_site_open(url, NULL);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(WyStack) stack =
        wy_stack_of_build_config(&(WyBuildConfig){"2.13.0", "13.0", "3.12", "linux"});
    g_autoptr(GError) error = NULL;
    g_autoptr(WyAnswer) answer =
        wy_site_which(site, profile_set, &(WyQuery){"demo"}, stack, &error);
    g_assert_true(!answer != !error);
    if (answer && answer->match)
        g_assert_true(wy_url_is_remote(answer->match->url) ||
                      g_str_has_prefix(answer->match->url, url));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) bytes = g_string_new_len((const char *)data, (gssize)size);
    if (*bytes->str == '{') {
        ask_site(bytes->str);
    } else {
        read_bundle(bytes);
        read_rehashed_bundle(bytes);
    }
    return 0;
}
