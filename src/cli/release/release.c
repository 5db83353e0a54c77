#include "wheelyard/cli/release/release.h"

#include <inttypes.h>

static const WyField wy_status_fields[] = {
    WY_FIELD(WyStatus, release),
    WY_FIELD(WyStatus, project),
    WY_FIELD(WyStatus, snapshot),
    WY_FIELD(WyStatus, revision),
    WY_FIELD(WyStatus, created_at),
    WY_FIELD(WyStatus, finish_at),
    WY_FIELD(WyStatus, finished),
    WY_FIELD(WyStatus, held),
    WY_RECORD(WyStatus, compiles, wy_compiles_type),
    WY_RECORDS(WyStatus, cells, wy_cell_report_type),
    {0},
};
WY_DEFINE_RECORD(WyStatus, wy_status);

WyStatus *wy_status_from_reply(json_t *reply, GError **error)
{
    g_autoptr(json_t) owned = reply;
    return owned ? wy_record_from_json(&wy_status_type, owned, error) : NULL;
}

const char *wy_cli_release(const char *given, GError **error)
{
    if (given && !wy_matches("^(\\d{1,18}|latest)\\z", given))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a release; give its number, or latest", given);
    return given ? given : "latest";
}

WyStatus *wy_status_fetch(WyClient *client, const char *given, GError **error)
{
    const char *release = wy_cli_release(given, error);
    return release
               ? wy_status_from_reply(wy_client_get(client, error, "/releases/%s", release), error)
               : NULL;
}

WyStatus *wy_status_refresh(WyClient *client, int64_t release, GError **error)
{
    return wy_status_from_reply(wy_client_get(client, error, "/releases/%" PRId64, release), error);
}

static bool names_a_cell(const GPtrArray *patterns, const WyStatus *status)
{
    WY_EACH (const WyCellReport, cell, status->cells)
        if (wy_strings_match(patterns, cell->id))
            return true;
    return false;
}

/* The API takes patterns over whole ids. A word that matches none is tried as a part of an id. */
static bool add_patterns(GPtrArray *patterns, const char *word, const WyStatus *status,
                         GError **error)
{
    g_autoptr(GPtrArray) whole = wy_strings_of(word);
    g_autoptr(GPtrArray) loose = wy_cell_id_patterns(word);
    const GPtrArray *own = names_a_cell(whole, status) ? whole : loose;
    wy_strings_extend(patterns, own);
    return names_a_cell(own, status) ||
           wy_fail(error, WY_ERROR_NOT_FOUND,
                   "release %" PRId64
                   " has no cell \"%s\"; give an id, a part of one such as py3.12, or a pattern",
                   status->release, word);
}

static bool names_a_release(const char *word)
{
    return word && wy_matches("^(\\d+|latest)$", word);
}

static void add_choice(GPtrArray *choices, const json_t *release)
{
    wy_strings_addf(choices, "%" PRId64 " (%s)", wy_json_get_int(release, "release"),
                    wy_json_get_string(release, "project"));
}

bool wy_cli_check_latest_is_meant(WyCli *cli, WyClient *client, bool even_settled, GError **error)
{
    if (names_a_release(wy_cli_argument(cli, 0)))
        return true;
    g_autoptr(json_t) all = wy_client_get(client, error, "/releases");
    g_autoptr(json_t) others = !all || even_settled
                                   ? json_incref(all)
                                   : wy_client_get(client, error, "/releases?unsettled=1");
    const json_t *latest = json_array_get(json_object_get(all, "releases"), 0);
    if (!others || !latest)
        return others;

    g_autoptr(GPtrArray) projects = wy_strings_of(wy_json_get_string(latest, "project"));
    g_autoptr(GPtrArray) choices = wy_strings_new();
    add_choice(choices, latest);
    const json_t *releases = json_object_get(others, "releases");
    for (size_t i = 0; i < json_array_size(releases); i++) {
        const json_t *release = json_array_get(releases, i);
        if (wy_strings_add_once(projects, wy_json_get_string(release, "project")))
            add_choice(choices, release);
    }
    g_autofree char *list = wy_strings_join(choices, ", ");
    return choices->len == 1 ||
           wy_fail(error, WY_ERROR_INPUT,
                   "releases of several projects could be meant; give the number of one: %s", list);
}

WyStatus *wy_status_take(WyCli *cli, WyClient *client, GError **error)
{
    g_autofree char *release = names_a_release(wy_cli_argument(cli, 0))
                                   ? g_ptr_array_steal_index(cli->arguments, 0)
                                   : NULL;
    g_autoptr(WyStatus) status = wy_status_fetch(client, release, error);
    if (!status)
        return NULL;
    g_autoptr(GPtrArray) words = cli->arguments;
    cli->arguments = wy_strings_new();
    WY_EACH (const char, word, words)
        if (!add_patterns(cli->arguments, word, status, error))
            return NULL;
    return g_steal_pointer(&status);
}

bool wy_status_is_listed(const WyCellReport *cell)
{
    return !cell->yanked && !cell->outranked_by;
}

WyExitStatus wy_status_exit(const WyStatus *status)
{
    bool any_built = false;
    WY_EACH (const WyCellReport, cell, status->cells) {
        if (cell->state == WY_CELL_FAILED || cell->state == WY_CELL_CANCELLED ||
            !wy_status_is_listed(cell))
            return WY_EXIT_NO;
        any_built |= cell->state != WY_CELL_SKIPPED;
    }
    return any_built ? WY_EXIT_YES : WY_EXIT_NO;
}
