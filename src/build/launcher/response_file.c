/* GCC quotes words as a shell does. cl and nvcc quote them as Windows does, on any system. */
#include "command.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

#define MAX_RESPONSE_BYTES (16 * WY_MIB)
#define MAX_RESPONSE_FILES 1000 /* for one command, which also ends a file that names itself */

static const char *take_gnu_word(const char *at, GString *word)
{
    for (char quote = 0; *at && (quote || !g_ascii_isspace(*at)); at++)
        if (*at == '\\' && at[1])
            g_string_append_c(word, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            g_string_append_c(word, *at);
    return at;
}

/* Backslashes are plain, but for those that lead up to a quotation mark. */
static const char *take_windows_word(const char *at, GString *word)
{
    bool quoted = false;
    while (*at && (quoted || !g_ascii_isspace(*at))) {
        size_t slashes = strspn(at, "\\");
        if (at[slashes] != '"') {
            g_string_append_len(word, at, (gssize)MAX(slashes, 1));
            at += MAX(slashes, 1);
            continue;
        }
        g_string_append_len(word, at, (gssize)(slashes / 2));
        if (slashes % 2)
            g_string_append_c(word, '"');
        else
            quoted = !quoted;
        at += slashes + 1;
    }
    return at;
}

GPtrArray *wy_response_split(WyDriver driver, const char *text)
{
    GPtrArray *words = wy_strings_new();
    while (*(text += strspn(text, " \t\n\v\f\r"))) {
        GString *word = g_string_new(NULL);
        text = driver == WY_DRIVER_GCC ? take_gnu_word(text, word) : take_windows_word(text, word);
        g_ptr_array_add(words, g_string_free(word, false));
    }
    return words;
}

/* Microsoft's tools write UTF-16. */
static char *read_text(const char *path)
{
    g_autoptr(GString) file = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                  ? wy_file_read(path, MAX_RESPONSE_BYTES, NULL)
                                  : NULL;
    if (!file)
        return NULL;
    if (g_str_has_prefix(file->str, "\xff\xfe"))
        return g_utf16_to_utf8((gunichar2 *)file->str + 1, (glong)(file->len / 2 - 1), NULL, NULL,
                               NULL);
    return g_strdup(file->str + (g_str_has_prefix(file->str, "\xef\xbb\xbf") ? 3 : 0));
}

/* The files that the word at `at` names, and in how many words; or NULL. */
static GPtrArray *files_named(WyDriver driver, const GPtrArray *argv, guint at, guint *length)
{
    const char *word = argv->pdata[at], *equals = strchr(word, '=');
    *length = 1;
    if (driver != WY_DRIVER_NVCC)
        return *word == '@' ? wy_strings_of(word + 1) : NULL;
    if (!wy_matches("^(-optf|--options-file)(=|$)", word))
        return NULL;
    *length += !equals;
    const char *list = equals ? equals + 1 : wy_list_at(argv, at + 1);
    return list ? wy_strings_split(list, ",") : NULL;
}

static GPtrArray *words_in(WyDriver driver, const GPtrArray *files)
{
    g_autoptr(GPtrArray) all = wy_strings_new();
    WY_EACH (const char, path, files) {
        g_autofree char *text = read_text(path);
        if (!text)
            return NULL;
        g_ptr_array_extend_and_steal(all, wy_response_split(driver, text));
    }
    return g_steal_pointer(&all);
}

GPtrArray *wy_response_expand(WyDriver driver, const GPtrArray *argv)
{
    GPtrArray *expanded = wy_strings_new();
    wy_strings_extend(expanded, argv);
    for (guint at = 1, count = 0, length; at < expanded->len && count < MAX_RESPONSE_FILES;) {
        g_autoptr(GPtrArray) files = files_named(driver, expanded, at, &length);
        g_autoptr(GPtrArray) words = files ? words_in(driver, files) : NULL;
        if (!words) {
            at++;
            continue;
        }
        count++;
        g_ptr_array_remove_range(expanded, at, length);
        WY_EACH (const char, word, words)
            g_ptr_array_insert(expanded, (int)(at + word_index), g_strdup(word));
    }
    return expanded;
}

static char *quoted(WyDriver driver, const char *word)
{
    g_autofree char *escaped = driver == WY_DRIVER_GCC
                                   ? wy_substitute("([\"\\\\])", word, "\\\\\\1")
                                   : wy_substitute("(\\\\+)(?=\"|$)", word, "\\1\\1");
    if (driver != WY_DRIVER_GCC)
        wy_take(&escaped, wy_replace(escaped, "\"", "\\\""));
    return g_strdup_printf("\"%s\" ", escaped);
}

GPtrArray *wy_response_pack(WyDriver driver, const GPtrArray *argv, const char *path,
                            GError **error)
{
    /* Without the byte order mark, cl would read it in a code page. */
    g_autoptr(GString) text = g_string_new(driver == WY_DRIVER_CL ? "\xef\xbb\xbf" : "");
    for (guint i = 1; i < argv->len; i++) {
        g_autofree char *word = quoted(driver, argv->pdata[i]);
        g_string_append(text, word);
    }
    if (!wy_file_write(path, text->str, -1, error))
        return NULL;
    g_autofree char *mention = g_strconcat("@", path, NULL);
    return driver == WY_DRIVER_NVCC ? wy_strings_of(argv->pdata[0], "--options-file", path)
                                    : wy_strings_of(argv->pdata[0], mention);
}
