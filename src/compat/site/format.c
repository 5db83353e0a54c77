#include "wheelyard/compat/site/format.h"

#include <string.h>
#include <zstd.h>

/* The manifests of one file are nearly alike, so the window has to reach from one to the next. */
#define LEVEL 7
#define WINDOW_LOG 23

static const WyField wy_site_root_fields[] = {
    WY_FIELD(WySiteRoot, wheelyard_catalog),
    WY_FIELD(WySiteRoot, index),
    WY_FIELD(WySiteRoot, signing_keys),
    {0},
};
WY_DEFINE_RECORD(WySiteRoot, wy_site_root);

static const WyField wy_site_profile_fields[] = {
    WY_FIELD(WySiteProfile, torch),    WY_FIELD(WySiteProfile, cuda), WY_FIELD(WySiteProfile, os),
    WY_FIELD(WySiteProfile, official), WY_FIELD(WySiteProfile, file), {0},
};
WY_DEFINE_RECORD(WySiteProfile, wy_site_profile);

static const WyField wy_site_index_fields[] = {
    WY_FIELD(WySiteIndex, projects),
    WY_FIELD(WySiteIndex, imported),
    WY_RECORDS(WySiteIndex, profiles, wy_site_profile_type),
    {0},
};
WY_DEFINE_RECORD(WySiteIndex, wy_site_index);

static const WyField wy_site_group_fields[] = {WY_FIELD(WySiteGroup, tags),
                                               WY_FIELD(WySiteGroup, torch_pin),
                                               WY_FIELD(WySiteGroup, file),
                                               {0}};
WY_DEFINE_RECORD(WySiteGroup, wy_site_group);

static const WyField wy_site_row_fields[] = {
    WY_FIELD(WySiteRow, id), WY_FIELD(WySiteRow, group), WY_FIELD(WySiteRow, ruled_out), {0}};
WY_DEFINE_RECORD(WySiteRow, wy_site_row);

static const WyField wy_site_project_fields[] = {
    WY_RECORDS(WySiteProject, wheels, wy_site_row_type),
    WY_RECORDS(WySiteProject, groups, wy_site_group_type),
    WY_FIELD(WySiteProject, ruled_out),
    {0},
};
WY_DEFINE_RECORD(WySiteProject, wy_site_project);

static const WyField wy_site_tests_fields[] = {
    WY_FIELD(WySiteTests, python),
    WY_RECORD(WySiteTests, passed, wy_evidence_type),
    WY_RECORDS(WySiteTests, failed, wy_failed_test_type),
    WY_RECORDS(WySiteTests, tested_with, wy_wheel_type),
    {0},
};
WY_DEFINE_RECORD(WySiteTests, wy_site_tests);

static const WyField wy_site_entry_fields[] = {
    WY_RECORD(WySiteEntry, wheel, wy_wheel_type),
    WY_FIELD(WySiteEntry, url),
    WY_RECORD(WySiteEntry, summary, wy_manifest_type),
    WY_RECORDS(WySiteEntry, tests, wy_site_tests_type),
    {0},
};
WY_DEFINE_RECORD(WySiteEntry, wy_site_entry);

static const WyField wy_site_shard_fields[] = {
    WY_RECORDS(WySiteShard, entries, wy_site_entry_type), WY_FIELD(WySiteShard, manifests), {0}};
WY_DEFINE_RECORD(WySiteShard, wy_site_shard);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

char *wy_site_proofs_path(const char *sha256)
{
    return g_strdup_printf("provenance/%.2s.json", sha256);
}

GString *wy_site_pack(const char *text)
{
    g_autoptr(ZSTD_CCtx) zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, WINDOW_LOG);
    size_t length = strlen(text);
    GString *packed = g_string_set_size(g_string_new(NULL), ZSTD_compressBound(length));
    size_t size = ZSTD_compress2(zstd, packed->str, packed->len, text, length);
    g_assert(!ZSTD_isError(size));
    return g_string_truncate(packed, size);
}

GString *wy_site_unpack(const GString *packed)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed->str, packed->len);
    if (size > WY_MAX_SITE_FILE_BYTES) /* as are the codes for a size that is unknown */
        return NULL;
    g_autoptr(GString) text = g_string_set_size(g_string_new(NULL), size);
    bool sound = ZSTD_decompress(text->str, size, packed->str, packed->len) == size;
    return sound ? g_steal_pointer(&text) : NULL;
}
