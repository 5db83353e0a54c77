/* Preprocessed C++, taken apart as far as that can be done without knowing any type. */
#pragma once

#include "wheelyard/util/base/text.h"

/* tokens.c */

/* Whose a file is. A declaration that spans files has the greatest origin of them. */
typedef enum {
    WY_ORIGIN_PYTHON,  /* Python's, pybind11's, or a library's header that includes one of those */
    WY_ORIGIN_SYSTEM,  /* Python.h includes some, so their order differs by Python */
    WY_ORIGIN_LIBRARY, /* torch's or the toolkit's */
    WY_ORIGIN_OWN,     /* the package's */
} WyOrigin;

typedef struct {
    char *path;
    WyOrigin origin;
    bool includes_python;
    bool has_twin; /* another file that was read has the same content; the lexer's user sets it */
} WySourceFile;

typedef enum { WY_TOKEN_WORD, WY_TOKEN_LITERAL, WY_TOKEN_SIGN, WY_TOKEN_PRAGMA } WyTokenKind;

typedef struct {
    const char *text; /* equal words are one pointer, which lasts as long as the lexer */
    WyTokenKind kind;
    int line;
    const WySourceFile *file;
} WyToken;

typedef struct WyLexer WyLexer;

/* Says where a file is from. `is_system` is the compiler's opinion. */
typedef WyOrigin (*WyOriginOf)(const char *path, bool is_system, const void *context);

/* `text` is the output of -E -dI, and must outlast the lexer. */
WyLexer *wy_lexer_new(const char *text, WyOriginOf origin_of, const void *context);
void wy_lexer_free(WyLexer *lexer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyLexer, wy_lexer_free)

/* A WySourceFile for each file that was read, from the source on. */
const GPtrArray *wy_lexer_files(const WyLexer *lexer);
/* The next token, or NULL at the end. Pragmas that only steer warnings are left out. */
const WyToken *wy_lexer_peek(WyLexer *lexer);
void wy_lexer_advance(WyLexer *lexer);

bool wy_token_is(const WyToken *token, const char *text);
/* `choices` has a space on both sides of each, as in " struct class ". */
bool wy_token_is_any(const WyToken *token, const char *choices);
/* Whether it is a word such as __attribute__, whose parentheses hold no parameters. */
bool wy_token_takes_arguments(const WyToken *token);
/* 1 if it opens a bracket of any shape, -1 if it closes one, and otherwise 0. */
int wy_token_nesting(const WyToken *token);

/* declarations.c */

/* One in a namespace, with all that is inside it. A pragma between two others counts as one. */
typedef struct {
    const char *scope; /* the heads of the namespaces around it; "" in the global one */
    bool has_c_linkage;
    WyOrigin origin;
    GArray *tokens; /* WyToken */
} WyDeclaration;

#define wy_token_at(tokens, index) (&g_array_index(tokens, WyToken, index))

/* Calls `take` with each in turn, which must copy what it keeps. False if a bracket is unpaired. */
bool wy_declarations_read(WyLexer *lexer, void (*take)(const WyDeclaration *, void *context),
                          void *context);

/* head.c */

/* How other code can come to use a declaration. */
typedef struct {
    GPtrArray *names; /* by one of these words */
    bool is_operator; /* by a sign */
    bool acts_alone;  /* with no use at all: it makes code, or was not understood */
} WyHead;

/* The caller frees `names`. */
WyHead wy_head_read(const GArray *tokens);

/* digest.c */

/*
 * A hash of all that can decide the code which the text compiles to. It is the same under two
 * Pythons if nothing that differs between them can be reached. NULL if the package uses pybind11 or
 * a Python object, or if the text was not understood.
 */
char *wy_digest_without_python(WyLexer *lexer);
