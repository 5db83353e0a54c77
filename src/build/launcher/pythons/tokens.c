/* The tokens of preprocessed text, and the file that each comes from. */
#include "text.h"

#include <stdlib.h>
#include <string.h>

#define WARNING_PRAGMA "^#\\s*pragma\\s+((GCC|clang) diagnostic|nv_diag|diag_)"

/* From the longest. */
static const char *const long_signs[] = {
    "<<=", ">>=", "<=>", "->*", "...", "::", "->", "++", "--", "<<", ">>", "<=", ">=",
    "==",  "!=",  "&&",  "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", ".*",
};

struct WyLexer {
    const char *at;
    int line;
    WyToken next; /* its text is NULL at the end */

    GPtrArray *files;    /* WySourceFile */
    GHashTable *by_path; /* the same */
    GPtrArray *open;     /* those that are being read, with the innermost last */
    GStringChunk *texts;
    GString *buffer;
    char signs[256][2];
};

/* Line markers. */

typedef struct {
    int line;
    char *path;
    bool enters, leaves, is_system;
} Marker;

/* As in `# 1 "a.h" 1 3`. The caller frees the path. */
static bool read_marker(const char *text, Marker *marker)
{
    if (text[0] != '#' || text[1] != ' ' || !g_ascii_isdigit(text[2]))
        return false;
    char *start;
    marker->line = (int)strtol(text + 2, &start, 10);
    const char *end = start + strcspn(start, "\n"), *quote = end;
    while (quote > start && *quote != '"')
        quote--;
    if (quote < start + 2)
        return false;
    g_autofree char *escaped = g_strndup(start + 2, quote - start - 2);
    marker->path = g_strcompress(escaped);
    marker->enters = memchr(quote, '1', end - quote);
    marker->leaves = memchr(quote, '2', end - quote);
    marker->is_system = memchr(quote, '3', end - quote);
    return true;
}

static WySourceFile *innermost(const WyLexer *lexer)
{
    return wy_list_at(lexer->open, lexer->open->len - 1);
}

/* Only entering and leaving count, since #line can give a file any name. */
static void follow(WyLexer *lexer, const Marker *marker)
{
    if (marker->enters || lexer->open->len == 0)
        g_ptr_array_add(lexer->open, g_hash_table_lookup(lexer->by_path, marker->path));
    else if (marker->leaves && lexer->open->len > 1)
        g_ptr_array_set_size(lexer->open, (int)lexer->open->len - 1);
    lexer->line = marker->line - 1;
}

/* The files. A first pass finds them, since a header may include Python.h at its end. */

static void source_file_free(void *file)
{
    g_free(((WySourceFile *)file)->path);
    g_free(file);
}

static void add_file(WyLexer *lexer, const char *path, WyOrigin origin)
{
    WySourceFile *file = g_new(WySourceFile, 1);
    *file = (WySourceFile){g_strdup(path), origin};
    g_ptr_array_add(lexer->files, file);
    g_hash_table_insert(lexer->by_path, file->path, file);
}

static void note_python(const WyLexer *lexer, GPtrArray *paths)
{
    WY_EACH (WySourceFile, file, lexer->open) {
        if (!file->includes_python)
            g_ptr_array_add(paths, file->path);
        file->includes_python = true;
        if (file->origin != WY_ORIGIN_OWN)
            file->origin = WY_ORIGIN_PYTHON;
    }
}

/* A header that has been read before gets no marker, so the directive has to tell. */
static bool includes_any(const char *line, const GPtrArray *paths)
{
    if (paths->len == 0 || !g_str_has_prefix(line, "#include "))
        return false;
    const char *name = line + strlen("#include ");
    g_autofree char *suffix = g_strdup_printf("/%.*s", (int)strcspn(name + 1, ">\"\n"), name + 1);
    /* A name such as "common.h" is more likely a neighbour's than pybind11's. */
    if (*name == '"' && !strchr(suffix + 1, '/') && !g_str_equal(suffix, "/Python.h"))
        return false;
    WY_EACH (const char, path, paths)
        if (g_str_has_suffix(path, suffix))
            return true;
    return false;
}

static void find_files(WyLexer *lexer, WyOriginOf origin_of, const void *context)
{
    g_autoptr(GPtrArray) with_python = g_ptr_array_new();
    for (const char *line = lexer->at; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        Marker marker;
        if (!read_marker(line, &marker)) {
            if (*line == '#' && includes_any(line, with_python))
                note_python(lexer, with_python);
            continue;
        }
        if (lexer->files->len == 0)
            add_file(lexer, marker.path, WY_ORIGIN_OWN);
        else if (marker.enters && !g_hash_table_contains(lexer->by_path, marker.path))
            add_file(lexer, marker.path, origin_of(marker.path, marker.is_system, context));
        follow(lexer, &marker);
        if (marker.enters && innermost(lexer)->origin == WY_ORIGIN_PYTHON)
            note_python(lexer, with_python);
        g_free(marker.path);
    }
    g_ptr_array_set_size(lexer->open, 0);
}

/* Tokens. */

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '\\' || (c & 0x80);
}

static const char *end_of_word(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

static const char *end_of_number(const char *at)
{
    for (at++; is_word_byte(*at) || *at == '.' || (*at == '\'' && is_word_byte(at[1])) ||
               ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]));)
        at++;
    return at;
}

static const char *end_of_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *end_of_raw_string(const char *quote)
{
    g_autofree char *last = g_strdup_printf(")%.*s\"", (int)strcspn(quote + 1, "("), quote + 1);
    const char *end = strstr(quote, last);
    return end ? end + strlen(last) : quote + strlen(quote);
}

static const char *interned(WyLexer *lexer, const char *end)
{
    g_string_truncate(lexer->buffer, 0);
    g_string_append_len(lexer->buffer, lexer->at, end - lexer->at);
    return g_string_chunk_insert_const(lexer->texts, lexer->buffer->str);
}

static const char *sign_at(WyLexer *lexer)
{
    const char *at = lexer->at;
    for (size_t i = 0; at[1] && strchr("=<>:+-&|.*", at[1]) && i < G_N_ELEMENTS(long_signs); i++)
        if (*at == *long_signs[i] && strncmp(at, long_signs[i], strlen(long_signs[i])) == 0)
            return long_signs[i];
    char *sign = lexer->signs[(guchar)*at];
    *sign = *at;
    return sign;
}

static void read_token(WyLexer *lexer, WyToken *token)
{
    const char *at = lexer->at, *end = NULL;
    token->kind = WY_TOKEN_LITERAL;
    if (g_ascii_isdigit(at[*at == '.']))
        end = end_of_number(at);
    else if (*at == '"' || *at == '\'')
        end = end_of_quoted(at);
    else if (!is_word_byte(*at))
        token->kind = WY_TOKEN_SIGN;
    else if (*(end = end_of_word(at)) == '"' && end[-1] == 'R' && end - at <= 3)
        end = end_of_raw_string(end);
    else
        token->kind = WY_TOKEN_WORD;

    token->text = end ? interned(lexer, end) : sign_at(lexer);
    lexer->at = end ? end : at + strlen(token->text);
    for (; token->kind == WY_TOKEN_LITERAL && at < end; at++)
        lexer->line += *at == '\n';
}

/* Returns the directive if it is one that the compiler acts on. */
static const char *read_directive(WyLexer *lexer)
{
    const char *end = lexer->at + strcspn(lexer->at, "\n"), *text = NULL;
    Marker marker;
    if (read_marker(lexer->at, &marker)) {
        follow(lexer, &marker);
        g_free(marker.path);
    } else if (!g_str_has_prefix(lexer->at, "#include")) {
        text = interned(lexer, end);
    }
    lexer->at = end;
    return text && !wy_matches(WARNING_PRAGMA, text) ? text : NULL;
}

void wy_lexer_advance(WyLexer *lexer)
{
    WyToken *token = &lexer->next;
    for (token->text = NULL; !token->text && *lexer->at;) {
        if (g_ascii_isspace(*lexer->at)) {
            lexer->line += *lexer->at++ == '\n';
            continue;
        }
        *token = (WyToken){NULL, WY_TOKEN_PRAGMA, lexer->line, innermost(lexer)};
        if (*lexer->at == '#')
            token->text = read_directive(lexer);
        else
            read_token(lexer, token);
    }
}

const WyToken *wy_lexer_peek(WyLexer *lexer)
{
    return lexer->next.text ? &lexer->next : NULL;
}

WyLexer *wy_lexer_new(const char *text, WyOriginOf origin_of, const void *context)
{
    WyLexer *lexer = g_new(WyLexer, 1);
    *lexer = (WyLexer){.at = text,
                       .files = g_ptr_array_new_with_free_func(source_file_free),
                       .by_path = g_hash_table_new(g_str_hash, g_str_equal),
                       .open = g_ptr_array_new(),
                       .texts = g_string_chunk_new(1 << 16),
                       .buffer = g_string_new(NULL)};
    find_files(lexer, origin_of, context);
    wy_lexer_advance(lexer);
    return lexer;
}

void wy_lexer_free(WyLexer *lexer)
{
    g_hash_table_unref(lexer->by_path);
    g_ptr_array_unref(lexer->files);
    g_ptr_array_unref(lexer->open);
    g_string_chunk_free(lexer->texts);
    g_string_free(lexer->buffer, true);
    g_free(lexer);
}

const GPtrArray *wy_lexer_files(const WyLexer *lexer)
{
    return lexer->files;
}

bool wy_token_is(const WyToken *token, const char *text)
{
    return token && *token->text == *text && strcmp(token->text, text) == 0;
}

bool wy_token_is_any(const WyToken *token, const char *choices)
{
    if (!token)
        return false;
    for (const char *at = choices; (at = strstr(at, token->text)); at++)
        if (at > choices && at[-1] == ' ' && at[strlen(token->text)] == ' ')
            return true;
    return false;
}

bool wy_token_takes_arguments(const WyToken *token)
{
    return wy_token_is_any(token, " __attribute__ __attribute __declspec alignas _Alignas decltype "
                                  "__decltype typeof __typeof __typeof__ noexcept throw explicit "
                                  "asm __asm __asm__ ");
}

int wy_token_nesting(const WyToken *token)
{
    char c = *token->text;
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}
