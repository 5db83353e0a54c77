/* `export`: one sync to a folder, with no configuration and no upload records. */
#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/server/publish/sync.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>

typedef struct {
    int64_t wheels;
    GPtrArray *refused;
} Tally;

static void count(const WySyncProgress *progress, void *context)
{
    Tally *tally = context;
    tally->wheels = progress->wheels - progress->pending;
    if (progress->receipt && progress->receipt->problem)
        wy_strings_add(tally->refused, progress->receipt->problem);
}

static WyExitStatus export(WyCli *cli, const WyPublishTarget *target, GError **error)
{
    g_autoptr(GPtrArray) refused = wy_strings_new();
    Tally tally = {0, refused};
    g_autoptr(WyStore) store = wy_store_open(cli->state, WY_STORE_READ, error);
    g_autoptr(GPtrArray) wheels = store ? wy_sync_wheels(store, target) : NULL;
    /* A mistyped option would otherwise empty the pages of an earlier export. */
    if (wheels && wheels->len == 0 && wy_store_check(store, error))
        wy_error_set(error, WY_ERROR_NOT_FOUND, "%s has no published wheel%s", cli->state,
                     target->projects->len || target->channels->len ? " that matches" : "");
    g_autoptr(WyScratch) scratch = *error ? NULL : wy_scratch_new(error);
    if (!scratch || !wy_sync_run(store, target, scratch, count, &tally, error))
        return WY_EXIT_ERROR;

    g_autoptr(json_t) json = json_pack("{so sI so}", "folder", wy_json_string(target->folder),
                                       "wheels", tally.wheels, "refused", wy_json_strings(refused));
    if (cli->json) {
        wy_cli_print_json(json);
    } else {
        WY_EACH (const char, refusal, refused)
            wy_cli_print("not exported: %s\n", refusal);
        wy_cli_print("%s holds %" PRId64 " wheel%s: the channels are in whl/, the picker is "
                     "index.html, and the table for a README is coverage.md\n",
                     target->folder, tally.wheels, wy_plural(tally.wheels));
    }
    return refused->len ? WY_EXIT_NO : WY_EXIT_YES;
}

WyExitStatus wy_cli_export(WyCli *cli, GError **error)
{
    g_auto(GStrv) projects = NULL;
    g_auto(GStrv) channels = NULL;
    g_autofree char *url = NULL;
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
        {0},
    };
    g_autoptr(WyPublishTarget) target = wy_publish_target_new();
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 1, 1, error) ||
        (url && !(target->url = wy_publish_parse_url(url, error))))
        return WY_EXIT_ERROR;
    target->folder = g_canonicalize_filename(wy_cli_argument(cli, 0), NULL);
    target->overwrite = overwrite;
    wy_strings_add_all(target->projects, (const char *const *)projects);
    wy_strings_add_all(target->channels, (const char *const *)channels);
    return export(cli, target, error);
}
