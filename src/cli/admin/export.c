/* `export`: one sync to a folder, with no target in the configuration and no upload records. */
#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/server/coordinator/config.h"
#include "wheelyard/server/publish/sync.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>

#define LOCAL_IMPORTS                                                                              \
    "imported from local files; `wheelyard import --test` puts such a wheel in a channel"

typedef struct {
    int64_t wheels;
    WyImportCount imports;
    GPtrArray *refused;
} Tally;

static void count(const WySyncProgress *progress, void *context)
{
    Tally *tally = context;
    tally->wheels = progress->wheels - progress->pending;
    if (progress->receipt && progress->receipt->problem)
        wy_strings_add(tally->refused, progress->receipt->problem);
}

static void print_text(const char *folder, const Tally *tally)
{
    WY_EACH (const char, refusal, tally->refused)
        wy_cli_print("not exported: %s\n", refusal);
    wy_cli_print("%s holds %" PRId64 " wheel%s: the channels are in whl/, the picker is "
                 "index.html, and the table for a README is coverage.md\n",
                 folder, tally->wheels, wy_plural(tally->wheels));
    if (tally->imports.remote)
        wy_cli_print("Its catalog also lists %" PRId64 " imported wheel%s by URL.\n",
                     tally->imports.remote, wy_plural(tally->imports.remote));
    if (tally->imports.local)
        wy_cli_print("Left out: %" PRId64 " wheel%s " LOCAL_IMPORTS ".\n", tally->imports.local,
                     wy_plural(tally->imports.local));
}

/* A mistyped option would otherwise empty the pages of an earlier export. */
static bool check_not_empty(WyCli *cli, WyStore *store, const WyPublishTarget *target,
                            WyImportCount imports, GError **error)
{
    g_autoptr(GPtrArray) wheels = wy_sync_wheels(store, target);
    return wy_store_check(store, error) &&
           (wheels->len > 0 || imports.remote > 0 ||
            wy_fail(error, WY_ERROR_NOT_FOUND, "%s has no published wheel%s%s", cli->state,
                    target->projects->len || target->channels->len ? " that matches" : "",
                    imports.local ? ", only some " LOCAL_IMPORTS : ""));
}

static WyExitStatus export(WyCli *cli, const WyPublishTarget *target, GError **error)
{
    g_autoptr(WyStore) store = wy_store_open(cli->state, WY_STORE_READ, error);
    if (!store)
        return WY_EXIT_ERROR;
    g_autoptr(GPtrArray) refused = wy_strings_new();
    Tally tally = {.refused = refused, .imports = wy_sync_count_imports(store, target)};
    g_autoptr(WyScratch) scratch =
        check_not_empty(cli, store, target, tally.imports, error) ? wy_scratch_new(error) : NULL;
    if (!scratch || !wy_sync_run(store, target, scratch, count, &tally, error))
        return WY_EXIT_ERROR;

    g_autoptr(json_t) json =
        json_pack("{so sI sI sI so}", "folder", wy_json_string(target->folder), "wheels",
                  tally.wheels, "imported", tally.imports.remote, "left_out", tally.imports.local,
                  "refused", wy_json_strings(refused));
    if (cli->json)
        wy_cli_print_json(json);
    else
        print_text(target->folder, &tally);
    return refused->len ? WY_EXIT_NO : WY_EXIT_YES;
}

WyExitStatus wy_cli_export(WyCli *cli, GError **error)
{
    g_auto(GStrv) projects = NULL;
    g_auto(GStrv) channels = NULL;
    g_autofree char *url = NULL;
    g_autofree char *config_path = NULL;
    gboolean overwrite = false;
    const GOptionEntry options[] = {
        {"project", 0, 0, G_OPTION_ARG_STRING_ARRAY, &projects,
         "Take only projects that match this; may be repeated", "PATTERN"},
        {"channel", 0, 0, G_OPTION_ARG_STRING_ARRAY, &channels,
         "Take only channels that match this; may be repeated", "PATTERN"},
        {"url", 0, 0, G_OPTION_ARG_STRING, &url,
         "Where it will be served, for the links of the table and the picker", "URL"},
        {"overwrite", 0, 0, G_OPTION_ARG_NONE, &overwrite,
         "Replace pages that this farm did not write"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_path,
         "Take the site's title, logo, contact and notice from this file (the state "
         "folder's " WY_STATE_CONFIG ")",
         "FILE"},
        {0},
    };
    g_autoptr(WyPublishTarget) target = wy_publish_target_new();
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 1, 1, error) ||
        (url && !(target->url = wy_publish_parse_url(url, error))))
        return WY_EXIT_ERROR;
    g_autoptr(WyFarmConfig) config = wy_farm_config_load(config_path, cli->state, error);
    if (!config)
        return WY_EXIT_ERROR;
    target->site = g_steal_pointer(&config->site);
    target->folder = g_canonicalize_filename(wy_cli_argument(cli, 0), NULL);
    target->overwrite = overwrite;
    wy_strings_add_all(target->projects, (const char *const *)projects);
    wy_strings_add_all(target->channels, (const char *const *)channels);
    return export(cli, target, error);
}
