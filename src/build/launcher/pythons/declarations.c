/* Cuts the tokens into the declarations of namespaces. */
#include "text.h"

#include <string.h>

typedef struct {
    gsize outer_length; /* of the scope's text, before this one was opened */
    bool outer_has_c_linkage;
} Scope;

typedef struct {
    WyLexer *lexer;
    WyDeclaration declaration;
    GString *scope;
    GArray *scopes; /* Scope */

    /* Of the declaration so far. */
    int depth;
    bool is_class; /* a closing brace may be followed by the names that it declares */
} Reader;

static const WyToken *token_from_end(const Reader *reader, guint back)
{
    const GArray *tokens = reader->declaration.tokens;
    return back < tokens->len ? wy_token_at(tokens, tokens->len - 1 - back) : NULL;
}

static void start_declaration(Reader *reader)
{
    g_array_set_size(reader->declaration.tokens, 0);
    reader->declaration.origin = WY_ORIGIN_PYTHON;
    reader->declaration.scope = reader->scope->str;
    reader->is_class = false;
}

/* At a brace: whether the tokens before it are the head of a namespace or of `extern "C"`. */
static bool open_scope(Reader *reader)
{
    const GArray *tokens = reader->declaration.tokens;
    const WyToken *first = wy_token_at(tokens, 0), *last = token_from_end(reader, 0);
    bool is_linkage =
        tokens->len == 2 && wy_token_is(first, "extern") && last->kind == WY_TOKEN_LITERAL;
    if (!is_linkage && !(tokens->len && wy_token_is(first, "namespace")) &&
        !(tokens->len > 1 && wy_token_is(first + 1, "namespace")))
        return false;

    Scope scope = {reader->scope->len, reader->declaration.has_c_linkage};
    g_array_append_val(reader->scopes, scope);
    if (is_linkage)
        reader->declaration.has_c_linkage = wy_token_is(last, "\"C\"");
    for (guint i = 0; !is_linkage && i < tokens->len; i++)
        g_string_append_printf(reader->scope, "%s ", wy_token_at(tokens, i)->text);
    return true;
}

static bool close_scope(Reader *reader)
{
    if (reader->scopes->len == 0 || reader->declaration.tokens->len)
        return false;
    const Scope *scope = &g_array_index(reader->scopes, Scope, reader->scopes->len - 1);
    g_string_truncate(reader->scope, scope->outer_length);
    reader->declaration.has_c_linkage = scope->outer_has_c_linkage;
    g_array_set_size(reader->scopes, reader->scopes->len - 1);
    return true;
}

/* Whether the token that was just added, outside all brackets, is the declaration's last. */
static bool is_complete(const Reader *reader)
{
    const WyToken *last = token_from_end(reader, 0), *next = wy_lexer_peek(reader->lexer);
    if (!wy_token_is(last, "}"))
        return wy_token_is(last, ";") ||
               (last->kind == WY_TOKEN_PRAGMA && reader->declaration.tokens->len == 1);
    if (next && next->kind == WY_TOKEN_SIGN)
        return wy_token_is_any(next, " } [ :: ");
    return !reader->is_class && !wy_token_is(next, "catch");
}

static void add_token(Reader *reader, const WyToken *token)
{
    WyDeclaration *declaration = &reader->declaration;
    if (reader->depth == 0 && token->kind == WY_TOKEN_WORD)
        reader->is_class |= wy_token_is_any(token, " struct class union enum ");
    else if (reader->depth == 0 && wy_token_is(token, "("))
        reader->is_class &= wy_token_takes_arguments(token_from_end(reader, 0));
    reader->depth += wy_token_nesting(token);
    WyOrigin origin = token->file ? token->file->origin : WY_ORIGIN_OWN;
    declaration->origin = MAX(declaration->origin, origin);
    g_array_append_vals(declaration->tokens, token, 1);
}

static bool read_all(Reader *reader, void (*take)(const WyDeclaration *, void *), void *context)
{
    start_declaration(reader);
    for (const WyToken *next; (next = wy_lexer_peek(reader->lexer));) {
        WyToken token = *next;
        wy_lexer_advance(reader->lexer);
        if (reader->depth == 0 && wy_token_nesting(&token) < 0) {
            if (!close_scope(reader))
                return false;
        } else if (reader->depth > 0 || !wy_token_is(&token, "{") || !open_scope(reader)) {
            add_token(reader, &token);
            if (reader->depth > 0 || !is_complete(reader))
                continue;
            take(&reader->declaration, context);
        }
        start_declaration(reader);
    }
    return reader->scopes->len == 0 && reader->declaration.tokens->len == 0;
}

bool wy_declarations_read(WyLexer *lexer, void (*take)(const WyDeclaration *, void *context),
                          void *context)
{
    g_autoptr(GArray) tokens = g_array_sized_new(false, false, sizeof(WyToken), 1);
    g_autoptr(GArray) scopes = g_array_new(false, false, sizeof(Scope));
    g_autoptr(GString) scope = g_string_new(NULL);
    return read_all(&(Reader){lexer, {.tokens = tokens}, scope, scopes}, take, context);
}
