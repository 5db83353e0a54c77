/* Undoes what terminals, loggers, mail and Markdown do to a program's output. */
#include "wheelyard/stack/paste.h"

#include "wheelyard/base/limits.h"

#include <string.h>

#define NARROWEST_TERMINAL 60
#define WIDEST_TERMINAL 240

static const struct {
    const char *pattern, *replacement;
} repairs[] = {
    /* What was no text: stray bytes and NULs, which come as U+FFFD, and marks with no width. */
    {"\uFFFD|\uFEFF|\u200B", ""},
    /* Colours and links, also where the escape itself was spelled out or lost. */
    {"\\x1b\\[[\\d;?]{0,40}[A-Za-z]|\\x1b\\][^\\x07\\x1b\\n]{0,400}(?:\\x07|\\x1b\\\\)|\\x1b\\(B"
     "|(?:\u241B|\u2190|\\^\\[|\\\\(?:x1b|033|u001b|e))?\\[\\d{1,2}(?:;\\d{1,3}){0,9}m",
     ""},
    {"\\r\\n?|<br ?/?>|\\\\n(?=  |Traceback|[A-Z]\\w{0,30}Error)", "\n"},
    {"[\\x01-\\x08\\x0b-\\x1f\\x7f`]+|\\*\\*", ""},
    {"\\t|\u00A0|\u202F|\u3000|&nbsp;|&e[mn]sp;", " "},
    {"&gt;", ">"},
    {"&lt;", "<"},
    {"&quot;|\u201C|\u201D", "\""},
    {"&#39;|&#x27;|\u2018|\u2019", "'"},
    {"\uFF1A", ": "},
    {"\u2502|\u2503", "|"},
    {"%2[Bb]", "+"},
};

#define CLOCK "\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d{1,9})?(?:Z|[+-]\\d\\d:?\\d\\d)?"
#define DATE "(?:\\d{4}[-/])?\\d\\d[-/]\\d\\d"
#define LEVEL "(?:DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL)"

/* One layer in front of a line. */
/* clang-format off */
#define PREFIX "(?: {0,8}(?:"                                                                      \
    "#\\d{1,4} \\d{1,6}\\.\\d{1,3} "                     /* docker build */                        \
    "|[>#|]"                                             /* a quote, a comment or a frame */       \
    "|E  "                                               /* pytest */                              \
    "|[\\w.-]{1,60}[-_]\\d{1,3} {1,30}\\| "              /* docker compose */                      \
    "|\\[[^][\\n]{1,80}\\]:?(?= |$)"                     /* [rank0]: and [core.py:842] */          \
    "|\\([^()\\n]{0,60}pid=[^()\\n]{1,60}\\)"            /* Ray and vLLM */                        \
    "|[A-Z][a-z]{2} [ \\d]\\d " CLOCK " \\S{1,60} \\S{1,60}:" /* syslog */                         \
    "|(?:" DATE "[T ])?" CLOCK "(?: -(?= ))?"                                                      \
    "|" LEVEL "(?: -)?(?= )"                                                                       \
    ") ?)"
/* clang-format on */

/*
 * The width at which a terminal broke the lines, or 0. No line is wider than its terminal, and the
 * widest ones are no accident if they differ in their ends, or fill a usual width.
 */
static size_t wrap_width(const char *text)
{
    const size_t tail = NARROWEST_TERMINAL / 2;
    const char *first_end = text;
    size_t widest = 0;
    bool repeated = false;
    for (const char *line = text; *line; line += *line == '\n') {
        size_t width = strcspn(line, "\n");
        line += width;
        if (width > widest) {
            widest = width;
            first_end = line;
            repeated = false;
        } else if (width == widest && width >= tail) {
            repeated |= memcmp(line - tail, first_end - tail, tail) != 0;
        }
    }
    bool usual = widest == 72 || widest == 80 || widest == 100 || widest == 120;
    return usual || (repeated && widest >= NARROWEST_TERMINAL && widest <= WIDEST_TERMINAL) ? widest
                                                                                            : 0;
}

/* Rows of a table are as wide as each other too, and some lines can only be the start of one. */
static char *unwrap(const char *text, size_t width)
{
    g_autofree char *pattern =
        g_strdup_printf("\\n(?<=^.{%zu}\\n)(?<![|+]\\n|[-=]{3}\\n)" PREFIX "{0,8}+"
                        "(?!$| {0,8}(?:Traceback|File \"|[A-Z]\\w{0,30}Error: ))",
                        width);
    return wy_paste_replace(text, pattern, "");
}

char *wy_paste_clean(const char *text, size_t size, GError **error)
{
    if (size > WY_MAX_PASTE_BYTES)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "the text is larger than the limit of %d MiB; give the part around the "
                            "error",
                            (int)(WY_MAX_PASTE_BYTES / WY_MIB));

    g_autofree char *clean = g_utf8_make_valid(size ? text : "", (gssize)size);
    for (size_t i = 0; i < G_N_ELEMENTS(repairs); i++)
        wy_take(&clean, wy_paste_replace(clean, repairs[i].pattern, repairs[i].replacement));
    size_t width = wrap_width(clean);
    if (width)
        wy_take(&clean, unwrap(clean, width));
    return wy_paste_replace(clean, "^" PREFIX "{1,8}+", "");
}
