/*
 * Finds what a declaration declares. A name too many only costs a hit, and so does a declaration
 * that is said to act alone, so every doubt is settled in those directions.
 */
#include "text.h"

#define KEYWORDS                                                                                   \
    " auto bool char class const constexpr double enum extern final float inline int long "        \
    "namespace short signed static struct typedef typename union unsigned using void volatile "
#define ATTRIBUTES_THAT_EMIT                                                                       \
    " used __used__ constructor __constructor__ destructor __destructor__ global device constant " \
    "managed "

typedef struct {
    const GArray *tokens;
    guint at;
    WyHead head;
    bool is_function, may_be_variable, has_declarator, has_body, is_exported;
    bool is_template, is_extern, is_static, is_inline, is_constexpr, is_alias, is_enum;
} Parser;

static const WyToken *ahead(const Parser *parser, guint distance)
{
    guint index = parser->at + distance;
    return index < parser->tokens->len ? wy_token_at(parser->tokens, index) : NULL;
}

static void skip_brackets(Parser *parser)
{
    int depth = 0;
    do
        depth += wy_token_nesting(wy_token_at(parser->tokens, parser->at++));
    while (depth > 0 && ahead(parser, 0));
}

/* A comparison may pass for an opening angle, and then they do not pair. */
static void skip_angles(Parser *parser)
{
    int depth = 0;
    do {
        const WyToken *token = ahead(parser, 0);
        depth += wy_token_is(token, "<") - wy_token_is(token, ">") - 2 * wy_token_is(token, ">>");
        skip_brackets(parser);
    } while (depth > 0 && ahead(parser, 0));
    parser->head.acts_alone |= depth != 0;
}

static void skip_until(Parser *parser, const char *signs)
{
    while (ahead(parser, 0) && !wy_token_is_any(ahead(parser, 0), signs))
        skip_brackets(parser);
}

static void add_name(Parser *parser, const WyToken *token)
{
    g_ptr_array_add(parser->head.names, (char *)token->text);
}

static void read_attribute(Parser *parser)
{
    guint start = parser->at;
    parser->at += wy_token_takes_arguments(ahead(parser, 0));
    if (wy_token_is_any(ahead(parser, 0), " ( [ "))
        skip_brackets(parser);
    for (guint i = start; i < parser->at; i++) {
        const WyToken *token = wy_token_at(parser->tokens, i);
        parser->head.acts_alone |= wy_token_is_any(token, ATTRIBUTES_THAT_EMIT);
        parser->is_exported |= wy_token_is_any(token, " visibility __visibility__ ");
    }
}

/* At a parenthesis: `T x(y);` may be a variable, and `T x(U *y);` is taken for a function. */
static bool may_be_arguments(const Parser *parser)
{
    guint at = 1;
    if (wy_token_is(ahead(parser, at), ")") || wy_token_is_any(ahead(parser, at), KEYWORDS))
        return false;
    while (wy_token_is(ahead(parser, at + 1), "::"))
        at += 2;
    const WyToken *next = ahead(parser, at + 1);
    return !next || ahead(parser, 1)->kind != WY_TOKEN_WORD ||
           (next->kind != WY_TOKEN_WORD && !wy_token_is_any(next, " * & && < "));
}

static void read_parameters(Parser *parser)
{
    parser->may_be_variable |= may_be_arguments(parser);
    parser->is_function = true;
    skip_brackets(parser);
}

/* At a parenthesis, as in `T (*f)()` and `T (max)()`. */
static bool opens_declarator(const Parser *parser)
{
    return wy_token_is_any(ahead(parser, 1), " * & ") ||
           (wy_token_is(ahead(parser, 2), ")") && wy_token_is(ahead(parser, 3), "("));
}

/* A name with its qualifiers and template arguments. It is declared if a declarator ends there. */
static void read_name(Parser *parser, bool follows_class_key)
{
    guint names = parser->head.names->len;
    do {
        parser->at += wy_token_is(ahead(parser, 0), "::");
        parser->at += wy_token_is_any(ahead(parser, 0), " ~ template ");
        if (!ahead(parser, 0) || ahead(parser, 0)->kind != WY_TOKEN_WORD ||
            wy_token_is(ahead(parser, 0), "operator"))
            return;
        add_name(parser, ahead(parser, 0));
        parser->at++;
        if (wy_token_is(ahead(parser, 0), "<"))
            skip_angles(parser);
    } while (wy_token_is(ahead(parser, 0), "::"));

    const WyToken *next = ahead(parser, 0);
    bool is_call = wy_token_is(next, "(") && !opens_declarator(parser);
    if (!is_call && !wy_token_is_any(next, " ; , = [ { : ) final ") &&
        !wy_token_takes_arguments(next)) {
        g_ptr_array_set_size(parser->head.names, (int)names);
        return;
    }
    parser->has_declarator |= !follows_class_key;
    if (is_call && !parser->is_alias && !parser->is_function)
        read_parameters(parser);
}

static void read_operator(Parser *parser)
{
    parser->head.is_operator = true;
    parser->at += wy_token_is(ahead(parser, 1), "(") ? 3 : 1;
    skip_until(parser, " ( ");
    if (ahead(parser, 0))
        read_parameters(parser);
}

/* `static inline T x;` in a class is initialised whether or not anything uses it. */
static bool is_inline_variable(const Parser *parser, guint index)
{
    Parser member = {parser->tokens, index + 1};
    if (!wy_token_is_any(wy_token_at(parser->tokens, index), " static inline ") ||
        !wy_token_is_any(ahead(&member, 0), " static inline "))
        return false;
    skip_until(&member, " ( ; = { constexpr operator ");
    return wy_token_is_any(ahead(&member, 0), " ; = { ");
}

/* A friend belongs to the namespace, and may define what another header has declared. */
static void read_friend(Parser *parser, guint index)
{
    Parser member = {parser->tokens, index};
    skip_until(&member, " ( ; { ");
    if (wy_token_is(ahead(&member, 0), "("))
        add_name(parser, wy_token_at(parser->tokens, member.at - 1));
}

static void read_body(Parser *parser)
{
    guint start = parser->at;
    parser->has_body = true;
    skip_brackets(parser);
    for (guint i = start + 1; i < parser->at && !parser->is_function; i++) {
        const WyToken *token = wy_token_at(parser->tokens, i);
        if (parser->is_enum && token->kind == WY_TOKEN_WORD && wy_token_is_any(token - 1, " { , "))
            add_name(parser, token);
        if (wy_token_is(token, "friend"))
            read_friend(parser, i);
        parser->head.acts_alone |= !parser->is_template && is_inline_variable(parser, i);
    }
}

static void read_keyword(Parser *parser, const WyToken *token)
{
    parser->is_extern |= wy_token_is(token, "extern");
    parser->is_static |= wy_token_is(token, "static");
    parser->is_inline |= wy_token_is(token, "inline");
    parser->is_constexpr |= wy_token_is(token, "constexpr");
    parser->is_alias |= wy_token_is_any(token, " typedef using namespace ");
    parser->is_enum |= wy_token_is(token, "enum");
    parser->at++;
}

static void read_template(Parser *parser)
{
    parser->at++;
    /* A full specialisation makes code as any other definition does. */
    parser->is_template |= !wy_token_is(ahead(parser, 1), ">");
    if (wy_token_is(ahead(parser, 0), "<"))
        skip_angles(parser);
    else
        parser->head.acts_alone |= !parser->is_extern;
}

static void read_next(Parser *parser, bool *follows_class_key)
{
    const WyToken *token = ahead(parser, 0);
    if (wy_token_takes_arguments(token) || wy_token_is(token, "[")) {
        read_attribute(parser);
        return;
    }
    if (wy_token_is(token, "template"))
        read_template(parser);
    else if (wy_token_is(token, "operator"))
        read_operator(parser);
    else if (wy_token_is(token, "{"))
        read_body(parser);
    else if (wy_token_is_any(token, " : -> "))
        skip_until(parser, " { ; ");
    else if (wy_token_is(token, "="))
        skip_until(parser, parser->is_alias || parser->is_template ? " ; " : " , ; ");
    else if (wy_token_is_any(token, " __inline __inline__ "))
        read_keyword(parser, &(WyToken){"inline"});
    else if (wy_token_is_any(token, KEYWORDS))
        read_keyword(parser, token);
    else if (token->kind == WY_TOKEN_WORD)
        read_name(parser, *follows_class_key);
    else if (wy_token_is(token, "(") && parser->has_declarator)
        skip_brackets(parser);
    else
        parser->at++;
    *follows_class_key = wy_token_is_any(token, " struct class union enum ");
}

/* Whether the compiler makes code or data of it even if nothing uses it. */
static bool is_emitted(const Parser *parser)
{
    if (parser->is_alias || parser->is_template || parser->is_constexpr || !parser->has_declarator)
        return false;
    if (parser->is_function && parser->has_body)
        return !parser->is_inline;
    if (parser->is_function)
        return (parser->is_static && !parser->is_inline) ||
               (parser->may_be_variable && !parser->is_extern && !parser->is_exported);
    for (guint i = 0; parser->is_extern && i < parser->tokens->len; i++)
        if (wy_token_is_any(wy_token_at(parser->tokens, i), " = { "))
            return true;
    return !parser->is_extern;
}

WyHead wy_head_read(const GArray *tokens)
{
    Parser parser = {tokens, .head = {g_ptr_array_new()}};
    if (wy_token_is_any(ahead(&parser, 0), " ; static_assert _Static_assert "))
        return parser.head;
    bool is_directive = wy_token_is(ahead(&parser, 0), "using") &&
                        wy_token_is_any(ahead(&parser, 1), " namespace enum ");
    for (bool follows_class_key = false; ahead(&parser, 0);)
        read_next(&parser, &follows_class_key);

    WyHead *head = &parser.head;
    head->acts_alone |=
        is_directive || is_emitted(&parser) || (head->names->len == 0 && !head->is_operator);
    return *head;
}
