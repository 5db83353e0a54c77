/* `trust` shows and changes the keys that this user remembers. */
#include "wheelyard/cli/user/commands.h"

#include "wheelyard/compat/provenance/known_keys.h"

static bool add(const char *site, const char *key, GError **error)
{
    g_autoptr(GPtrArray) keys = wy_keys_from_argument(key, error);
    g_autoptr(WyKnownSite) known = keys ? wy_known_site_load(site, error) : NULL;
    if (!known)
        return false;
    g_ptr_array_set_size(known->keys, 0);
    wy_strings_extend(known->keys, keys);
    return wy_known_site_save(known, error);
}

static void print_sites(const WyCli *cli)
{
    g_autoptr(GPtrArray) sites = wy_known_sites();
    g_autoptr(json_t) json =
        json_pack("{so}", "sites", wy_records_to_json(&wy_known_site_type, sites));
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "SITE", "KEY");
    WY_EACH (const WyKnownSite, known, sites)
        wy_cli_table_add(table, known->site, known->keys->pdata[0]);
    if (cli->json)
        wy_cli_print_json(json);
    else if (sites->len > 0)
        wy_cli_print_table(table);
    else
        wy_cli_print("No key is remembered.\n");
}

static bool is_action(const WyCli *cli, const char *name, guint arguments)
{
    return g_str_equal(wy_cli_argument(cli, 0), name) && cli->arguments->len == 1 + arguments;
}

static bool act(const WyCli *cli, GError **error)
{
    if (is_action(cli, "add", 2))
        return add(wy_cli_argument(cli, 1), wy_cli_argument(cli, 2), error);
    if (is_action(cli, "forget", 1))
        return wy_known_site_forget(wy_cli_argument(cli, 1), error);
    return is_action(cli, "list", 0) ||
           wy_fail(error, WY_ERROR_INPUT, "usage: wheelyard trust %s", cli->command->arguments);
}

WyExitStatus wy_cli_trust(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 3, error) || !act(cli, error))
        return WY_EXIT_ERROR;
    print_sites(cli);
    return WY_EXIT_YES;
}
