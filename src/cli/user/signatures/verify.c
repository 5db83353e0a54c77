/* `verify` says who signed a wheel, and what they state about it. */
#include "signatures.h"
#include "wheelyard/cli/user/commands.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/text_file.h"

typedef struct {
    WyCli *cli;
    char *bundle_path, *key_argument;

    char *sha256;
    GPtrArray *keys;    /* with --key, */
    WyKnownSite *known; /* or else with a server */
    WyProof proof;
    WyStatement *statement;
    char *signer; /* whose key it is, in words, once that is trusted */
} Verify;

static void verify_clear(Verify *verify)
{
    g_free(verify->bundle_path);
    g_free(verify->key_argument);
    g_free(verify->sha256);
    g_clear_pointer(&verify->keys, g_ptr_array_unref);
    wy_known_site_free(verify->known);
    wy_proof_clear(&verify->proof);
    g_clear_pointer(&verify->statement, wy_statement_free);
    g_free(verify->signer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verify, verify_clear)

/* Gathering. */

static bool gather_keys(Verify *verify, GError **error)
{
    if (verify->key_argument)
        return (verify->keys = wy_keys_from_argument(verify->key_argument, error));
    return !wy_cli_has_server(verify->cli) ||
           (verify->known = wy_known_site_load(verify->cli->server, error));
}

/* Most users have no farm of their own, so a state folder that cannot answer is no fault. */
static bool ask_catalog(Verify *verify, GError **error)
{
    bool has_server = wy_cli_has_server(verify->cli);
    return wy_proof_fetch(verify->cli, verify->sha256, &verify->proof, has_server ? error : NULL) ||
           !has_server;
}

static bool gather_bundle(Verify *verify, const char *wheel, GError **error)
{
    g_autofree char *beside = g_strconcat(wheel, WY_SIGSTORE_SUFFIX, NULL);
    const char *path = verify->bundle_path      ? verify->bundle_path
                       : wy_file_exists(beside) ? beside
                                                : NULL;
    bool has_keys = verify->keys || (verify->known && verify->known->keys->len > 0);
    if (!(path && has_keys) && !ask_catalog(verify, error))
        return false;
    if (!path)
        return true;
    if (verify->proof.bundle)
        g_string_free(verify->proof.bundle, true);
    return (verify->proof.bundle = wy_text_file_read(path, path, WY_MAX_SIGSTORE_BYTES, error));
}

/* Judging. Each error here is a reason for a no. */

static bool find_signer(Verify *verify, GError **error)
{
    const WyStatement *statement = verify->statement;
    if (verify->known) {
        verify->signer = g_strdup(verify->known->site);
        return wy_proof_accept(&verify->proof, verify->known, statement, error);
    }
    const char *key = statement->keys->pdata[0];
    if (verify->keys) {
        verify->signer = g_strdup("the owner of the key that you gave");
        return wy_statement_is_trusted(statement, verify->keys) ||
               wy_fail(error, WY_ERROR_INPUT, "it is signed by another key, %s", key);
    }
    if (wy_statement_is_trusted(statement, verify->proof.keys))
        return (verify->signer = g_strconcat("the farm in ", verify->cli->state, NULL));
    g_autoptr(GPtrArray) sites = wy_known_sites();
    WY_EACH (const WyKnownSite, known, sites)
        if (!g_str_equal(known->site, WY_DATA_SITE) &&
            wy_statement_is_trusted(statement, known->keys))
            return (verify->signer = g_strdup(known->site));
    return wy_fail(error, WY_ERROR_INPUT,
                   "it is signed by the key %s, which you do not know; name its site with "
                   "--server, or its publisher's key with --key",
                   key);
}

static bool judge(Verify *verify, GError **error)
{
    if (!verify->proof.bundle)
        return wy_fail(error, WY_ERROR_INPUT, "no " WY_SIGSTORE_SUFFIX " file is beside it, %s",
                       wy_cli_has_server(verify->cli)
                           ? "and the server has signed no file with these bytes"
                           : "so name one with --bundle, or the wheel's site with --server");
    return (verify->statement = wy_statement_read(verify->proof.bundle, error)) &&
           wy_statement_check_subject(verify->statement, NULL, verify->sha256, error) &&
           find_signer(verify, error);
}

/* Printing. */

static void add_row(GPtrArray *table, const char *label, const char *text)
{
    g_autofree char *line = text ? wy_text_one_line(text) : NULL;
    if (line)
        wy_cli_table_add(table, "", label, line);
}

static void add_build(GPtrArray *table, const json_t *definition)
{
    const json_t *parameters = json_object_get(definition, "externalParameters");
    const json_t *source = json_object_get(parameters, "source"), *patch;
    const json_t *environment =
        json_object_get(json_object_get(definition, "internalParameters"), "environment");
    const char *origin = wy_json_get_string(parameters, "origin");
    if (!source)
        add_row(table, "imported from", origin ? origin : "a local file");
    add_row(table, "git", wy_json_get_string(source, "git"));
    add_row(table, "sdist", wy_json_get_string(source, "sdist"));
    add_row(table, "commit", wy_json_get_string(source, "commit"));
    add_row(table, "snapshot", wy_json_get_string(source, "snapshot"));
    size_t index;
    json_array_foreach (json_object_get(source, "patches"), index, patch)
        add_row(table, "patch", wy_json_get_string(patch, "name"));
    add_row(table, "built for", wy_json_get_string(parameters, "cell"));
    add_row(table, "nvcc", wy_json_get_string(environment, "nvcc"));
    add_row(table, "compiler", wy_json_get_string(environment, "compiler"));
}

static void add_tests(GPtrArray *table, const json_t *tests)
{
    size_t index;
    const json_t *test;
    json_array_foreach (tests, index, test) {
        const json_t *target = json_object_get(test, "target");
        const char *torch = wy_json_get_string(target, "torch");
        const char *python = wy_json_get_string(target, "python");
        const char *gpu = wy_json_get_string(test, "gpu");
        g_autofree char *text = g_strdup_printf("torch %s, Python %s, %s", torch ? torch : "?",
                                                python ? python : "?", gpu ? gpu : "no GPU");
        add_row(table, "tested on", text);
    }
}

static void print_statement(const Verify *verify)
{
    const WyStatement *statement = verify->statement;
    const json_t *predicate = statement->predicate;
    wy_cli_print("Verified: %s is signed by %s.\n", statement->name, verify->signer);
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    add_row(table, "key", statement->keys->pdata[0]);
    add_build(table, json_object_get(predicate, "buildDefinition"));
    add_tests(table, json_object_get(json_object_get(predicate, "wheelyard_smoke"), "tests"));
    wy_cli_print_table(table);
}

/* What an untrusted statement says is not shown, since a reader might believe it. */
static void print_json(const Verify *verify, const GError *refusal)
{
    const WyStatement *statement = verify->statement;
    g_autoptr(json_t) json =
        json_pack("{sb so ss ss? so sO?}", "verified", !refusal, "problem",
                  wy_json_string(refusal ? refusal->message : NULL), "sha256", verify->sha256,
                  "key", statement ? statement->keys->pdata[0] : NULL, "signer",
                  wy_json_string(refusal ? NULL : verify->signer), "statement",
                  statement && !refusal ? statement->json : NULL);
    wy_cli_print_json(json);
}

WyExitStatus wy_cli_verify(WyCli *cli, GError **error)
{
    g_auto(Verify) verify = {cli};
    const GOptionEntry options[] = {
        {"bundle", 0, 0, G_OPTION_ARG_FILENAME, &verify.bundle_path,
         "Its Sigstore bundle (WHEEL" WY_SIGSTORE_SUFFIX ", or else the catalog's)", "FILE"},
        {"key", 0, 0, G_OPTION_ARG_FILENAME, &verify.key_argument,
         "Trust only this public key, or those in this PEM file", "KEY"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error))
        return WY_EXIT_ERROR;
    const char *wheel = wy_cli_argument(cli, 0);
    if (!(verify.sha256 = wy_hash_file(wheel, error)) || !gather_keys(&verify, error) ||
        !gather_bundle(&verify, wheel, error))
        return WY_EXIT_ERROR;

    g_autoptr(GError) refusal = NULL;
    bool verified = judge(&verify, &refusal);
    if (cli->json)
        print_json(&verify, refusal);
    else if (verified)
        print_statement(&verify);
    else
        wy_cli_print("Not verified: %s: %s.\n", wheel, refusal->message);
    return verified ? WY_EXIT_YES : WY_EXIT_NO;
}
