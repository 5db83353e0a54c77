#include "wheelyard/compat/stack/data_bundle.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

#define MAGIC "wheelyard-data "
#define DAMAGED "this data bundle is damaged: "

static const WyField wy_bundled_file_fields[] = {
    WY_FIELD(WyDataFile, name),
    WY_FIELD(WyDataFile, size),
    WY_FIELD(WyDataFile, sha256),
    {0},
};
WY_DEFINE_RECORD(WyDataFile, wy_bundled_file);

static const WyField wy_data_bundle_fields[] = {
    WY_FIELD(WyDataBundle, version),
    WY_RECORDS(WyDataBundle, files, wy_bundled_file_type),
    WY_FIELD(WyDataBundle, sha256),
    WY_FIELD(WyDataBundle, sigstore),
    {0},
};
WY_DEFINE_RECORD(WyDataBundle, wy_data_bundle);

/* Moves `at` past the line. Gives "" if there is no whole one. */
static char *take_line(const GString *bytes, size_t *at)
{
    const char *start = bytes->str + *at;
    const char *end = memchr(start, '\n', MIN(bytes->len - *at, (size_t)WY_MAX_YAML_BYTES));
    size_t length = end ? (size_t)(end - start) : 0;
    *at += end ? length + 1 : 0;
    return g_strndup(start, length);
}

static bool check_format(const char *line, GError **error)
{
    g_autofree char *number = wy_capture("^" MAGIC "(\\d{1,9})\\r?$", line);
    if (!number)
        return wy_fail(error, WY_ERROR_INPUT, "this is not a data bundle");
    int64_t format = g_ascii_strtoll(number, NULL, 10);
    return format == WY_DATA_FORMAT ||
           wy_fail(error, WY_ERROR_INPUT,
                   "this data bundle is of format %s, and this wheelyard reads format %d; %s",
                   number, WY_DATA_FORMAT,
                   format > WY_DATA_FORMAT ? "upgrade wheelyard" : "use a newer bundle");
}

static bool find_files(WyDataBundle *bundle, const GString *bytes, size_t at, GError **error)
{
    WY_EACH (WyDataFile, file, bundle->files) {
        if (!file->name || file->size < 0 || (uint64_t)file->size > bytes->len - at)
            return wy_fail(error, WY_ERROR_INPUT, DAMAGED "it is cut short");
        file->data = bytes->str + at;
        at += (size_t)file->size;
        g_autofree char *sha256 = wy_hash_bytes(file->data, (size_t)file->size);
        g_autofree char *name = wy_text_one_line(file->name);
        if (!wy_equal(sha256, file->sha256))
            return wy_fail(error, WY_ERROR_INPUT, DAMAGED "%s does not have its hash", name);
    }
    return at == bytes->len || wy_fail(error, WY_ERROR_INPUT, DAMAGED "bytes follow its end");
}

WyDataBundle *wy_data_bundle_parse(const GString *bytes, GError **error)
{
    size_t at = 0;
    g_autofree char *format = take_line(bytes, &at);
    if (!check_format(format, error))
        return NULL;

    g_autofree char *contents = take_line(bytes, &at);
    g_autofree char *sha256 = wy_hash_bytes(bytes->str, at);
    g_autofree char *third = take_line(bytes, &at);
    g_autoptr(json_t) proofs = wy_json_parse(third, strlen(third), NULL);
    if (!wy_equal(sha256, wy_json_get_string(proofs, "sha256")))
        return wy_fail_null(error, WY_ERROR_INPUT, DAMAGED "its header is cut short or altered");

    g_autoptr(WyDataBundle) bundle = wy_record_from_text(&wy_data_bundle_type, contents, NULL);
    if (!bundle || !bundle->version ||
        !wy_matches("^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ\\z", bundle->version))
        return wy_fail_null(error, WY_ERROR_INPUT, DAMAGED "its header gives no version");
    const json_t *sigstore = json_object_get(proofs, "sigstore");
    wy_set(&bundle->sha256, sha256);
    wy_take(&bundle->sigstore, sigstore ? wy_json_text(sigstore) : NULL);
    return find_files(bundle, bytes, at, error) ? g_steal_pointer(&bundle) : NULL;
}

const WyDataFile *wy_data_bundle_file(const WyDataBundle *bundle, const char *name)
{
    WY_EACH (const WyDataFile, file, bundle->files)
        if (g_str_equal(file->name, name))
            return file;
    return NULL;
}

static GString *header_of(json_t *files)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *version = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    g_autoptr(json_t) contents = json_pack("{sssO}", "version", version, "files", files);
    g_autofree char *line = wy_json_text(contents);

    GString *header = g_string_new(NULL);
    g_string_printf(header, MAGIC "%d\n%s\n", WY_DATA_FORMAT, line);
    g_autofree char *sha256 = wy_hash_bytes(header->str, header->len);
    g_string_append_printf(header, "{\"sha256\":\"%s\"}\n", sha256);
    return header;
}

GString *wy_data_bundle_pack(const char *folder, const GPtrArray *names, GError **error)
{
    g_autoptr(json_t) files = json_array();
    g_autoptr(GString) body = g_string_new(NULL);
    WY_EACH (char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        g_autoptr(GString) bytes = wy_file_read(path, WY_MAX_PAGE_BYTES, error);
        if (!bytes)
            return NULL;
        g_autofree char *sha256 = wy_hash_bytes(bytes->str, bytes->len);
        const WyDataFile file = {name, sha256, (int64_t)bytes->len};
        json_array_append_new(files, wy_record_to_json(&wy_bundled_file_type, &file));
        g_string_append_len(body, bytes->str, (gssize)bytes->len);
    }
    return g_string_append_len(header_of(files), body->str, (gssize)body->len);
}

void wy_data_bundle_add_signature(GString *bytes, const char *sigstore)
{
    size_t at = 0;
    for (int line = 0; line < 3; line++)
        g_free(take_line(bytes, &at));
    g_autofree char *member = g_strconcat(",\"sigstore\":", sigstore, NULL);
    g_string_insert(bytes, (gssize)(at - strlen("}\n")), member);
}
