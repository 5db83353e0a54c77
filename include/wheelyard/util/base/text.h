/* Strings for people, and patterns over them. */
#pragma once

#include "wheelyard/util/base/error.h"
#include "wheelyard/util/base/list.h"

#include <stdint.h>

/* Equality where either side may be NULL. */
bool wy_equal(const char *a, const char *b);
/* How many bytes the two have in common at their start. */
int wy_common_prefix(const char *a, const char *b);

/* Replace the string that `field` owns. */
void wy_set(char **field, const char *text);
void wy_setf(char **field, const char *format, ...) G_GNUC_PRINTF(2, 3);
void wy_take(char **field, char *text);

char *wy_replace(const char *text, const char *find, const char *replacement);

/*
 * Patterns are PCRE over bytes, in which \w, \s and \b know only ASCII. They are compiled once, and
 * a bad one aborts. Any thread may use them.
 */
GRegex *wy_regex(const char *pattern);
/* The same with other flags, for which the caller keeps a cache that starts as NULL. */
GRegex *wy_regex_cached(GHashTable **cache, const char *pattern, GRegexCompileFlags flags);
bool wy_matches(const char *pattern, const char *text);
/* The first group of the first match, or NULL. */
char *wy_capture(const char *pattern, const char *text);
/* Every group of the first match, from 0, with "" for one that took no part; or NULL. */
GPtrArray *wy_captures(const char *pattern, const char *text);
/* The first group of every match. */
GPtrArray *wy_capture_all(const char *pattern, const char *text);
char *wy_substitute(const char *pattern, const char *text, const char *replacement);

/* `did you mean "x"?` if one of `choices` is close to `word`; otherwise `expected one of ...`. */
char *wy_text_suggest(const char *word, const GPtrArray *choices);

/* Valid UTF-8 on one line with no control codes, cut to WY_MAX_REASON_CHARS. */
char *wy_text_one_line(const char *text);

/* The text with no user name, password or query in any URL, fit for a message or a log. */
char *wy_text_redact(const char *text);

/* One shell word: quoted only if it has to be. */
char *wy_text_shell_word(const char *text);
char *wy_text_shell_line(const GPtrArray *words);

/* "90s", "45m", "1h30m" or "2d" as seconds, and back. */
bool wy_text_parse_duration(const char *text, int64_t *seconds, GError **error);
char *wy_text_duration(int64_t seconds);

/* "512M", "8 GB" or "2.5GiB" as bytes, and back as "2.5 GiB"; every unit is a power of 1024. */
bool wy_text_parse_size(const char *text, int64_t *bytes, GError **error);
char *wy_text_size(int64_t bytes);

/* "s" unless the count is one. */
const char *wy_plural(int64_t count);
