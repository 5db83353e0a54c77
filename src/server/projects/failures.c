#include "failures.h"

#include "wheelyard/util/formats/version.h"

/* The parts of a reason that say where a fault showed itself, and not what it is. */
#define PARTICULARS                                                                                \
    "[^\\s'\"]+\\.\\w+(?:(?::\\d+)+|\\(\\d+(?:,\\d+)?\\))(?=:)" /* a place in a source file */     \
    "|[^\\s'\"]+\\.(?:so|pyd|whl)\\b(?=:| )"                    /* the package's own binary */     \
    "|(?<![\\w.])(?:[A-Z]:)?[/\\\\][^\\s'\"]*[/\\\\]"           /* the folder of a path */         \
    "|\\d+(?:\\.\\d+)+(?:[+.]?\\w+)*"                           /* a version */                    \
    "|\\b(?:cp|cpython-|cu)\\d+t?\\b|\\b[0-9a-f]{12,}\\b|(?<=release )\\d+"

typedef struct {
    WyFailureGroup *group;
    GStrv pieces; /* of the reason: text and particulars in turn */
} Cause;

struct WyFailures {
    GPtrArray *causes;
    GHashTable *by_key;
};

static void cause_free(void *data)
{
    Cause *cause = data;
    wy_failure_group_free(cause->group);
    g_strfreev(cause->pieces);
    g_free(cause);
}

WyFailures *wy_failures_new(void)
{
    WyFailures *failures = g_new(WyFailures, 1);
    *failures = (WyFailures){g_ptr_array_new_with_free_func(cause_free),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return failures;
}

void wy_failures_free(WyFailures *failures)
{
    g_ptr_array_unref(failures->causes);
    g_hash_table_unref(failures->by_key);
    g_free(failures);
}

static char *key_of(const WyProjectCell *cell, GStrv pieces)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %d", cell->stage, cell->fault);
    for (size_t i = 0; pieces[i]; i++)
        g_string_append(key, i % 2 ? "\n" : pieces[i]);
    return g_string_free(key, false);
}

static Cause *cause_of(WyFailures *failures, const WyProjectCell *cell, const GRegex *particulars)
{
    g_auto(GStrv) pieces = g_regex_split(particulars, cell->reason ? cell->reason : "", 0);
    g_autofree char *key = key_of(cell, pieces);
    Cause *cause = g_hash_table_lookup(failures->by_key, key);
    if (cause) {
        for (size_t i = 0; pieces[i] && cause->pieces[i]; i++)
            if (!g_str_equal(pieces[i], cause->pieces[i]))
                wy_set(&cause->pieces[i], "*");
        return cause;
    }
    cause = g_new(Cause, 1);
    *cause = (Cause){wy_failure_group_new(), g_steal_pointer(&pieces)};
    cause->group->stage = cell->stage;
    cause->group->fault = cell->fault;
    g_ptr_array_add(failures->causes, cause);
    g_hash_table_insert(failures->by_key, g_steal_pointer(&key), cause);
    return cause;
}

/* A project's own name, however it is spelled, is one more particular. */
static GRegex *particulars_of(const char *project)
{
    g_autofree char *name = wy_substitute("[^a-z0-9]+", project, "[-_.]");
    g_autofree char *pattern = g_strdup_printf("(%s|\\b(?i:%s)\\b)", PARTICULARS, name);
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

void wy_failures_add(WyFailures *failures, const char *project, const GPtrArray *cells)
{
    g_autoptr(GRegex) particulars = particulars_of(project);
    WY_EACH (const WyProjectCell, cell, cells) {
        if (cell->state != WY_COVERAGE_FAILING)
            continue;
        WyFailureGroup *group = cause_of(failures, cell, particulars)->group;
        WyFailedCell *failed = wy_failed_cell_new();
        *failed = (WyFailedCell){g_strdup(project), g_strdup(cell->id), cell->release};
        g_ptr_array_add(group->cells, failed);
        wy_strings_add_once(group->projects, project);
    }
}

static int largest_first(const void *a, const void *b)
{
    return WY_ORDER(((const WyFailureGroup *)b)->cells->len,
                    ((const WyFailureGroup *)a)->cells->len);
}

void wy_failures_list(const WyFailures *failures, GPtrArray *groups)
{
    WY_EACH (const Cause, cause, failures->causes) {
        WyFailureGroup *group = wy_record_copy(&wy_failure_group_type, cause->group);
        group->cause = g_strjoinv("", cause->pieces);
        g_ptr_array_add(groups, group);
    }
    wy_list_sort(groups, largest_first);
}
