/* Undoes what terminals, loggers, mail and Markdown do to a program's output. */
#include "wheelyard/compat/paste/paste.h"

#include "wheelyard/util/base/limits.h"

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
    {"[\\x01-\\x08\\x0b-\\x1f\\x7f]+", ""},
    {"\\t|\u00A0|\u202F|\u3000|&nbsp;|&e[mn]sp;", " "},
    {"&gt;", ">"},
    {"&lt;", "<"},
    {"&quot;|\u201C|\u201D", "\""},
    {"&#39;|&#x27;|\u2018|\u2019", "'"},
    {"\uFF1A", ": "},
    {"\u2502|\u2503", "|"},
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
    "|\\[[^][{\\n]{1,80}\\]:?(?= |$)"                    /* [rank0]: and [core.py:842] */          \
    "|\\([^()\\n]{0,60}pid=[^()\\n]{1,60}\\)"            /* Ray and vLLM */                        \
    "|[A-Z][a-z]{2} [ \\d]\\d " CLOCK " \\S{1,60} \\S{1,60}:" /* syslog */                         \
    "|(?:" DATE "[T ])?" CLOCK "(?: -(?= ))?"                                                      \
    "|" LEVEL "(?: -)?(?= )"                                                                       \
    ") ?)"

/* This took up columns, so it goes only once the lines are joined. */
static const char dressing[] =
    "^" PREFIX "{1,8}+"
    "|(?<! ) ++\\|$"                                         /* the other side of a frame */
    "|`+|\\*\\*"                                             /* Markdown */
    "|<!--.{0,400}?-->|[([]e\\.g\\.[^])\\n]{0,80}[])]";      /* the examples on an issue's form */
/* clang-format on */

/* The rows of a table are as wide as each other, though nothing broke them. */
static bool is_table_row(const char *line, size_t width)
{
    size_t indent = strspn(line, " >#");
    return strchr("|+", line[width - 1]) || memcmp(line + width - 3, "---", 3) == 0 ||
           memcmp(line + width - 3, "===", 3) == 0 ||
           g_strstr_len(line + indent, (gssize)(width - indent), "    ");
}

/*
 * The width at which a terminal broke the lines, or 0. Lines of one width are no accident if they
 * differ in their ends, and few are wider. If the width is a usual one, less is proof enough.
 */
static size_t wrap_width(const char *text)
{
    const size_t tail = NARROWEST_TERMINAL / 2;
    const char *last_end[WIDEST_TERMINAL + 2] = {0};
    size_t count[WIDEST_TERMINAL + 2] = {0};
    for (const char *line = text; *line; line += *line == '\n') {
        size_t width = strcspn(line, "\n"), slot = MIN(width, WIDEST_TERMINAL + 1);
        bool counts = width >= NARROWEST_TERMINAL && !is_table_row(line, width);
        line += width;
        if (counts && (!last_end[slot] || memcmp(line - tail, last_end[slot] - tail, tail) != 0)) {
            last_end[slot] = line;
            count[slot]++;
        }
    }

    size_t wider = count[WIDEST_TERMINAL + 1];
    for (size_t width = WIDEST_TERMINAL; width >= NARROWEST_TERMINAL; wider += count[width--]) {
        bool usual = width == 80 || width == 120;
        bool ends_by_itself = count[width] == 1 && strchr(")\"'>", last_end[width][-1]);
        if (usual ? count[width] > wider && !ends_by_itself : count[width] > 1 && !wider)
            return width;
    }
    return 0;
}

/* A break before one of these is either real or between words, where it does no harm. */
#define OWN_START                                                                                  \
    " {0,8}(?:Traceback|File \"|[A-Z]\\w{0,30}Error: |[-*] [A-Z]|(?:Py)?[Tt]orch[ :=]|Python )"

static char *unwrap(const char *text, size_t width)
{
    GString *joined = g_string_new(NULL);
    bool continues = false;
    for (const char *line = text; *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        g_autofree char *copy = continues ? g_strndup(line, length) : NULL;
        g_autofree char *rest =
            copy ? wy_paste_first(copy, "^" PREFIX "{0,8}+(?!" OWN_START ")(.+)") : NULL;
        if (rest)
            g_string_append(g_string_truncate(joined, joined->len - 1), rest);
        else
            g_string_append_len(joined, line, (gssize)length);
        g_string_append_c(joined, '\n');
        continues = length == width && !is_table_row(line, width);
        line += length;
    }
    return g_string_free(joined, false);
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
    wy_take(&clean, wy_paste_replace(clean, "%2[Bb]", "+"));
    return wy_paste_replace(clean, dressing, "");
}
