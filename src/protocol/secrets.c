#include "wheelyard/protocol/secrets.h"

#include <string.h>

#define SHORTEST_SECRET 4 /* masking less would give it away, by the words that it spoils */
#define ELLIPSIS "..."

/* Finding them. */

#define SECRET_NAME "(?i)token(?!izer)|secret|passw|credential|(^|_)(key|auth|pass|pwd)(_|$)"
#define COMPILER_NAME "^(CC|CXX|CUDAHOSTCXX)$"

/* Something short, a plain word, a version or a GPU, and a compiler's option. */
#define HARMLESS_WORD                                                                              \
    "^(.{0,5}|[A-Za-z][a-z]{5,6}|[A-Z]{6}|disabled|RelWithDebInfo|MinSizeRel|C\\.UTF-8|"           \
    "(sm_|compute_)?\\d{1,4}(\\.\\d{1,6})*([af]|\\+PTX|\\.?(rc|post|dev)\\d+)?|"                   \
    "--?[a-z][a-z+-]*|-[DU][A-Z_]+)$"

static void add_piece(GPtrArray *secrets, const char *piece)
{
    for (size_t at = 0, size = strlen(piece); at + SHORTEST_SECRET <= size;
         at += WY_MAX_SECRET_PIECE_BYTES) {
        g_autofree char *part = g_strndup(piece + at, WY_MAX_SECRET_PIECE_BYTES);
        wy_strings_add_once(secrets, part);
    }
}

/* Some indexes and webhooks take a token as a part of the path. */
static void add_url(GPtrArray *secrets, const char *url)
{
    g_autoptr(GPtrArray) parts = wy_captures("://(?:([^/]*)@)?[^/?#]*([^?#]*)[?]?([^#]*)", url);
    const char *login = parts->pdata[1], *colon = strchr(login, ':');
    const char *password = colon && colon[1] ? colon + 1 : login;
    g_autofree char *decoded = g_uri_unescape_string(password, NULL);
    add_piece(secrets, password);
    add_piece(secrets, decoded ? decoded : "");

    g_autoptr(GPtrArray) pieces = wy_capture_all("/([\\w=~-]{12,})(?=/|$)", parts->pdata[2]);
    g_autoptr(GPtrArray) values = wy_capture_all("(?:^|&)(?:[^=&]*=)?([^&]*)", parts->pdata[3]);
    wy_strings_extend(pieces, values);
    WY_EACH (const char, piece, pieces)
        if (!wy_matches(HARMLESS_WORD, piece))
            add_piece(secrets, piece);
}

/* A program may print one word of a value, or escape its quotes, so each word counts too. */
static void add_words(GPtrArray *secrets, const char *value)
{
    g_autoptr(GPtrArray) urls = wy_capture_all("(\\w+://[^\\s|]+)", value);
    g_autofree char *rest = wy_substitute("\\w+://[^\\s|]+|\\{\\w+\\}", value, " ");
    g_autoptr(GPtrArray) words = wy_strings_split(rest, " \t\r\n\"'\\=,;|");
    bool has_secret_word = false;
    WY_EACH (const char, url, urls)
        add_url(secrets, url);
    WY_EACH (const char, word, words)
        if (!wy_matches(HARMLESS_WORD, word)) {
            add_piece(secrets, word);
            has_secret_word = true;
        }
    if (has_secret_word || wy_matches("^([A-Za-z]+ ){2,}[A-Za-z]+$", value)) /* a passphrase */
        add_piece(secrets, value);
}

void wy_secrets_add(GPtrArray *secrets, const char *name, const char *value)
{
    if (!value || (name && wy_matches(COMPILER_NAME, name) && !strchr(value, ' ')))
        return;
    if (name && wy_matches(SECRET_NAME, name))
        add_piece(secrets, value);
    add_words(secrets, value);
}

static void add_variable(void *name, void *value, void *secrets)
{
    wy_secrets_add(secrets, name, value);
}

void wy_secrets_add_map(GPtrArray *secrets, GHashTable *variables)
{
    g_hash_table_foreach(variables, add_variable, secrets);
}

bool wy_secrets_in(const char *name, const char *value)
{
    g_autoptr(GPtrArray) secrets = wy_strings_new();
    wy_secrets_add(secrets, name, value);
    return secrets->len || (name && wy_matches(SECRET_NAME, name));
}

/* Masking them. Each is looked for in the original, since two may overlap. */

typedef struct {
    const char *original;
    char *masked;
    size_t size;
} Text;

/* The first place from `at` on where the word starts, even if the end cuts it; or else the end. */
static size_t find(const Text *text, size_t at, const char *word, size_t length)
{
    for (const char *hit; (hit = memchr(text->original + at, *word, text->size - at)); at++) {
        at = (size_t)(hit - text->original);
        if (memcmp(hit, word, MIN(length, text->size - at)) == 0)
            return at;
    }
    return text->size;
}

static void mask_secret(const Text *text, const char *secret)
{
    size_t length = strlen(secret), at = 0;
    for (; (at = find(text, at, secret, length)) + SHORTEST_SECRET <= text->size; at++)
        memset(text->masked + at, '*', MIN(length, text->size - at));
}

/* The first place from `at` on with a space, a control code or one of `stops`; or else the end. */
static size_t token_end(const Text *text, size_t at, const char *stops)
{
    while (at < text->size && (guchar)text->original[at] > ' ' &&
           !strchr(stops, text->original[at]))
        at++;
    return at;
}

static void mask_urls(const Text *text)
{
    for (size_t at = 0; (at = find(text, at, "://", 3) + 3) < text->size;) {
        size_t login_end = token_end(text, at, "/");
        while (login_end > at && text->original[login_end - 1] != '@')
            login_end--;
        if (login_end > at)
            memset(text->masked + at, '*', login_end - at - 1);

        size_t query = token_end(text, login_end, "?\"'`<>,;|");
        at = query;
        if (query == text->size || text->original[query] != '?')
            continue;
        at = token_end(text, query, "#\"'`<>");
        while (strchr(":.,)", text->original[at - 1])) /* the sentence's, not the query's */
            at--;
        memset(text->masked + query + 1, '*', at - query - 1);
    }
}

void wy_secrets_mask(const GPtrArray *secrets, char *masked, size_t size)
{
    if (size == 0)
        return;
    g_autofree char *original = g_memdup2(masked, size);
    const Text text = {original, masked, size};
    mask_urls(&text);
    for (guint i = 0; secrets && i < secrets->len; i++)
        mask_secret(&text, secrets->pdata[i]);
}

/* A reason that was too long has been cut, perhaps inside a secret. */
static void mask_line(const GPtrArray *secrets, char **line)
{
    size_t cut = g_str_has_suffix(*line, ELLIPSIS) ? strlen(ELLIPSIS) : 0;
    wy_secrets_mask(secrets, *line, strlen(*line) - cut);
    wy_take(line, g_utf8_make_valid(*line, -1));
}

static void mask_lines(const GPtrArray *secrets, GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        mask_line(secrets, (char **)&lines->pdata[i]);
}

void wy_secrets_mask_result(const GPtrArray *secrets, WyResult *result)
{
    if (result->reason)
        mask_line(secrets, &result->reason);
    mask_lines(secrets, result->warnings);
    if (result->environment)
        mask_lines(secrets, result->environment->adjustments);
    if (result->preflight)
        WY_EACH (const WyFileGroup, group, result->preflight->groups)
            mask_lines(secrets, group->flags);
}

/* A worker's own variables are its own business, unless they shape the binaries. */
static gboolean is_private(void *name, void *value, void *build_env)
{
    bool is_masked = strstr(value, "****");
    return is_masked || wy_secrets_in(name, value) ||
           !(g_hash_table_contains(build_env, name) ||
             wy_matches("^(CC|CXX|MAX_JOBS|\\w*FLAGS|TORCH_CUDA_ARCH_LIST|SETUPTOOLS_SCM_\\w+)$",
                        name));
}

void wy_secrets_drop_variables(GHashTable *variables, GHashTable *build_env)
{
    g_hash_table_foreach_remove(variables, is_private, build_env);
}
