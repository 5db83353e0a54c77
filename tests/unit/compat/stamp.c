/*
 * Random small wheels through the stamp, judged by the audit's own reader and by libzip.
 * tests/compat/binaries/test_stamp.py has other programs' readers judge it.
 */
#include "wheelyard/compat/wheel/stamp.h"

#include "../seeds.h"
#include "wheelyard/compat/wheel/archive.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>
#include <time.h>
#include <zip.h>

#define SEEDS 60
#define MOST_FILES 8

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

typedef struct {
    WyArchiveWriter *writer;
    GString *record;
    const char *newline;
} RawWheel;

static void add_member(RawWheel *raw, const char *name, const char *lines)
{
    g_autofree char *text = wy_replace(lines, "\n", raw->newline);
    g_autofree char *quoted = wy_replace(name, "\"", "\"\"");
    g_autoptr(WyHash) hash = wy_hash_new();
    wy_hash_add(hash, text, strlen(text));
    g_autofree char *digest = wy_hash_record(hash);
    g_string_append_printf(raw->record, "\"%s\",%s,%zu\n", quoted, digest, strlen(text));
    g_assert_true(wy_archive_writer_add(raw->writer, name, text, NULL));
}

static char *random_text(GRand *random, int most)
{
    static const char *const pieces[] = {"a", "B", " ", ",", "\"", "é", "中", "#", "%", "+"};
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, most); left > 0; left--)
        g_string_append(text, PICK(random, pieces));
    return g_string_free(text, false);
}

/* Returns its file name. Each member that the stamp must leave alone ends in ".kept". */
static char *write_raw(const char *path, GRand *random)
{
    static const char *const projects[] = {"demo", "Fused_Ops", "a.b"};
    static const char *const versions[] = {"1.0", "2.0rc1", "0.3.post2+cu118", "1!4.dev5"};
    static const char *const requires[] = {"", "Requires-Dist: torch\n",
                                           "requires-dist: numpy\nRequires-Dist: torch>=2.2\n"};
    const char *project = PICK(random, projects), *version = PICK(random, versions);
    g_autoptr(WyArchiveWriter) writer = wy_archive_writer_new(path, NULL);
    g_autoptr(GString) record = g_string_new(NULL);
    RawWheel raw = {writer, record, g_rand_boolean(random) ? "\n" : "\r\n"};

    g_autofree char *stem = g_strjoin("-", project, version, NULL);
    g_autofree char *name = NULL, *text = NULL;
    for (int left = g_rand_int_range(random, 0, MOST_FILES); left > 0; left--) {
        static const char *const folders[] = {"x", ".data/platlib", ".dist-info/licenses"};
        const char *folder = PICK(random, folders);
        wy_take(&text, random_text(random, 6));
        wy_setf(&name, "%s%s/%s%d.kept", *folder == '.' ? stem : "", folder, text, left);
        wy_take(&text, random_text(random, 3000));
        add_member(&raw, name, text);
    }
    wy_setf(&name, "%s.dist-info/METADATA", stem);
    wy_setf(&text, "Name: %s\nLicense: one\n two\nVersion: %s\n%s\nVersion: is prose here\n",
            project, version, PICK(random, requires));
    add_member(&raw, name, text);
    wy_setf(&name, "%s.dist-info/WHEEL", stem);
    add_member(&raw, name, "Wheel-Version: 1.0\nBuild: 7\nTag: py2-none-any\nTag: py3-none-any\n");
    wy_setf(&name, "%s.dist-info/RECORD", stem);
    add_member(&raw, name, record->str);
    g_assert_true(wy_archive_writer_finish(writer, NULL));
    return g_strconcat(stem, "-7-py2.py3-none-any.whl", NULL);
}

/* A line for each kept member: its last name, and the hash of its packed bytes. */
static char *list_copied(const char *path)
{
    g_autoptr(zip_t) zip = zip_open(path, ZIP_RDONLY | ZIP_CHECKCONS, NULL);
    g_assert_nonnull(zip);
    g_autoptr(GPtrArray) lines = wy_strings_new();
    for (zip_stat_t entry = {0}; zip_stat_index(zip, entry.index, 0, &entry) == 0; entry.index++) {
        g_autoptr(zip_file_t) file = zip_fopen_index(zip, entry.index, ZIP_FL_COMPRESSED);
        g_autofree char *packed = g_malloc(entry.comp_size + 1);
        g_assert_cmpint(zip_fread(file, packed, entry.comp_size), ==, entry.comp_size);
        g_autofree char *hash = wy_hash_bytes(packed, entry.comp_size);
        if (g_str_has_suffix(entry.name, ".kept"))
            wy_strings_addf(lines, "%s %s", strrchr(entry.name, '/'), hash);
    }
    wy_strings_sort(lines);
    return wy_strings_join(lines, "\n");
}

/* Returns the hash of the new wheel. */
static char *stamp(const char *raw, const char *stamped, const WyWheelName *name, const char *zone)
{
    g_setenv("TZ", zone, true);
    tzset();
    g_autoptr(WyMetadataEdit) edit = wy_metadata_edit_new();
    g_autoptr(GError) error = NULL;
    wy_stamp_write(raw, stamped, name, "2.13.0", edit, NULL, &error);
    g_assert_no_error(error);
    return wy_hash_file(stamped, NULL);
}

static void assert_agrees_with_name(const char *stamped, const WyWheelName *name, int64_t files)
{
    g_autofree char *filename = wy_wheel_name_format(name);
    g_autoptr(WyManifest) manifest = wy_manifest_read(stamped, filename, NULL);
    g_assert_cmpstr(wy_list_at(manifest->problems, 0), ==, NULL);
    g_assert_cmpint(manifest->files, ==, files);
    g_assert_cmpstr(manifest->version, ==, name->version);
    g_assert_true(wy_strings_has(manifest->requires, "torch==2.13.0"));

    g_autoptr(WyArchive) archive = wy_archive_open(stamped, NULL);
    g_autoptr(GString) metadata = wy_archive_read_info(archive, "METADATA", NULL);
    g_assert_true(
        wy_matches("License: one\r?\n two\n(?s).*\n\nVersion: is prose here\r?\n$", metadata->str));
    g_autoptr(GString) wheel = wy_archive_read_info(archive, "WHEEL", NULL);
    g_autofree char *expected =
        g_strdup_printf("Wheel-Version: 1.0\n%sTag: py2-none-%s\nTag: py3-none-%s\n\n",
                        name->build ? "Build: 2\n" : "", name->platform, name->platform);
    g_assert_cmpstr(wheel->str, ==, expected);
}

static void only_the_metadata_changes(GRand *random)
{
    static const WyBuildConfig configs[] = {
        {"2.13.0", "13.0", "3.12", "linux"},
        {"2.13.0", "cpu", "3.14t", "windows"},
        {"2.13.0", "12.6", "3.10", "linux-aarch64", "patched", "headdim64.dtypebf16"},
    };
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *raw = wy_path(folder, "raw"), *stamped = wy_path(folder, "stampé d");
    g_autofree char *again = wy_path(folder, "again");
    g_autofree char *filename = write_raw(raw, random);
    g_autoptr(WyManifest) before = wy_manifest_read(raw, filename, NULL);

    const WyBuildConfig *config = &PICK(random, configs);
    g_autoptr(WyWheelName) name = wy_stamp_label(filename, config, NULL);
    wy_take(&name->platform, wy_stamp_platform(before, config));
    wy_set(&name->build, g_rand_boolean(random) ? "2" : NULL);
    g_autofree char *hash = stamp(raw, stamped, name, "UTC0");
    assert_agrees_with_name(stamped, name, before->files);

    g_autofree char *old_members = list_copied(raw), *new_members = list_copied(stamped);
    g_assert_cmpstr(new_members, ==, old_members);

    g_autofree char *elsewhere = stamp(raw, again, name, "JST-9");
    g_autofree char *twice = stamp(stamped, again, name, "UTC0");
    g_assert_cmpstr(elsewhere, ==, hash);
    g_assert_cmpstr(twice, ==, hash);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_property("/stamp/only-the-metadata-changes", only_the_metadata_changes, SEEDS);
    return g_test_run();
}
