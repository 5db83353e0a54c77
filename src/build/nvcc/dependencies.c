/* nvcc makes its rule from the line markers of every pass, and that step has no command. */
#include "private.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

/* Flag 1 enters a file, and flag 3 is a system header's. The first marker names the source. */
#define MARKER "^# \\d+ \"(.*)\"( 1)?( 2)?( 3)?( 4)?$"

typedef struct {
    GPtrArray *paths;
    GHashTable *seen;
    bool skips_system;
} Headers;

static bool has_either(const GPtrArray *argv, const char *short_name, const char *long_name)
{
    return wy_strings_has(argv, short_name) || wy_strings_has(argv, long_name);
}

static const char *target_of(const GPtrArray *argv, const WyDryRun *dry_run)
{
    const WyNvccStep *last = dry_run->steps->pdata[dry_run->steps->len - 1];
    const char *target = last->output;
    for (guint i = 0; i < argv->len; i++) {
        const char *word = argv->pdata[i], *value = strchr(word, '=');
        if (wy_matches("^(-MT|--dependency-target-name)(=|$)", word))
            target = value ? value + 1 : wy_list_at(argv, i + 1);
    }
    return target;
}

static void add_marker(Headers *headers, const char *line, bool is_first)
{
    g_autoptr(GPtrArray) parts = wy_captures(MARKER, line);
    if (!parts || (!is_first && !*(char *)parts->pdata[2]) ||
        (headers->skips_system && *(char *)parts->pdata[4]))
        return;
    g_autofree char *path = g_strcompress(parts->pdata[1]);
    if (*path != '<' && g_hash_table_add(headers->seen, g_strdup(path)))
        g_ptr_array_add(headers->paths, wy_replace(path, " ", "\\ "));
}

static bool add_file(Headers *headers, const char *path, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_INTERMEDIATE_BYTES, error);
    if (!text)
        return false;
    char *end = text->str + text->len;
    for (char *line = text->str, *next; line < end; line = next + 1) {
        next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next : end;
        *next = '\0';
        /* Most markers only give a line's number, and have no flag. */
        if (*line == '#' && (line == text->str || strstr(line, "\" 1")))
            add_marker(headers, line, line == text->str);
    }
    return true;
}

bool wy_dependencies_write(const GPtrArray *argv, const WyDryRun *dry_run, const char *path,
                           GError **error)
{
    g_autoptr(GPtrArray) paths = wy_strings_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Headers headers = {paths, seen,
                       has_either(argv, "-MMD", "--generate-nonsystem-dependencies-with-compile")};
    WY_EACH (const WyNvccStep, step, dry_run->steps) {
        if (step->kind == WY_NVCC_DEPENDENCIES)
            break;
        if (step->kind == WY_NVCC_PREPROCESS && !add_file(&headers, step->output, error))
            return false;
    }

    g_autofree char *list = wy_strings_join(paths, " \\\n    ");
    g_autoptr(GString) rule = g_string_new(NULL);
    g_string_printf(rule, "%s : %s\n", target_of(argv, dry_run), list);
    if (has_either(argv, "-MP", "--generate-dependency-targets"))
        for (guint i = 1; i < paths->len; i++)
            g_string_append_printf(rule, "\n%s:\n", (char *)paths->pdata[i]);
    return wy_intermediate_write(path, rule->str, (gssize)rule->len, error);
}
