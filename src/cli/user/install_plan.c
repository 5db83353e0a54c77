/* From a match to a plan that the user has agreed to. */
#include "signatures/signatures.h"
#include "which.h"

#include "wheelyard/cli/common/local.h"
#include "wheelyard/compat/sources/search.h"
#include "wheelyard/matrix/recipe.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

static WyLocalWheel *fetch(WyCli *cli, const WyDownload *wheel, bool *is_private, GError **error)
{
    g_autoptr(WyWheelLink) link = wy_wheel_link_at(wheel->url);
    wy_set(&link->filename, wheel->wheel);
    wy_set(&link->hash, wheel->sha256);
    g_autoptr(WyClient) client = wheel->path ? wy_client_open(cli, WY_CLIENT_READ, error) : NULL;
    if (wheel->path && !client)
        return NULL;
    *is_private = strchr(link->url, '?');
    return client && wy_client_has_credentials(client)
               ? wy_client_download(client, wheel->path, link, error)
               : wy_wheel_link_fetch(link, (WyDownloadOptions){0}, error);
}

/* The installer is given files, so it neither downloads them again nor ever sees a token. */
static bool add_wheel(WyCli *cli, WyInstallPlan *plan, const WyDownload *wheel,
                      const char *requirement, GError **error)
{
    bool is_private = false;
    g_autoptr(WyLocalWheel) local = fetch(cli, wheel, &is_private, error);
    if (!local || !wy_cli_check_signature(cli, wheel, local->sha256, error))
        return false;
    WyPlannedWheel *planned = wy_planned_wheel_new();
    *planned = (WyPlannedWheel){
        .project = g_strdup(wheel->project),
        .extras = wy_capture("^[\\w.-]+(\\[[\\w.,-]*\\])", requirement),
        .path = g_strdup(local->path),
        .sha256 = g_strdup(local->sha256),
        .url = wy_url_is_remote(wheel->url) && !is_private ? wy_url_public(wheel->url) : NULL};
    g_ptr_array_add(plan->wheels, planned);
    return true;
}

bool wy_cli_plan_match(WyCli *cli, WyInstallPlan *plan, const WyMatch *match, GError **error)
{
    if (match->wheels->len == 0)
        return wy_fail(error, WY_ERROR_FAILED,
                       "the coordinator is older than this program; upgrade it, or use the line "
                       "that `wheelyard which` prints");
    WY_EACH (const char, requirement, match->requirements) {
        const WyDownload *wheel = wy_list_at(match->wheels, requirement_index);
        if (!wheel)
            wy_strings_add_once(plan->requirements, requirement);
        else if (!add_wheel(cli, plan, wheel, requirement, error))
            return false;
    }
    WY_EACH (const char, module, match->imports)
        if (!(wy_package_is_stray(module) || g_str_has_prefix(module, "lib")) ||
            match->imports->len == 1)
            wy_strings_add_once(plan->imports, module);
    return true;
}

bool wy_cli_ask(const char *question)
{
    char line[64];
    fprintf(stderr, "%s [y/N] ", question);
    return fgets(line, sizeof line, stdin) && wy_matches("(?i)^\\s*y(es)?\\s*$", line);
}

bool wy_cli_agree(const WyMatch *match, GStrv trusted, bool yes, bool ask)
{
    g_autoptr(GPtrArray) agreed = wy_strings_from((const char *const *)trusted);
    g_autoptr(GPtrArray) flags = wy_strings_new();
    WY_EACH (const WyDownload, wheel, match->wheels) {
        if (!wheel->third_party)
            continue;
        g_autofree char *word = wy_text_shell_word(wheel->publisher);
        g_autofree char *flag = g_strconcat("--trust ", word, NULL);
        fprintf(stderr, "This wheel of %s was built by %s, not by the project itself.\n",
                wheel->project, wheel->publisher);
        if (!yes && !wy_publisher_is_among(wheel->publisher, agreed))
            wy_strings_add_once(flags, flag);
    }
    if (flags->len == 0)
        return true;

    fputs("wheelyard has checked that it fits, but cannot check what its code does.\n", stderr);
    if (ask && wy_system_stdin_is_terminal())
        return wy_cli_ask("Install it?");
    g_autofree char *words = wy_strings_join(flags, " ");
    fprintf(stderr, "To agree, add %s to the command.\n", words);
    return false;
}

void wy_cli_print_changes(const WyInstallPlan *plan)
{
    wy_cli_print("Plan:\n");
    WY_EACH (const WyChange, change, plan->changes) {
        const char *to = change->to ? change->to : "";
        if (change->from)
            wy_cli_print("  replace %s %s%s%s\n", change->part, change->from, *to ? " with " : "",
                         to);
        else
            wy_cli_print("  add %s %s\n", change->part, to);
    }
    fflush(stdout);
}
