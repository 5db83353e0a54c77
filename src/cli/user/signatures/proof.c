/* Fetches the signature of a site's wheel, and holds it against the site's key. */
#include "signatures.h"

#include "wheelyard/cli/common/local.h"

void wy_proof_clear(WyProof *proof)
{
    g_clear_pointer(&proof->keys, g_ptr_array_unref);
    if (proof->bundle)
        g_string_free(proof->bundle, true);
}

/* Takes the problem. That something is missing is for the check to judge. */
static bool is_answer(GError *problem, GError **error)
{
    if (problem && !g_error_matches(problem, WY_ERROR, WY_ERROR_NOT_FOUND)) {
        g_propagate_error(error, problem);
        return false;
    }
    g_clear_error(&problem);
    return true;
}

static bool ask_site(WySite *site, const char *sha256, WyProof *proof, GError **error)
{
    GError *problem = NULL;
    wy_strings_extend(proof->keys, wy_site_signing_keys(site));
    if (proof->keys->len > 0)
        proof->bundle = wy_site_bundle(site, sha256, &problem);
    return is_answer(problem, error);
}

static bool ask_api(WyCli *cli, const char *sha256, WyProof *proof, GError **error)
{
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_READ, error);
    if (!client)
        return false;
    GError *problem = NULL;
    g_autoptr(json_t) reply = wy_client_get(client, &problem, "/key");
    size_t index;
    const json_t *key;
    json_array_foreach (json_object_get(reply, "keys"), index, key)
        if (json_is_string(key))
            wy_strings_add(proof->keys, json_string_value(key));

    g_autofree char *path = g_strconcat("/provenance/", sha256, NULL);
    if (reply)
        proof->bundle = wy_client_get_text(client, path, &problem);
    return is_answer(problem, error);
}

bool wy_proof_fetch(WyCli *cli, const char *sha256, WyProof *proof, GError **error)
{
    proof->keys = wy_strings_new();
    g_autoptr(WySite) site = NULL;
    if (wy_cli_has_server(cli) && !wy_cli_open_site(cli, &site, NULL, error))
        return false;
    return site ? ask_site(site, sha256, proof, error) : ask_api(cli, sha256, proof, error);
}

/* A channel does not say whether it signs, so its bundle has to. */
static bool fetch_beside(const char *wheel_url, WyProof *proof, GError **error)
{
    proof->keys = wy_strings_new();
    g_autofree char *url =
        wy_substitute("^([^?#]*)([^#]*).*", wheel_url, "\\1" WY_SIGSTORE_SUFFIX "\\2");
    g_autofree char *path = g_filename_from_uri(url, NULL, NULL);
    g_autoptr(WyHttpReply) reply = path ? NULL : wy_http_send(&(WyHttpRequest){.url = url}, error);
    if (path)
        proof->bundle = wy_file_read(path, WY_MAX_SIGSTORE_BYTES, NULL);
    else if (reply && reply->status == 200)
        proof->bundle = g_string_new_len(reply->body->str, (gssize)reply->body->len);

    g_autoptr(WyStatement) statement =
        proof->bundle ? wy_statement_read(proof->bundle, NULL) : NULL;
    if (statement)
        wy_strings_extend(proof->keys, statement->keys);
    return path || reply;
}

bool wy_proof_accept(const WyProof *proof, WyKnownSite *known, const WyStatement *statement,
                     GError **error)
{
    if (known->keys->len == 0 && !wy_statement_is_trusted(statement, proof->keys))
        return wy_fail(error, WY_ERROR_INPUT, "it is signed by the key %s, which is not that of %s",
                       (char *)statement->keys->pdata[0], known->site);
    return wy_known_site_accept(known, statement, error);
}

static bool judge(const WyProof *proof, WyKnownSite *known, const WyDownload *wheel,
                  const char *sha256, GError **error)
{
    if (!proof->bundle && known->keys->len > 0)
        return wy_known_site_refuse_unsigned(known, error);
    if (!proof->bundle)
        return wy_fail(error, WY_ERROR_INPUT,
                       "it has no signature, though %s signs its wheels; tell its owner",
                       known->site);
    g_autoptr(WyStatement) statement = wy_statement_read(proof->bundle, error);
    if (!statement || !wy_statement_check_subject(statement, wheel->wheel, sha256, error))
        return false;

    /* The project's name goes to the installer too, and only the file's name is signed. */
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(wheel->wheel, NULL);
    if (!name || !wy_equal(name->project, wheel->project))
        return wy_fail(error, WY_ERROR_INPUT, "it is offered under another project's name");
    return wy_proof_accept(proof, known, statement, error);
}

/* NULL for a wheel of the user's own catalog, or of a source that is no farm. */
static char *site_of(const WyCli *cli, const WyDownload *wheel)
{
    if (wheel->source)
        return wy_capture("^(\\w+://.*)/whl/\\w+/torch\\d[\\w.]*(?:/|$)", wheel->source);
    return wy_cli_has_server(cli) ? g_strdup(cli->server) : NULL;
}

bool wy_cli_check_signature(WyCli *cli, const WyDownload *wheel, const char *sha256, GError **error)
{
    g_autofree char *site = site_of(cli, wheel);
    if (!site)
        return true;
    g_auto(WyProof) proof = {0};
    g_autoptr(WyKnownSite) known = wy_known_site_load(site, error);
    if (!known || !(wheel->source ? fetch_beside(wheel->url, &proof, error)
                                  : wy_proof_fetch(cli, sha256, &proof, error)))
        return false;
    g_autofree char *name = wy_text_one_line(wheel->wheel);
    if (known->keys->len == 0 && proof.keys->len == 0) {
        fprintf(stderr, "%s does not sign its wheels, so only the hash of %s was checked.\n",
                known->site, name);
        return true;
    }
    g_autoptr(GError) refusal = NULL;
    if (!judge(&proof, known, wheel, sha256, &refusal))
        return wy_fail(error, WY_ERROR_FAILED, "%s is refused, and nothing was changed: %s", name,
                       refusal->message);
    fprintf(stderr, "%s is signed by %s.\n", name, known->site);
    return true;
}
