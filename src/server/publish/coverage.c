#include "wheelyard/server/publish/coverage.h"

#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

typedef struct {
    const WyWheel *wheel;
    WyCell *cell;
} WheelCell;

static void wheel_cell_free(void *item)
{
    wy_cell_free(((WheelCell *)item)->cell);
    g_free(item);
}

static int compare_tables(const WheelCell *a, const WheelCell *b)
{
    int order = strcmp(a->wheel->project, b->wheel->project);
    order = order ? order : wy_version_compare(b->wheel->version, a->wheel->version);
    return order ? order : g_strcmp0(a->cell->target.variant, b->cell->target.variant);
}

static int compare_rows(const WheelCell *a, const WheelCell *b)
{
    const WyBuildConfig *x = &a->cell->target, *y = &b->cell->target;
    int order = compare_tables(a, b);
    order = order ? order : wy_version_compare(y->torch, x->torch);
    order = order ? order : wy_version_compare(y->cuda, x->cuda);
    return order ? order : strcmp(a->wheel->channel, b->wheel->channel);
}

/* Of the wheels of one cell, the newest comes first. */
static int compare_items(const void *first, const void *second)
{
    const WheelCell *a = first, *b = second;
    const char *x = a->cell->target.python, *y = b->cell->target.python;
    int order = compare_rows(a, b);
    order =
        order ? order : (int)(g_ascii_strtoll(x + 2, NULL, 10) - g_ascii_strtoll(y + 2, NULL, 10));
    order = order ? order : strcmp(x, y);
    return order ? order : (a->wheel->id < b->wheel->id) - (a->wheel->id > b->wheel->id);
}

/* The end of the run that starts at `from`. */
static guint end_of(const GPtrArray *items, guint from,
                    int (*compare)(const WheelCell *, const WheelCell *))
{
    guint to = from;
    while (to < items->len && compare(items->pdata[from], items->pdata[to]) == 0)
        to++;
    return to;
}

/* A relative link would break once the table is pasted into a README. */
static void add_pythons(GString *text, const GPtrArray *items, guint from, guint to, const char *os,
                        GHashTable *links)
{
    const char *last = NULL;
    for (guint i = from; i < to; i++) {
        const WheelCell *item = items->pdata[i];
        const WyBuildConfig *config = &item->cell->target;
        if (!g_str_equal(config->os, os) || wy_equal(config->python, last))
            continue;
        const char *url = g_hash_table_lookup(links, item->wheel->sha256);
        g_string_append(text, last ? ", " : " ");
        if (wy_url_is_remote(url))
            g_string_append_printf(text, "[%s](%s)", config->python, url);
        else
            g_string_append(text, config->python);
        last = config->python;
    }
    g_string_append(text, last ? " |" : " none |");
}

static void add_table(GString *text, const GPtrArray *items, guint from, guint to,
                      GHashTable *links)
{
    g_autoptr(GPtrArray) systems = wy_strings_new();
    for (guint i = from; i < to; i++)
        wy_strings_add_once(systems, ((const WheelCell *)items->pdata[i])->cell->target.os);
    wy_strings_sort(systems);

    const WheelCell *first = items->pdata[from];
    g_autofree char *title = g_strjoin(" ", first->wheel->project, first->wheel->version,
                                       first->cell->target.variant, NULL);
    g_string_append_printf(text, "%s### %s\n\n| torch | CUDA |", text->len ? "\n" : "", title);
    WY_EACH (const char, os, systems)
        g_string_append_printf(text, " Python on %s |", os);
    g_string_append(text, "\n|---|---|");
    for (guint i = 0; i < systems->len; i++)
        g_string_append(text, "---|");

    for (guint end; from < to; from = end) {
        const WyBuildConfig *config = &((const WheelCell *)items->pdata[from])->cell->target;
        end = end_of(items, from, compare_rows);
        g_autofree char *torch = g_strjoin(" ", config->torch, config->torch_source, NULL);
        g_string_append_printf(text, "\n| %s | %s |", torch, config->cuda);
        WY_EACH (const char, os, systems)
            add_pythons(text, items, from, end, os, links);
    }
    g_string_append_c(text, '\n');
}

GString *wy_coverage_tables(WyStore *store, const GPtrArray *wheels, GHashTable *links)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(wheel_cell_free);
    WY_EACH (const WyWheel, wheel, wheels) {
        g_autoptr(GPtrArray) cells = wy_publication_cells(store, wheel->id);
        WY_EACH (const WyCell, cell, cells) {
            g_autofree char *channel = wy_build_config_channel(&cell->target);
            if (wheel->yanked || !g_str_equal(channel, wheel->channel))
                continue;
            const WheelCell item = {wheel, wy_record_copy(&wy_cell_type, cell)};
            g_ptr_array_add(items, g_memdup2(&item, sizeof item));
        }
    }
    wy_list_sort(items, compare_items);

    GString *text = g_string_new(items->len ? "" : "No wheel is published.\n");
    for (guint from = 0, to; from < items->len; from = to) {
        to = end_of(items, from, compare_tables);
        add_table(text, items, from, to, links);
    }
    return text;
}
