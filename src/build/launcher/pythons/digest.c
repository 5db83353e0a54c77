/*
 * What decides the code of a file that reads Python.h.
 *
 * 1. All of the package's own text counts, and so does every library's that does not include
 *    Python.h, token by token. So do the package's line numbers. A library's would cost hits, since
 *    GCC miscounts them at one #include of a very long text, and which one depends on the Python.
 * 2. Any other declaration counts once a name that it declares is mentioned by one that counts,
 *    in whatever namespace or role. That covers overloads and specialisations. Operators always
 *    count as mentioned, and so does whatever acts alone.
 * 3. torch's core declares PyObject and pybind11 without defining them, and must compile so, which
 *    means that its mentions of them reach nothing. What it reaches by rule 2 may only pass on
 *    pointers to them. Any other use ends the proof. What acts alone inside pybind11 counts by its
 *    own text, and must leave no symbol in the object.
 * 4. Python.h includes system headers in an order of its own, so their order does not count, other
 *    than against the package's text. The C library's declarations count by rule 2.
 * 5. Of a library's two equal headers with `#pragma once`, GCC reads the second only if it was
 *    unpacked at another time. So a declaration that such a twin repeats counts once.
 */
#include "text.h"

#include "wheelyard/util/base/hash.h"

#include <string.h>

#define OPAQUE_NAMES " PyObject _object THPPointer THPObjectPtr pybind11 py "
/* With these, code can get at a PyObject, or into one, and need not name its type. */
#define PYTHON_GETTER "(?i)py_?(obj|interpreter)"
#define PYTHON_MEMBERS " ob_refcnt ob_refcnt_split ob_type "
/* The assembler would read a file that the preprocessor does not list. */
#define ASSEMBLER_INPUT "\\.(incbin|include)\\b"

typedef enum { UNMENTIONED, BY_LIBRARY, BY_PACKAGE } Mention;

/* A declaration that counts only if it is reached. */
typedef struct {
    char *scope;
    guint place; /* how many of the package's declarations come before it */
    WyOrigin origin;
    bool has_c_linkage;
    GArray *tokens;
    WyHead head;
    Mention followed; /* how its own words have been mentioned in turn */
} Candidate;

typedef struct {
    WyHash *ordered;
    GPtrArray *unordered; /* hashes */
    GHashTable *in_twins; /* a set of hashes */
    GString *buffer;
    guint place;
    bool is_refused;

    GPtrArray *candidates;
    /* The keys of these are the lexer's words. */
    GHashTable *mentions; /* to a Mention */
    GHashTable *aliases;  /* to the system's Candidate that says `typedef WORDS name;` */
} Digest;

static void candidate_free(void *data)
{
    Candidate *candidate = data;
    g_free(candidate->scope);
    g_array_unref(candidate->tokens);
    g_ptr_array_unref(candidate->head.names);
    g_free(candidate);
}

/* Mentions. */

static Mention mention_of(const Digest *digest, const char *word)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(digest->mentions, word));
}

/* Rather than a coordinate, which is what `py` is in most kernels. */
static bool may_name_namespace(const GArray *tokens, guint index)
{
    if (index + 1 < tokens->len && wy_token_is(wy_token_at(tokens, index + 1), "::"))
        return true;
    while (index-- > 0 && !wy_token_is(wy_token_at(tokens, index), ";"))
        if (wy_token_is(wy_token_at(tokens, index), "namespace"))
            return true;
    return false;
}

static bool uses_python(const GArray *tokens, guint index, Mention mention)
{
    const WyToken *token = wy_token_at(tokens, index);
    if (wy_token_is(token, "py"))
        return may_name_namespace(tokens, index);
    if (wy_token_is_any(token, OPAQUE_NAMES))
        return mention == BY_PACKAGE || index + 1 == tokens->len || !wy_token_is(token + 1, "*");
    if (wy_token_is_any(token, PYTHON_MEMBERS))
        return true;
    return mention == BY_PACKAGE &&
           wy_matches(token->kind == WY_TOKEN_WORD ? PYTHON_GETTER : ASSEMBLER_INPUT, token->text);
}

/* For the package's declarations, and those on Python's side that are reached. */
static void refuse_python(Digest *digest, const GArray *tokens, Mention mention)
{
    for (guint i = 0; i < tokens->len && !digest->is_refused; i++)
        digest->is_refused =
            wy_token_at(tokens, i)->kind != WY_TOKEN_SIGN && uses_python(tokens, i, mention);
}

static void mention_words(Digest *digest, const GArray *tokens, Mention mention)
{
    for (guint i = 0; i < tokens->len; i++) {
        const WyToken *token = wy_token_at(tokens, i);
        if (token->kind == WY_TOKEN_WORD && mention_of(digest, token->text) < mention &&
            !wy_token_is_any(token, OPAQUE_NAMES))
            g_hash_table_insert(digest->mentions, (char *)token->text, GUINT_TO_POINTER(mention));
    }
}

/* Hashing. */

static void spell(GString *text, const char *scope, bool has_c_linkage, const GArray *tokens,
                  bool with_lines)
{
    g_string_assign(text, scope);
    g_string_append_c(text, has_c_linkage ? 'C' : '+');
    for (guint i = 0; i < tokens->len; i++) {
        const WyToken *token = wy_token_at(tokens, i);
        for (const char *byte = token->text; *byte; byte++) /* most tokens are too short to copy */
            g_string_append_c(text, *byte);
        g_string_append_c(text, '\0');
        if (with_lines)
            g_string_append_len(text, (const char *)&token->line, sizeof token->line);
    }
}

static void add_unordered(Digest *digest, guint place)
{
    g_string_append_len(digest->buffer, (const char *)&place, sizeof place);
    g_ptr_array_add(digest->unordered, wy_hash_bytes(digest->buffer->str, digest->buffer->len));
}

/* Reading. */

static bool is_in_pybind11(const char *scope)
{
    return g_str_has_prefix(scope, "namespace pybind11 ");
}

/*
 * Whichever of the C library's headers comes first defines a type such as intptr_t, and they spell
 * it differently. With their aliases written out, they agree.
 */
static GArray *without_aliases(const Digest *digest, const GArray *tokens)
{
    GArray *plain = g_array_new(false, false, sizeof(WyToken));
    for (guint i = 0; i < tokens->len; i++) {
        const WyToken *token = wy_token_at(tokens, i);
        const Candidate *alias = g_hash_table_lookup(digest->aliases, token->text);
        if (alias && i + 2 < tokens->len)
            g_array_append_vals(plain, wy_token_at(alias->tokens, 1), alias->tokens->len - 3);
        else
            g_array_append_vals(plain, token, 1);
    }
    return plain;
}

static bool is_plain_typedef(const GArray *tokens)
{
    for (guint i = 0; i + 1 < tokens->len; i++)
        if (wy_token_at(tokens, i)->kind != WY_TOKEN_WORD)
            return false;
    return tokens->len > 3 && wy_token_is(wy_token_at(tokens, 0), "typedef");
}

static void add_candidate(Digest *digest, const WyDeclaration *declaration)
{
    bool is_python = declaration->origin == WY_ORIGIN_PYTHON;
    bool is_alias = !is_python && is_plain_typedef(declaration->tokens);
    GArray *tokens =
        is_alias ? without_aliases(digest, declaration->tokens) : g_array_copy(declaration->tokens);
    Candidate *candidate = g_new(Candidate, 1);
    *candidate = (Candidate){g_strdup(declaration->scope),
                             digest->place,
                             declaration->origin,
                             is_python && declaration->has_c_linkage,
                             tokens,
                             wy_head_read(tokens)};
    g_ptr_array_add(digest->candidates, candidate);
    if (is_alias)
        g_hash_table_insert(digest->aliases, (char *)wy_token_at(tokens, tokens->len - 2)->text,
                            candidate);
}

/* One may change all that follows it, wherever it stands. */
static void add_pragmas(Digest *digest, const GArray *tokens)
{
    for (guint i = 0; i < tokens->len; i++) {
        const WyToken *token = wy_token_at(tokens, i);
        if (token->kind == WY_TOKEN_PRAGMA)
            wy_hash_add_text(digest->ordered, token->text);
    }
}

/* The buffer holds its spelling. A pragma acts each time. */
static bool is_repeated_by_twin(Digest *digest, const WyDeclaration *declaration)
{
    const WyToken *first = wy_token_at(declaration->tokens, 0);
    return declaration->origin == WY_ORIGIN_LIBRARY && first->kind != WY_TOKEN_PRAGMA &&
           first->file->has_twin &&
           !g_hash_table_add(digest->in_twins,
                             wy_hash_bytes(digest->buffer->str, digest->buffer->len));
}

static void take(const WyDeclaration *declaration, void *context)
{
    Digest *digest = context;
    const GArray *tokens = declaration->tokens;
    WyOrigin origin = declaration->origin;
    if (origin == WY_ORIGIN_PYTHON)
        add_pragmas(digest, tokens);
    if (origin == WY_ORIGIN_PYTHON || (origin == WY_ORIGIN_SYSTEM && !*declaration->scope)) {
        add_candidate(digest, declaration);
        return;
    }
    bool is_own = origin == WY_ORIGIN_OWN, is_ordered = origin != WY_ORIGIN_SYSTEM;
    digest->is_refused |= is_own && is_in_pybind11(declaration->scope);
    digest->place += is_own;
    if (is_own)
        refuse_python(digest, tokens, BY_PACKAGE);
    mention_words(digest, tokens, is_own ? BY_PACKAGE : BY_LIBRARY);
    spell(digest->buffer, declaration->scope, is_ordered && declaration->has_c_linkage, tokens,
          is_own);
    if (!is_ordered)
        add_unordered(digest, digest->place);
    else if (!is_repeated_by_twin(digest, declaration))
        wy_hash_add(digest->ordered, digest->buffer->str, digest->buffer->len);
}

/* Reaching. */

static Mention mention_of_candidate(const Digest *digest, const Candidate *candidate)
{
    const WyHead *head = &candidate->head;
    if (head->acts_alone) /* what the system does alone, it does under every Python */
        return candidate->origin == WY_ORIGIN_PYTHON ? BY_PACKAGE : BY_LIBRARY;
    if (is_in_pybind11(candidate->scope))
        return UNMENTIONED;
    Mention mention = head->is_operator ? BY_LIBRARY : UNMENTIONED;
    WY_EACH (const char, name, head->names)
        mention = MAX(mention, mention_of(digest, name));
    return mention;
}

/* Returns whether anything new was reached. */
static bool reach_further(Digest *digest)
{
    bool went_further = false;
    WY_EACH (Candidate, candidate, digest->candidates) {
        Mention mention = mention_of_candidate(digest, candidate);
        if (mention <= candidate->followed)
            continue;
        candidate->followed = mention;
        if (is_in_pybind11(candidate->scope))
            continue;
        if (candidate->origin == WY_ORIGIN_PYTHON)
            refuse_python(digest, candidate->tokens, mention);
        mention_words(digest, candidate->tokens, mention);
        went_further = true;
    }
    return went_further;
}

static char *finish(Digest *digest)
{
    while (reach_further(digest))
        continue;
    WY_EACH (const Candidate, candidate, digest->candidates) {
        if (!candidate->followed)
            continue;
        spell(digest->buffer, candidate->scope, candidate->has_c_linkage, candidate->tokens, false);
        add_unordered(digest, candidate->place);
    }
    wy_strings_sort(digest->unordered);
    WY_EACH (const char, hash, digest->unordered)
        wy_hash_add(digest->ordered, hash, strlen(hash));
    return digest->is_refused ? NULL : wy_hash_hex(digest->ordered);
}

char *wy_digest_without_python(WyLexer *lexer)
{
    g_autoptr(WyHash) ordered = wy_hash_new();
    g_autoptr(GPtrArray) unordered = wy_strings_new();
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(candidate_free);
    g_autoptr(GHashTable) mentions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_twins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Digest digest = {ordered,  unordered, in_twins, buffer, .candidates = candidates,
                     mentions, aliases};
    return wy_declarations_read(lexer, take, &digest) ? finish(&digest) : NULL;
}
