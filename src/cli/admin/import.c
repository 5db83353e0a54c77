/* `import`: other people's wheels, into the catalog. */
#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/compat/sources/link.h"
#include "wheelyard/server/catalog/cached_verdicts.h"
#include "wheelyard/server/catalog/import.h"
#include "wheelyard/server/catalog/import_cells.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char *project, *torch, *cuda, *python;
    GStrv only, skip_load;
    gboolean test;
} Options;

static void options_clear(Options *options)
{
    g_free(options->project);
    g_free(options->torch);
    g_free(options->cuda);
    g_free(options->python);
    g_strfreev(options->only);
    g_strfreev(options->skip_load);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool add_local(GPtrArray *files, const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *url = g_filename_to_uri(absolute, NULL, error);
    if (url)
        g_ptr_array_add(files, wy_wheel_link_at(url));
    return url;
}

/* The wheels that one argument stands for. */
static bool add_source(GPtrArray *files, const char *source, const char *project, GError **error)
{
    bool is_url = wy_url_is_remote(source) || g_str_has_prefix(source, "file://");
    if (!is_url && !wy_file_exists(source))
        return wy_fail(error, WY_ERROR_NOT_FOUND, "there is no file or folder %s", source);
    if (!is_url && wy_file_is_folder(source)) {
        g_autoptr(GPtrArray) names = wy_folder_list(source);
        WY_EACH (const char, name, names) {
            g_autofree char *path = wy_path(source, name);
            if (g_str_has_suffix(name, ".whl") && !add_local(files, path, error))
                return false;
        }
        return true;
    }

    if (is_url)
        g_ptr_array_add(files, wy_wheel_link_at(source));
    else if (!add_local(files, source, error))
        return false;
    if (g_str_has_suffix(((WyWheelLink *)files->pdata[files->len - 1])->filename, ".whl"))
        return true;
    g_autoptr(WyWheelLink) page = g_ptr_array_steal_index(files, files->len - 1);
    GPtrArray *links = wy_wheel_links_read(page->url, project, error);
    if (links)
        g_ptr_array_extend_and_steal(files, links);
    return links;
}

static bool prepare_test(WyClient *client, WyImport *import, const char *path, const char *scratch,
                         const Options *options, GError **error)
{
    wy_strings_add_all(import->skip_load, (const char *const *)options->skip_load);
    g_autofree char *metadata_path = wy_path(scratch, "METADATA");
    g_autoptr(GString) metadata = wy_manifest_metadata(path, error);
    if (!metadata || !wy_file_write(metadata_path, metadata->str, (gssize)metadata->len, error) ||
        !(import->metadata = wy_client_upload(client, metadata_path, error)))
        return false;
    g_autofree char *sha256 = wy_client_upload(client, path, error);
    return sha256;
}

static json_t *post(WyClient *client, const WyImport *import, GError **error)
{
    return wy_client_post(client, wy_record_to_json(&wy_import_type, import), error, "/wheels");
}

/* Each cell gets a release. The reply is the first one's, with a list of them all. */
static json_t *post_tests(WyClient *client, WyImport *import, const GPtrArray *cells,
                          GError **error)
{
    g_autoptr(json_t) first = NULL, releases = json_array();
    WY_EACH (const WyBuildConfig, cell, cells) {
        wy_build_config_free(import->test);
        import->test = wy_record_copy(&wy_build_config_type, cell);
        g_autoptr(json_t) reply = post(client, import, error);
        if (!reply)
            return NULL;
        if (wy_json_get_int(reply, "release"))
            json_array_append(releases, json_object_get(reply, "release"));
        if (!first)
            first = g_steal_pointer(&reply);
    }
    json_object_set(first, "releases", releases);
    return g_steal_pointer(&first);
}

/* Whether the catalog has the promised hash from this very URL, so that it need not be fetched. */
static bool is_known(WyClient *client, const WyWheelLink *file)
{
    g_autoptr(json_t) known = wy_url_is_remote(file->url) && wy_hash_is_valid(file->hash)
                                  ? wy_client_get(client, NULL, "/wheels/%s", file->hash)
                                  : NULL;
    g_autofree char *origin = wy_url_without_user(file->url);
    return wy_equal(wy_json_get_string(known, "wheel"), file->filename) &&
           wy_equal(wy_json_get_string(known, "origin"), origin);
}

static json_t *import_one(WyClient *client, const WyWheelLink *file, const Options *options,
                          GError **error)
{
    if (!options->test && is_known(client, file))
        return json_pack("{ss ss sb}", "wheel", file->filename, "sha256", file->hash, "new", false);

    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    if (!scratch)
        return NULL;
    g_autofree char *path = g_filename_from_uri(file->url, NULL, NULL);
    if (!path) {
        path = wy_path(scratch, "download.whl");
        g_autofree char *sha256 = wy_http_download(file->url, path, NULL, error);
        if (!sha256)
            return NULL;
    }
    g_autoptr(WyImport) import = wy_import_read(path, file->filename, file->url, error);
    if (!import || !wy_http_verify(file->url, path, import->sha256, file->hash, error))
        return NULL;
    if (!options->test)
        return post(client, import, error);

    const WyImportChoice choice = {options->torch, options->cuda, options->python};
    g_autoptr(GPtrArray) cells = wy_import_cells(import->manifest, &choice, error);
    return cells && prepare_test(client, import, path, scratch, options, error)
               ? post_tests(client, import, cells, error)
               : NULL;
}

static void warn_of_queries(const GPtrArray *files)
{
    WY_EACH (const WyWheelLink, file, files)
        if (strchr(file->url, '?')) {
            fputs("A URL's query may hold a token, so only maintainers are given it. If others "
                  "cannot fetch a wheel without it, put the wheel in a channel with --test.\n",
                  stderr);
            return;
        }
}

static void print_import(const json_t *entry)
{
    const char *wheel = wy_json_get_string(entry, "wheel"),
               *problem = wy_json_get_string(entry, "error");
    const json_t *releases = json_object_get(entry, "releases");
    if (problem)
        wy_cli_print("not imported: %s: %s\n", wheel, problem);
    else
        wy_cli_print(
            "%s %s\n",
            json_is_true(json_object_get(entry, "new")) ? "imported" : "already known:", wheel);
    for (size_t i = 0; i < json_array_size(releases); i++)
        wy_cli_print("  release %" PRId64 " audits and smoke-tests it, for a channel\n",
                     (int64_t)json_integer_value(json_array_get(releases, i)));
    fflush(stdout);
}

/* One bad wheel does not stop the others, but a coordinator that refuses us does. */
static WyExitStatus import_all(WyCli *cli, WyClient *client, const GPtrArray *files,
                               const Options *options, GError **error)
{
    g_autoptr(GPtrArray) only = wy_strings_from((const char *const *)options->only);
    g_autoptr(json_t) entries = json_array();
    size_t failures = 0;
    bool all_bad_input = true;
    WY_EACH (const WyWheelLink, file, files) {
        if (only->len && !wy_strings_match(only, file->filename))
            continue;
        g_autoptr(GError) problem = NULL;
        json_t *entry = import_one(client, file, options, &problem);
        if (g_error_matches(problem, WY_ERROR, WY_ERROR_DENIED)) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return WY_EXIT_ERROR;
        }
        if (problem) {
            entry = json_pack("{so so}", "wheel", wy_json_string(file->filename), "error",
                              wy_json_string(problem->message));
            all_bad_input &= wy_error_is_input(problem);
            failures++;
        }
        json_array_append_new(entries, entry);
        if (!cli->json)
            print_import(entry);
    }
    g_autoptr(json_t) json = json_pack("{sO}", "wheels", entries);
    if (cli->json)
        wy_cli_print_json(json);
    else if (json_array_size(entries) == 0)
        wy_cli_print(
            "No wheel was found there. For an index's root, name the project with --project.\n");
    if (failures && failures == json_array_size(entries))
        return all_bad_input ? WY_EXIT_BAD_INPUT : WY_EXIT_FAILED;
    return failures || json_array_size(entries) == 0 ? WY_EXIT_NO : WY_EXIT_YES;
}

/* A coordinator does this by itself, and a catalog of imports may never have one. */
static void refresh_cached_verdicts(const char *state)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WyStore) store = wy_store_open(state, WY_STORE_WRITE, NULL);
    if (!store || !wy_store_next_stale(store, 0))
        return;
    fputs("This version has different compatibility rules, so the catalog's wheels are judged "
          "again.\n",
          stderr);
    if (!wy_cached_verdicts_refresh(store, &error))
        fprintf(stderr, "warning: %s\n", error->message);
}

WyExitStatus wy_cli_import(WyCli *cli, GError **error)
{
    g_auto(Options) o = {0};
    const GOptionEntry options[] = {
        {"project", 0, 0, G_OPTION_ARG_STRING, &o.project,
         "Take this project from an index or a page", "NAME"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &o.only,
         "Take only file names that match this; may be repeated", "PATTERN"},
        {"test", 0, 0, G_OPTION_ARG_NONE, &o.test,
         "Audit and smoke-test each, and put it in a channel if it passes"},
        {"torch", 0, 0, G_OPTION_ARG_STRING, &o.torch,
         "Test: on this torch, if the wheel names none", "2.10.0"},
        {"cuda", 0, 0, G_OPTION_ARG_STRING, &o.cuda,
         "Test: on this build, if not its name's or PyPI's", "12.8"},
        {"python", 0, 0, G_OPTION_ARG_STRING, &o.python,
         "Test: on these Pythons, if its tags allow several", "3.11,3.12"},
        {"skip-load", 0, 0, G_OPTION_ARG_STRING_ARRAY, &o.skip_load,
         "Test: binaries that need not load", "PATTERN"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, G_MAXUINT, error))
        return WY_EXIT_ERROR;
    g_autoptr(GPtrArray) files = wy_record_list(&wy_wheel_link_type);
    WY_EACH (const char, source, cli->arguments)
        if (!add_source(files, source, o.project, error))
            return WY_EXIT_ERROR;
    if (!o.test)
        warn_of_queries(files);
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    if (!client)
        return WY_EXIT_ERROR;
    if (o.test && !wy_client_is_served(client))
        fprintf(stderr, "No coordinator runs in %s: the tests wait for `wheelyard serve`.\n",
                cli->state);
    WyExitStatus status = import_all(cli, client, files, &o, error);
    if (!wy_client_is_served(client)) {
        g_clear_pointer(&client, wy_client_free);
        refresh_cached_verdicts(cli->state);
    }
    return status;
}
