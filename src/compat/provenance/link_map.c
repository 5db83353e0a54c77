#include "wheelyard/compat/provenance/link_map.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"

#include <string.h>

#define FOLDER "link-maps"
#define MAX_MAP_LINE_BYTES 8192

/* Every linker writes a member as PATH/libz.a(inflate.o). */
#define MEMBER "(?<![\\w.+-])([\\w.+-]+\\.a)\\("

/* NULL unless it links a shared library, and asks for no map of its own. */
static const char *library_of(const GPtrArray *argv)
{
    const char *output = NULL;
    bool shared = false;
    WY_EACH (const char, word, argv) {
        if (wy_matches("^-[cES]$|(^|,)--?(Map|print-map)\\b", word))
            return NULL;
        shared |= wy_matches("^--?shared$", word);
        if (g_str_equal(word, "-o"))
            output = wy_list_at(argv, word_index + 1);
    }
    return shared ? output : NULL;
}

/* Libraries in two folders may have one name, and neither's map may replace the other's. */
static char *map_name(const char *library)
{
    g_autofree char *path = g_canonicalize_filename(library, NULL);
    g_autofree char *hash = wy_hash_bytes(path, strlen(path));
    g_autofree char *name = g_path_get_basename(path);
    return g_strdup_printf("%.8s-%s", hash, name);
}

void wy_link_map_request(GPtrArray *argv, const char *root)
{
    const char *library = library_of(argv);
    if (!library)
        return;
    g_autofree char *name = map_name(library);
    g_autofree char *folder = wy_path(root, FOLDER);
    g_autofree char *path = wy_path(folder, name);
    /* nvcc passes the option through a shell, and GNU ld takes % for the output's name. */
    bool is_nvcc = wy_matches("nvcc(\\.exe)?$", argv->pdata[0]);
    if (wy_matches(is_nvcc ? "[^\\w./+-]" : "%", path) || !wy_folder_make(folder, NULL))
        return;
    wy_strings_add(argv, "-Xlinker");
    wy_strings_addf(argv, "-Map=%s", path);
}

static void add_archives(GPtrArray *archives, const char *path)
{
    g_autoptr(FILE) map = wy_file_open(path, "rb", NULL);
    char line[MAX_MAP_LINE_BYTES];
    while (map && fgets(line, sizeof line, map)) {
        g_autofree char *archive = strstr(line, ".a(") ? wy_capture(MEMBER, line) : NULL;
        if (archive)
            wy_strings_add_once(archives, archive);
    }
}

void wy_link_maps_read(const char *root, GHashTable *static_links)
{
    g_autofree char *folder = wy_path(root, FOLDER);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        char *library = wy_substitute("^[0-9a-f]{8}-", name, "");
        const char *earlier = g_hash_table_lookup(static_links, library);
        g_autoptr(GPtrArray) archives = wy_strings_split(earlier ? earlier : "", " ");
        add_archives(archives, path);
        wy_strings_sort(archives);
        g_hash_table_replace(static_links, library, wy_strings_join(archives, " "));
    }
}
