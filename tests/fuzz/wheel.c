/* Takes a zip file, or plain parts: a member's name, then its text, and so on. */
#include "target.h"

#include "wheelyard/compat/provenance/sbom.h"
#include "wheelyard/compat/wheel/archive.h"
#include "wheelyard/compat/wheel/stamp.h"
#include "wheelyard/util/os/tree.h"

#define FILENAME "demo-1.0-cp312-cp312-linux_x86_64.whl"

static char *text_of(GBytes *part)
{
    size_t size;
    const char *data = g_bytes_get_data(part, &size);
    return g_strndup(size ? data : "", size);
}

static bool pack(const char *path, const GPtrArray *parts)
{
    g_autoptr(WyArchiveWriter) writer = wy_archive_writer_new(path, NULL);
    for (guint i = 0; i + 1 < parts->len; i += 2) {
        g_autofree char *name = text_of(parts->pdata[i]);
        g_autofree char *text = text_of(parts->pdata[i + 1]);
        if (!wy_archive_writer_add(writer, name, text, NULL))
            return false;
    }
    return wy_archive_writer_finish(writer, NULL);
}

static bool save(const char *path, const uint8_t *data, size_t size)
{
    g_autoptr(FILE) file = wy_file_open(path, "wb", NULL);
    return wy_file_sink(data, size, file, NULL);
}

/* Whatever was sound before the stamp is sound after it. */
static void stamp(const char *raw, const char *stamped, const WyManifest *before)
{
    WyBuildConfig config = {"2.13.0", "13.0", "3.12", "linux"};
    g_autoptr(WyWheelName) name = wy_stamp_label(FILENAME, &config, NULL);
    g_autoptr(WyMetadataEdit) edit = wy_metadata_edit_new();
    g_autoptr(GHashTable) static_links = wy_map_new();
    g_autofree char *sbom = wy_sbom_text(name, before, static_links);
    if (!wy_stamp_write(raw, stamped, name, config.torch, edit, sbom, NULL))
        return;
    g_autofree char *filename = wy_wheel_name_format(name);
    g_autoptr(WyManifest) after = wy_manifest_read(stamped, filename, NULL);
    if (before->problems->len == 0)
        g_assert_true(after && after->problems->len == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *raw = wy_path(folder, FILENAME);
    g_autofree char *stamped = wy_path(folder, "stamped.whl");
    g_autoptr(GPtrArray) parts = fuzz_split(data, size);
    if (size == 0 || !(*data == 'P' ? save(raw, data, size) : pack(raw, parts)))
        return 0;

    g_autoptr(GError) error = NULL;
    g_autoptr(WyManifest) manifest = wy_manifest_read(raw, NULL, &error);
    g_assert_true(!manifest != !error);
    if (manifest) {
        fuzz_judge(manifest);
        stamp(raw, stamped, manifest);
    }
    return 0;
}
