#include "wheelyard/compat/wheel/stamp.h"

#include "dist_info.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/wheel/archive.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define SBOM "sboms/wheelyard.cdx.json"

char *wy_parse_requirement(const char *text, GError **error)
{
    g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
    if (!requirement || strpbrk(text, "\r\n"))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a requirement; write it as pip does, as in numpy>=1.26",
                            text);
    return g_strstrip(g_strdup(text));
}

static const char *const pin_names[] = {"exact", "minor", "floor", "none", NULL};

static const WyField requires_edit_fields[] = {
    WY_FIELD_WITH(WyRequiresEdit, add, .parse = wy_parse_requirement),
    WY_FIELD_WITH(WyRequiresEdit, remove, .parse = wy_project_parse),
    {0},
};
static const WyRecordType requires_edit_type = {sizeof(WyRequiresEdit), requires_edit_fields};

static const WyField wy_metadata_edit_fields[] = {
    WY_ENUM(WyMetadataEdit, torch_pin, pin_names),
    WY_STRUCT(WyMetadataEdit, requires, requires_edit_type),
    {0},
};
WY_DEFINE_RECORD(WyMetadataEdit, wy_metadata_edit);

WyWheelName *wy_stamp_label(const char *raw_filename, const WyBuildConfig *config, GError **error)
{
    WyWheelName *name = wy_wheel_name_parse(raw_filename, error);
    if (!name)
        return NULL;
    g_autofree char *public = wy_version_public(name->version);
    g_autofree char *label = wy_build_config_label(config);
    wy_setf(&name->version, "%s+%s", public, label);
    wy_set(&name->build, NULL);
    return name;
}

char *wy_stamp_platform(const WyManifest *manifest, const WyBuildConfig *config)
{
    if (wy_equal(config->os, "windows"))
        return g_strdup("win_amd64");

    bool portable = true;
    WY_EACH (const WyBinary, binary, manifest->binaries)
        WY_EACH (const char, needed, binary->needed)
            portable &= wy_library_kind(needed) != WY_LIBRARY_OTHER ||
                        wy_binaries_find(manifest->binaries, needed);

    const char *arch = wy_equal(config->os, "linux-aarch64") ? "aarch64" : "x86_64";
    g_autofree char *glibc = portable ? wy_library_manylinux(manifest->binaries, NULL) : NULL;
    if (!glibc)
        return g_strconcat("linux_", arch, NULL);
    return g_strdup_printf("manylinux_%s_%s", g_strdelimit(glibc, ".", '_'), arch);
}

void wy_stamp_add_glibc(WyWheelName *name, const char *glibc)
{
    g_autofree char *earned = wy_tag_glibc(name->platform);
    if (!earned || wy_version_compare(glibc, earned) <= 0)
        return;
    g_autofree char *number = wy_replace(glibc, ".", "_");
    g_autofree char *tag = wy_substitute("(?<=^manylinux_)\\d+_\\d+", name->platform, number);
    wy_setf(&name->platform, "%s.%s", name->platform, tag);
}

static char *torch_requirement(const char *torch, WyTorchPin pin)
{
    g_autofree char *minor = wy_version_prefix(torch, 2);
    switch (pin) {
    case WY_PIN_EXACT:
        return g_strdup_printf("torch==%s", torch);
    case WY_PIN_MINOR:
        return g_strdup_printf("torch==%s.*", minor);
    case WY_PIN_MINIMUM:
        return g_strdup_printf("torch>=%s", torch);
    default:
        return NULL;
    }
}

/* With no value, removes the header. */
static void set_header(WyHeaders *headers, const char *name, const char *value)
{
    g_autoptr(GPtrArray) values = wy_strings_of(value);
    wy_headers_replace(headers, name, values);
}

static char *edit_metadata(const char *text, const WyWheelName *name, const char *torch,
                           const WyMetadataEdit *edit)
{
    g_autoptr(WyHeaders) metadata = wy_headers_parse(text);
    g_autoptr(GPtrArray) old = wy_headers_all(metadata, "Requires-Dist");
    g_autoptr(GPtrArray) requires = wy_strings_new();
    g_autofree char *pin = torch_requirement(torch, edit->torch_pin);
    WY_EACH (const char, line, old) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(line);
        bool removed = requirement && wy_strings_has(edit->requires.remove, requirement->name);
        if (!removed && !(pin && g_str_equal(line, "torch")))
            wy_strings_add(requires, line);
    }
    wy_strings_extend(requires, edit->requires.add);
    if (pin)
        wy_strings_add_once(requires, pin);

    set_header(metadata, "Version", name->version);
    wy_headers_replace(metadata, "Requires-Dist", requires);
    return wy_headers_format(metadata);
}

static char *edit_wheel(const char *text, const WyWheelName *name)
{
    g_autoptr(WyHeaders) wheel = wy_headers_parse(text);
    g_autoptr(GPtrArray) tags = wy_wheel_name_tags(name);
    wy_headers_replace(wheel, "Tag", tags);
    set_header(wheel, "Build", name->build);
    return wy_headers_format(wheel);
}

typedef struct {
    WyArchive *raw;
    WyArchiveWriter *writer;
    const char *stem;
    GHashTable *old_rows;
    GString *rows;
} Stamping;

static bool copy_members(Stamping *s, bool dist_info, GError **error)
{
    g_autofree char *info_folder = g_strconcat(wy_archive_dist_info(s->raw), "/", NULL);
    g_autofree char *data_folder = wy_substitute("dist-info/$", info_folder, "data/");
    WY_EACH (const WyMember, member, wy_archive_members(s->raw)) {
        bool in_info = g_str_has_prefix(member->name, info_folder);
        const char *inner = strchr(member->name, '/');
        if (in_info != dist_info ||
            (in_info &&
             wy_matches("^/(METADATA|WHEEL|RECORD(\\.jws|\\.p7s)?|\\Q" SBOM "\\E)$", inner)))
            continue;

        g_autofree char *name = g_strdup(member->name);
        if (in_info || g_str_has_prefix(name, data_folder))
            wy_setf(&name, "%s.%s%s", s->stem, in_info ? "dist-info" : "data", inner);
        if (!wy_archive_writer_copy(s->writer, s->raw, member, name, error))
            return false;
        const char *row = g_hash_table_lookup(s->old_rows, member->name);
        if (row)
            wy_rows_append(s->rows, name, row);
    }
    return true;
}

static bool add_info(Stamping *s, const char *file, const char *text, GError **error)
{
    g_autofree char *name = g_strdup_printf("%s.dist-info/%s", s->stem, file);
    g_autoptr(WyHash) hash = wy_hash_new();
    wy_hash_add(hash, text, strlen(text));
    g_autofree char *digest = wy_hash_record(hash);
    g_autofree char *row = g_strdup_printf("%s,%zu", digest, strlen(text));
    wy_rows_append(s->rows, name, row);
    return wy_archive_writer_add(s->writer, name, text, error);
}

static bool add_record(Stamping *s, GError **error)
{
    g_autofree char *name = g_strdup_printf("%s.dist-info/RECORD", s->stem);
    wy_rows_append(s->rows, name, ",");
    return wy_archive_writer_add(s->writer, name, s->rows->str, error);
}

bool wy_stamp_write(const char *raw, const char *stamped, const WyWheelName *name,
                    const char *torch, const WyMetadataEdit *edit, const char *sbom, GError **error)
{
    g_autoptr(WyArchive) archive = wy_archive_open(raw, error);
    g_autoptr(GString) metadata = archive ? wy_archive_read_info(archive, "METADATA", error) : NULL;
    g_autoptr(GString) wheel = metadata ? wy_archive_read_info(archive, "WHEEL", error) : NULL;
    g_autoptr(GString) record = wheel ? wy_archive_read_info(archive, "RECORD", error) : NULL;
    g_autoptr(WyArchiveWriter) writer = record ? wy_archive_writer_new(stamped, error) : NULL;
    if (!writer)
        return false;

    g_autofree char *stem = wy_wheel_name_stem(name);
    g_autofree char *new_metadata = edit_metadata(metadata->str, name, torch, edit);
    g_autofree char *new_wheel = edit_wheel(wheel->str, name);
    g_autoptr(GHashTable) old_rows = wy_rows_parse(record->str);
    g_autoptr(GString) rows = g_string_new(NULL);
    Stamping s = {archive, writer, stem, old_rows, rows};
    return copy_members(&s, false, error) && copy_members(&s, true, error) &&
           (!sbom || add_info(&s, SBOM, sbom, error)) &&
           add_info(&s, "METADATA", new_metadata, error) &&
           add_info(&s, "WHEEL", new_wheel, error) && add_record(&s, error) &&
           wy_archive_writer_finish(writer, error);
}
