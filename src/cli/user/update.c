/* `wheelyard update`: loads a newer data bundle, once all of it has been tried. */
#include "wheelyard/cli/user/commands.h"

#include "wheelyard/compat/provenance/known_keys.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/net/http.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define SUBJECT "wheelyard-data header"

/* From the build's option data_url; perhaps empty. */
extern const char wy_data_url[];

static const WyDataTable *const tables[] = {
    &wy_assertions_table,   &wy_cuda_table,         &wy_doctor_causes_table, &wy_doctor_facts_table,
    &wy_doctor_rules_table, &wy_driver_calls_table, &wy_gpus_table,          &wy_sources_table,
    &wy_system_table,       &wy_torch_table,
};

/* Trying a bundle. */

static const WyDataFile *need_file(const WyDataBundle *bundle, const char *name, GError **error)
{
    const WyDataFile *file = wy_data_bundle_file(bundle, name);
    return file ? file : wy_fail_null(error, WY_ERROR_INPUT, "this data bundle lacks %s", name);
}

static bool is_empty(const WyField *field, const void *record)
{
    g_autoptr(json_t) value = wy_field_to_json(field, record);
    return !json_is_boolean(value) && !json_is_integer(value) && !json_array_size(value) &&
           !json_object_size(value) && !json_string_length(value);
}

/* A file that was cut short before it was packed may still parse. */
static bool check_complete(const WyDataTable *table, const void *record, GError **error)
{
    for (const WyField *field = table->type->fields; field->name; field++)
        if (is_empty(field, record) && !is_empty(field, wy_data_table(table)))
            return wy_fail(error, WY_ERROR_INPUT, "\"%s\" is missing or empty", field->name);
    return true;
}

static bool try_table(const WyDataBundle *bundle, const WyDataTable *table, GError **error)
{
    const WyDataFile *file = need_file(bundle, table->name, error);
    void *record = file ? wy_data_table_parse(table, file, error) : NULL;
    if (!record)
        return false;
    bool sound =
        check_complete(table, record, error) && (!table->check || table->check(record, error));
    wy_record_free(table->type, record);
    if (!sound)
        g_prefix_error(error, "%s: ", table->name);
    return sound;
}

static WyDataBundle *try_bundle(const GString *bytes, GError **error)
{
    g_autoptr(WyDataBundle) bundle = wy_data_bundle_parse(bytes, error);
    if (!bundle)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (!try_table(bundle, tables[i], error))
            return NULL;
    const WyDataFile *atlas = need_file(bundle, WY_ATLAS_FILE, error);
    return atlas && wy_atlas_check(atlas->data, (size_t)atlas->size, error)
               ? g_steal_pointer(&bundle)
               : NULL;
}

/* Its signature. */

static void sign(GString *bytes, const WyDataBundle *bundle, const WySigner *signer)
{
    json_t *predicate =
        json_pack("{s{ss s{ss}}}", "buildDefinition", "buildType", "urn:wheelyard:data:v1",
                  "externalParameters", "version", bundle->version);
    g_autofree char *sigstore = wy_statement_sign(signer, SUBJECT, bundle->sha256, predicate);
    wy_data_bundle_add_signature(bytes, sigstore);
}

static bool check_signature(const WyDataBundle *bundle, GError **error)
{
    g_autoptr(WyKnownSite) known = wy_known_site_load(WY_DATA_SITE, error);
    if (!known)
        return false;
    if (!bundle->sigstore && known->keys->len > 0)
        return wy_known_site_refuse_unsigned(known, error);
    if (!bundle->sigstore) {
        fputs("This data bundle is not signed, so only its hashes were checked.\n", stderr);
        return true;
    }
    g_autoptr(GString) sigstore = g_string_new(bundle->sigstore);
    g_autoptr(WyStatement) statement = wy_statement_read(sigstore, error);
    return statement && wy_statement_check_subject(statement, SUBJECT, bundle->sha256, error) &&
           wy_known_site_accept(known, statement, error);
}

/* Fetching one. */

/* The data says whose wheels need no consent, so nobody on the way may be able to change it. */
static bool check_route(const char *url, const char *promised, GError **error)
{
    if (promised ||
        wy_matches("(?i)^(https://|file://|http://(localhost|127(\\.\\d+){3}|\\[::1\\])(:\\d+)?/)",
                   url))
        return true;
    g_autofree char *shown = wy_url_public(url);
    return wy_fail(error, WY_ERROR_INPUT,
                   "%s is not encrypted; use https://, or end the URL with #sha256=HASH", shown);
}

static GString *download(const char *url, GError **error)
{
    g_autofree char *promised = wy_url_hash(url);
    g_autofree char *shown = wy_url_public(url);
    g_autoptr(WyHttpReply) reply = check_route(url, promised, error)
                                       ? wy_http_send(&(WyHttpRequest){.url = url}, error)
                                       : NULL;
    if (!reply || !check_route(reply->url, promised, error))
        return NULL;
    if (reply->status != 200)
        return wy_fail_null(error, WY_ERROR_FAILED, "cannot fetch %s: its server answered %ld",
                            shown, reply->status);
    g_autofree char *sha256 = wy_hash_bytes(reply->body->str, reply->body->len);
    if (promised && !g_str_equal(sha256, promised))
        return wy_fail_null(error, WY_ERROR_INPUT, "%s has the SHA-256 %s, not that in its URL",
                            shown, sha256);
    return g_string_new_len(reply->body->str, (gssize)reply->body->len);
}

static GString *fetch(const char *source, GError **error)
{
    source = source ? source : g_getenv("WHEELYARD_DATA_URL");
    source = source && *source ? source : wy_data_url;
    if (!*source)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "this build of wheelyard has no address for data bundles; give a URL "
                            "or a file, or set WHEELYARD_DATA_URL");
    return strstr(source, "://") ? download(source, error)
                                 : wy_file_read(source, WY_MAX_PAGE_BYTES, error);
}

/* The actions. */

static WyExitStatus report(const WyCli *cli, const char *version, bool changed, const char *text)
{
    g_autoptr(json_t) json = json_pack("{sssb}", "version", version, "changed", changed);
    if (cli->json)
        wy_cli_print_json(json);
    else
        wy_cli_print("%s %s.\n", text, version);
    return WY_EXIT_YES;
}

static WyExitStatus load(const WyCli *cli, const char *source, GError **error)
{
    const char *current = wy_data_version();
    g_autoptr(GString) bytes = fetch(source, error);
    g_autoptr(WyDataBundle) bundle = bytes ? try_bundle(bytes, error) : NULL;
    if (!bundle || !check_signature(bundle, error)) {
        g_prefix_error(error, "nothing was changed: ");
        return WY_EXIT_ERROR;
    }
    int order = strcmp(bundle->version, current);
    if (order == 0)
        return report(cli, current, false, "The data is up to date, at");
    if (order < 0) {
        g_autofree char *text = g_strdup_printf(
            "Nothing was changed: that bundle, of %s, is older than the data in use, of",
            bundle->version);
        report(cli, current, false, text);
        return WY_EXIT_NO;
    }

    g_autofree char *path = wy_data_bundle_path();
    g_autofree char *folder = g_path_get_dirname(path);
    if (!wy_folder_make(folder, error) ||
        !wy_file_write(path, bytes->str, (gssize)bytes->len, error))
        return WY_EXIT_ERROR;
    return report(cli, bundle->version, true, "Loaded the data of");
}

static WyExitStatus reset(const WyCli *cli, GError **error)
{
    g_autofree char *path = wy_data_bundle_path();
    bool removed = g_remove(path) == 0;
    if (!removed && errno != ENOENT) {
        wy_error_set_errno(error, "remove", path);
        return WY_EXIT_ERROR;
    }
    return report(cli, wy_data_version(), removed, "Using the built-in data, of");
}

static WyExitStatus pack(const WyCli *cli, const char *folder, const char *key, const char *path,
                         GError **error)
{
    if (!path)
        return wy_cli_fail(error, WY_ERROR_INPUT, "usage: wheelyard update --pack FOLDER FILE");
    g_autoptr(WySigner) signer = key ? wy_signer_load(key, error) : NULL;
    if (key && !signer)
        return WY_EXIT_ERROR;
    g_autoptr(GPtrArray) names = wy_strings_of(WY_ATLAS_FILE);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        wy_strings_add(names, tables[i]->name);
    g_autoptr(GString) bytes = wy_data_bundle_pack(folder, names, error);
    g_autoptr(WyDataBundle) bundle = bytes ? try_bundle(bytes, error) : NULL;
    if (bundle && signer)
        sign(bytes, bundle, signer);
    if (!bundle || !wy_file_write(path, bytes->str, (gssize)bytes->len, error))
        return WY_EXIT_ERROR;
    return report(cli, bundle->version, false,
                  signer ? "Packed and signed the data, with the version"
                         : "Packed the data, unsigned for want of --key, with the version");
}

WyExitStatus wy_cli_update(WyCli *cli, GError **error)
{
    gboolean show = false, to_built_in = false;
    g_autofree char *folder = NULL, *key = NULL;
    const GOptionEntry options[] = {
        {"show", 0, 0, G_OPTION_ARG_NONE, &show, "Only say which data is in use"},
        {"reset", 0, 0, G_OPTION_ARG_NONE, &to_built_in, "Go back to the built-in data"},
        {"pack", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "Write a bundle of this folder's data to the file that is named", "FOLDER"},
        {"key", 0, 0, G_OPTION_ARG_FILENAME, &key, "With --pack: sign it with this private key",
         "FILE"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 0, 1, error))
        return WY_EXIT_ERROR;
    const char *argument = wy_list_at(cli->arguments, 0);
    if (show + to_built_in + (folder || argument) > 1)
        return wy_cli_fail(error, WY_ERROR_INPUT, "--show and --reset each stand alone");
    if (key && !folder)
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "--key goes with --pack; `wheelyard trust add data KEY` sets the key "
                           "that a bundle must have");
    if (show)
        return report(cli, wy_data_version(), false,
                      wy_data_downloaded() ? "Using downloaded data, of"
                                           : "Using the built-in data, of");
    if (to_built_in)
        return reset(cli, error);
    return folder ? pack(cli, folder, key, argument, error) : load(cli, argument, error);
}
