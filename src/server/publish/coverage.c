#include "wheelyard/server/publish/coverage.h"

#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

typedef struct {
    const WyWheel *wheel;
    WyCell *cell;
} Entry;

static void entry_free(void *entry)
{
    wy_cell_free(((Entry *)entry)->cell);
    g_free(entry);
}

static int compare_tables(const Entry *a, const Entry *b)
{
    int order = strcmp(a->wheel->project, b->wheel->project);
    order = order ? order : wy_version_compare(b->wheel->version, a->wheel->version);
    return order ? order : g_strcmp0(a->cell->target.variant, b->cell->target.variant);
}

static int compare_rows(const Entry *a, const Entry *b)
{
    const WyBuildConfig *x = &a->cell->target, *y = &b->cell->target;
    int order = compare_tables(a, b);
    order = order ? order : wy_version_compare(y->torch, x->torch);
    order = order ? order : wy_version_compare(y->cuda, x->cuda);
    return order ? order : strcmp(a->wheel->channel, b->wheel->channel);
}

/* Of the wheels of one cell, the newest comes first. */
static int compare_entries(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    const char *x = a->cell->target.python, *y = b->cell->target.python;
    int order = compare_rows(a, b);
    order =
        order ? order : (int)(g_ascii_strtoll(x + 2, NULL, 10) - g_ascii_strtoll(y + 2, NULL, 10));
    order = order ? order : strcmp(x, y);
    return order ? order : (a->wheel->id < b->wheel->id) - (a->wheel->id > b->wheel->id);
}

/* The end of the run that starts at `from`. */
static guint end_of(const GPtrArray *entries, guint from,
                    int (*compare)(const Entry *, const Entry *))
{
    guint to = from;
    while (to < entries->len && compare(entries->pdata[from], entries->pdata[to]) == 0)
        to++;
    return to;
}

/* A relative link would break once the table is pasted into a README. */
static void add_pythons(GString *text, const GPtrArray *entries, guint from, guint to,
                        const char *os, GHashTable *links)
{
    const char *last = NULL;
    for (guint i = from; i < to; i++) {
        const Entry *entry = entries->pdata[i];
        const WyBuildConfig *config = &entry->cell->target;
        if (!g_str_equal(config->os, os) || wy_equal(config->python, last))
            continue;
        const char *url = g_hash_table_lookup(links, entry->wheel->sha256);
        g_string_append(text, last ? ", " : " ");
        if (wy_url_is_remote(url))
            g_string_append_printf(text, "[%s](%s)", config->python, url);
        else
            g_string_append(text, config->python);
        last = config->python;
    }
    g_string_append(text, last ? " |" : " none |");
}

static void add_table(GString *text, const GPtrArray *entries, guint from, guint to,
                      GHashTable *links)
{
    g_autoptr(GPtrArray) systems = wy_strings_new();
    for (guint i = from; i < to; i++)
        wy_strings_add_once(systems, ((const Entry *)entries->pdata[i])->cell->target.os);
    wy_strings_sort(systems);

    const Entry *first = entries->pdata[from];
    g_autofree char *title = g_strjoin(" ", first->wheel->project, first->wheel->version,
                                       first->cell->target.variant, NULL);
    g_string_append_printf(text, "%s### %s\n\n| torch | CUDA |", text->len ? "\n" : "", title);
    WY_EACH (const char, os, systems)
        g_string_append_printf(text, " Python on %s |", os);
    g_string_append(text, "\n|---|---|");
    for (guint i = 0; i < systems->len; i++)
        g_string_append(text, "---|");

    for (guint end; from < to; from = end) {
        const WyBuildConfig *config = &((const Entry *)entries->pdata[from])->cell->target;
        end = end_of(entries, from, compare_rows);
        g_autofree char *torch = g_strjoin(" ", config->torch, config->torch_source, NULL);
        g_string_append_printf(text, "\n| %s | %s |", torch, config->cuda);
        WY_EACH (const char, os, systems)
            add_pythons(text, entries, from, end, os, links);
    }
    g_string_append_c(text, '\n');
}

GString *wy_coverage_tables(WyStore *store, const GPtrArray *wheels, GHashTable *links)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    WY_EACH (const WyWheel, wheel, wheels) {
        g_autoptr(GPtrArray) cells = wy_publication_cells(store, wheel->id);
        WY_EACH (const WyCell, cell, cells) {
            g_autofree char *channel = wy_build_config_channel(&cell->target);
            if (wheel->yanked || !g_str_equal(channel, wheel->channel))
                continue;
            const Entry entry = {wheel, wy_record_copy(&wy_cell_type, cell)};
            g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
        }
    }
    wy_list_sort(entries, compare_entries);

    GString *text = g_string_new(entries->len ? "" : "No wheel is published.\n");
    for (guint from = 0, to; from < entries->len; from = to) {
        to = end_of(entries, from, compare_tables);
        add_table(text, entries, from, to, links);
    }
    return text;
}
