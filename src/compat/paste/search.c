/* Patterns over a whole paste: a pass for each costs far less than a call for each line. */
#include "wheelyard/compat/paste/paste.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

#define MAX_HITS 24
#define LONG_TEXT_BYTES 4096

/* Unlike wy_regex(), this pays for machine code if the text is long; it may be megabytes. */
static GRegex *compile(const char *pattern, const char *text)
{
    static GHashTable *plain, *optimised;
    GRegexCompileFlags flags = G_REGEX_MULTILINE | G_REGEX_DUPNAMES;
    return strnlen(text, LONG_TEXT_BYTES) < LONG_TEXT_BYTES
               ? wy_regex_cached(&plain, pattern, flags)
               : wy_regex_cached(&optimised, pattern, flags | G_REGEX_OPTIMIZE);
}

static GMatchInfo *search(const char *clean, const char *pattern)
{
    GMatchInfo *match = NULL;
    g_regex_match(compile(pattern, clean), clean, 0, &match);
    return match;
}

static WyHit *hit_new(const GMatchInfo *match, const GPtrArray *names)
{
    int start = 0, end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    const char *text = g_match_info_get_string(match);
    WyHit *hit = g_new(WyHit, 1);
    *hit = (WyHit){text + start, text + end, wy_strings_new(), wy_map_new()};
    for (int i = 0; i < g_match_info_get_match_count(match); i++)
        g_ptr_array_add(hit->groups, g_match_info_fetch(match, i));
    WY_EACH (const char, name, names) {
        g_autofree char *group = g_match_info_fetch_named(match, name);
        if (group && *group)
            wy_map_set(hit->named, name, group);
    }
    return hit;
}

static void hit_free(void *pointer)
{
    WyHit *hit = pointer;
    g_ptr_array_unref(hit->groups);
    g_hash_table_unref(hit->named);
    g_free(hit);
}

const char *wy_hit_group(const WyHit *hit, guint index)
{
    const char *group = wy_list_at(hit->groups, index);
    return group ? group : "";
}

GPtrArray *wy_paste_find(const char *clean, const char *pattern)
{
    return wy_paste_find_up_to(clean, pattern, MAX_HITS);
}

GPtrArray *wy_paste_find_up_to(const char *clean, const char *pattern, guint limit)
{
    g_autoptr(GPtrArray) names = wy_capture_all("\\(\\?<(\\w+)>", pattern);
    GPtrArray *hits = g_ptr_array_new_with_free_func(hit_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GMatchInfo) match = search(clean, pattern);
    for (; hits->len < limit && g_match_info_matches(match); g_match_info_next(match, NULL))
        if (g_hash_table_add(seen, g_match_info_fetch(match, 0)))
            g_ptr_array_add(hits, hit_new(match, names));
    return hits;
}

bool wy_paste_has(const char *clean, const char *pattern)
{
    return g_regex_match(compile(pattern, clean), clean, 0, NULL);
}

char *wy_paste_first(const char *clean, const char *pattern)
{
    g_autoptr(GMatchInfo) match = search(clean, pattern);
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

char *wy_paste_last(const char *clean, const char *pattern)
{
    char *last = NULL;
    g_autoptr(GMatchInfo) match = search(clean, pattern);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        wy_take(&last, g_match_info_fetch(match, 1));
    return last;
}

char *wy_paste_replace(const char *clean, const char *pattern, const char *replacement)
{
    char *result =
        g_regex_replace_literal(compile(pattern, clean), clean, -1, 0, replacement, 0, NULL);
    return result ? result : g_strdup(clean);
}

char *wy_paste_line(const char *clean, const WyHit *hit)
{
    const char *start = hit->start, *end = hit->end;
    while (start > clean && start[-1] != '\n' && hit->start - start < WY_MAX_LINE_BYTES)
        start--;
    while (*end && *end != '\n' && end - hit->end < WY_MAX_LINE_BYTES)
        end++;
    return g_strstrip(g_utf8_make_valid(start, end - start));
}
