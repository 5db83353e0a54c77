/*
 * The module id is in the name of everything that is private to an object, such as a kernel in an
 * anonymous namespace, on both the host and the GPU. It is made of a checksum of the source's path,
 * and the first external name that the file defines. Where there is none, CUDA 13 takes
 * --frandom-seed, and CUDA 12 takes the time and the id of its process.
 */
#include "private.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

#define RANDOM_ID "^(_[0-9a-f]{8}_\\d+_\\w+)_[0-9a-f]{8}_\\d+$"

void wy_module_id_leave_root(const WyDryRun *dry_run, const char *root)
{
    size_t length = strlen(root);
    WY_EACH (const WyNvccStep, step, dry_run->steps) {
        char **path = wy_option_slot(step->argv, "--orig_src_path_name");
        if (path && g_str_has_prefix(*path, root) && (*path)[length] == '/')
            wy_take(path, g_strdup(*path + length));
    }
}

static bool replace_in(const char *path, const char *old, const char *new, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_INTERMEDIATE_BYTES, error);
    if (!text)
        return false;
    g_string_replace(text, old, new, 0);
    return wy_intermediate_write(path, text->str, (gssize)text->len, error);
}

bool wy_module_id_settle(const WyNvccStep *cudafe, const char *seed, GError **error)
{
    const char *path = wy_option_value(cudafe->argv, "--module_id_file_name");
    const char *host_code = wy_option_value(cudafe->argv, "--gen_c_file_name");
    /* With relocatable code the host's text also spells the id as numbers, so it has to stay. */
    if (!seed || !path || !host_code || !wy_strings_has(cudafe->argv, "--gen_module_id_file") ||
        wy_strings_has(cudafe->argv, "--device-c"))
        return true;
    g_autoptr(GString) id = wy_file_read(path, WY_MAX_METADATA_BYTES, error);
    g_autofree char *start = id ? wy_capture(RANDOM_ID, id->str) : NULL;
    if (!start)
        return id;
    g_autofree char *hash = wy_hash_bytes(seed, strlen(seed));
    g_autofree char *settled = g_strdup_printf("%s_%.16s", start, hash);
    return replace_in(host_code, id->str, settled, error) &&
           replace_in(path, id->str, settled, error);
}
