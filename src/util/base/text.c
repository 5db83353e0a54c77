#include "wheelyard/util/base/text.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

bool wy_equal(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

int wy_common_prefix(const char *a, const char *b)
{
    int length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

void wy_take(char **field, char *text)
{
    g_free(*field);
    *field = text;
}

void wy_set(char **field, const char *text)
{
    wy_take(field, g_strdup(text));
}

void wy_setf(char **field, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    wy_take(field, g_strdup_vprintf(format, args));
    va_end(args);
}

char *wy_replace(const char *text, const char *find, const char *replacement)
{
    GString *result = g_string_new(text);
    g_string_replace(result, find, replacement, 0);
    return g_string_free(result, false);
}

#define WORD_BYTES "0-9A-Z_a-z"
#define WORD "[" WORD_BYTES "]"
/* Neither inside a word nor outside one. Unlike a choice of two, this lets PCRE skip ahead. */
#define WORD_EDGE "(?<!" WORD "(?=" WORD "))(?<!(?<!" WORD ")(?!" WORD "))"

static void append_escape(GString *pattern, char letter, bool in_class)
{
    const char *bytes = letter == 'w'   ? WORD_BYTES
                        : letter == 'W' ? "\\x00-/:-@\\[-^`{-\\xff"
                        : letter == 's' ? "\\t-\\r\\x20"
                        : letter == 'S' ? "\\x00-\\x08\\x0e-\\x1f!-\\xff"
                                        : NULL;
    if (bytes)
        g_string_append_printf(pattern, in_class ? "%s" : "[%s]", bytes);
    else if (letter == 'b' && !in_class)
        g_string_append(pattern, WORD_EDGE);
    else
        g_string_append_printf(pattern, "\\%c", letter);
}

/*
 * GLib has no way to turn off Unicode's classes, by which raw bytes count as Latin-1: the second
 * byte of "à" is a space, and both bytes of "ê" are letters. So the classes are spelled out.
 */
static char *keep_to_ascii(const char *pattern)
{
    GString *plain = g_string_new(NULL);
    const char *members = NULL; /* of the [class] that is open; the first may be a "]" */
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1]) {
            append_escape(plain, *++at, members);
            continue;
        }
        if (*at == '[' && !members)
            members = at + 1 + (at[1] == '^');
        else if (*at == ']' && at != members)
            members = NULL;
        g_string_append_c(plain, *at);
    }
    return g_string_free(plain, false);
}

GRegex *wy_regex_cached(GHashTable **cache, const char *pattern, GRegexCompileFlags flags)
{
    static GMutex lock;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!*cache)
        *cache = g_hash_table_new(g_str_hash, g_str_equal);

    GRegex *regex = g_hash_table_lookup(*cache, pattern);
    if (!regex) {
        GError *error = NULL;
        g_autofree char *ascii = keep_to_ascii(pattern);
        if (!(regex = g_regex_new(ascii, flags | G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, &error)))
            g_error("%s", error->message);
        g_hash_table_insert(*cache, g_strdup(pattern), regex);
    }
    return regex;
}

GRegex *wy_regex(const char *pattern)
{
    static GHashTable *cache;
    return wy_regex_cached(&cache, pattern, G_REGEX_DOLLAR_ENDONLY);
}

bool wy_matches(const char *pattern, const char *text)
{
    return g_regex_match(wy_regex(pattern), text, 0, NULL);
}

GPtrArray *wy_captures(const char *pattern, const char *text)
{
    GRegex *regex = wy_regex(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;

    GPtrArray *groups = wy_strings_new();
    for (int i = 0; i <= g_regex_get_capture_count(regex); i++) {
        char *group = g_match_info_fetch(match, i);
        g_ptr_array_add(groups, group ? group : g_strdup(""));
    }
    return groups;
}

char *wy_capture(const char *pattern, const char *text)
{
    g_autoptr(GPtrArray) groups = wy_captures(pattern, text);
    return groups ? g_strdup(wy_list_at(groups, 1)) : NULL;
}

GPtrArray *wy_capture_all(const char *pattern, const char *text)
{
    GPtrArray *found = wy_strings_new();
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(wy_regex(pattern), text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    return found;
}

char *wy_substitute(const char *pattern, const char *text, const char *replacement)
{
    char *result = g_regex_replace(wy_regex(pattern), text, -1, 0, replacement, 0, NULL);
    return result ? result : g_strdup(text);
}

#define LONGEST_WORD 32

/* Edits between two words, a swap of neighbours counting as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t m = strlen(a), n = strlen(b);
    if (m >= LONGEST_WORD || n >= LONGEST_WORD)
        return LONGEST_WORD;

    size_t d[LONGEST_WORD][LONGEST_WORD] = {0};
    for (size_t i = 0; i <= m; i++)
        for (size_t j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            bool same = g_ascii_tolower(a[i - 1]) == g_ascii_tolower(b[j - 1]);
            d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[m][n];
}

char *wy_text_suggest(const char *word, const GPtrArray *choices)
{
    const char *best = NULL;
    size_t best_distance = strlen(word) < 5 ? 2 : 3;
    WY_EACH (const char, choice, choices) {
        size_t distance = edit_distance(word, choice);
        if (distance < best_distance) {
            best = choice;
            best_distance = distance;
        }
    }
    if (best)
        return g_strdup_printf("did you mean \"%s\"?", best);
    g_autofree char *all = wy_strings_join(choices, ", ");
    return g_strdup_printf("expected one of: %s", all);
}

char *wy_text_one_line(const char *text)
{
    g_autofree char *plain = wy_substitute("\\x1b\\[[0-9;?]*[A-Za-z]", text, "");
    g_autofree char *flat = wy_substitute("[\\x01-\\x20\\x7f]+", plain, " ");
    char *line = g_strstrip(g_utf8_make_valid(flat, -1));
    if (g_utf8_strlen(line, -1) > WY_MAX_REASON_CHARS)
        memcpy(g_utf8_offset_to_pointer(line, WY_MAX_REASON_CHARS - 3), "...", sizeof "...");
    return line;
}

char *wy_text_redact(const char *text)
{
    g_autofree char *no_user = wy_substitute("://[^/\\s]*@", text, "://");
    /* Punctuation at the end of a query belongs to the sentence around it. */
    return wy_substitute("(://[^?\\s\"<>]*)\\?(?:[^\\s\"<>]*[^\\s\"<>'`):;,.])?", no_user, "\\1");
}

char *wy_text_shell_word(const char *text)
{
    if (wy_matches("^[A-Za-z0-9_@%+=:,./-]+$", text))
        return g_strdup(text);
    /* Double quotes mean the same to sh, cmd and PowerShell, as long as nothing expands. */
    if (!wy_matches("[\"$`\\\\!]", text))
        return g_strdup_printf("\"%s\"", text);
    return g_shell_quote(text);
}

char *wy_text_shell_line(const GPtrArray *words)
{
    g_autoptr(GPtrArray) quoted = wy_strings_new();
    WY_EACH (const char, word, words)
        g_ptr_array_add(quoted, wy_text_shell_word(word));
    return wy_strings_join(quoted, " ");
}

bool wy_text_parse_duration(const char *text, int64_t *seconds, GError **error)
{
    static const double unit_seconds[] = {86400, 3600, 60, 1};
#define AMOUNT(unit) "(?:(\\d{1,6}(?:\\.\\d+)?) *" unit " *)?"
    g_autoptr(GPtrArray) parts =
        wy_captures("(?i)^" AMOUNT("d(?:ays?)?") AMOUNT("h(?:ours?|rs?)?")
                        AMOUNT("m(?:in(?:ute)?s?)?") AMOUNT("s(?:ec(?:ond)?s?)?") "$",
                    text);
#undef AMOUNT
    double total = 0;
    for (size_t i = 0; parts && i < G_N_ELEMENTS(unit_seconds); i++)
        total += g_ascii_strtod(parts->pdata[i + 1], NULL) * unit_seconds[i];
    if (total < 1)
        return wy_fail(error, WY_ERROR_INPUT,
                       "\"%s\" is not a duration; give a unit, as in 90s, 45m or 6h", text);
    *seconds = (int64_t)total;
    return true;
}

char *wy_text_duration(int64_t seconds)
{
    int hours = (int)(seconds / 3600), minutes = (int)(seconds / 60 % 60);
    if (hours)
        return g_strdup_printf("%dh%02dm", hours, minutes);
    if (minutes)
        return g_strdup_printf("%dm%02ds", minutes, (int)(seconds % 60));
    return g_strdup_printf("%ds", (int)seconds);
}

bool wy_text_parse_size(const char *text, int64_t *bytes, GError **error)
{
    g_autoptr(GPtrArray) parts = wy_captures("(?i)^(\\d{1,6}(?:\\.\\d+)?) *([kmgt])i?b?$", text);
    if (!parts)
        return wy_fail(error, WY_ERROR_INPUT, "\"%s\" is not a size; give a unit, as in 512M or 8G",
                       text);
    double size = g_ascii_strtod(parts->pdata[1], NULL) * 1024;
    for (const char *unit = "kmgt"; *unit != g_ascii_tolower(*(char *)parts->pdata[2]); unit++)
        size *= 1024;
    *bytes = (int64_t)size;
    return true;
}

char *wy_text_size(int64_t bytes)
{
    g_autofree char *text = g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
    return wy_substitute("(?:\\.0)?(?: |\u00A0)", text, " ");
}

const char *wy_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
