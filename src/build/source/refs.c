#include "wheelyard/build/source/refs.h"

#include "wheelyard/util/formats/version.h"

#include <string.h>

#define TAGS "refs/tags/"

GHashTable *wy_refs_parse(const char *text)
{
    GHashTable *refs = wy_map_new();
    g_autoptr(GPtrArray) lines = wy_strings_split(text, "\r\n");
    WY_EACH (const char, line, lines) {
        g_autoptr(GPtrArray) parts = wy_captures(
            "^([0-9a-f]{40,64})\\t(HEAD|refs/(?:heads|tags)/[^\\s^]+)(\\^\\{\\})?$", line);
        if (!parts || g_hash_table_size(refs) == WY_MAX_REFS)
            continue;
        /* An annotated tag has two lines, and its commit is on the one that ends in ^{}. */
        bool is_peeled = *(char *)parts->pdata[3];
        if (is_peeled || !g_hash_table_contains(refs, parts->pdata[2]))
            wy_map_set(refs, parts->pdata[2], parts->pdata[1]);
    }
    return refs;
}

static const char *find(GHashTable *refs, const char *prefix, const char *name)
{
    g_autofree char *full = g_strconcat(prefix, name, NULL);
    return g_hash_table_lookup(refs, full);
}

const char *wy_refs_commit(GHashTable *refs, const char *name)
{
    static const char *const prefixes[] = {TAGS, "refs/heads/", ""};
    const char *commit = NULL;
    for (size_t i = 0; !commit && i < G_N_ELEMENTS(prefixes); i++)
        commit = find(refs, prefixes[i], name ? name : "HEAD");
    return commit;
}

bool wy_refs_has_tag(GHashTable *refs, const char *name)
{
    return name && find(refs, TAGS, name);
}

char *wy_tag_version(const char *tag)
{
    g_autofree char *dotted = wy_capture("(?<![\\d.])(\\d+\\.\\d.*)", tag);
    g_autofree char *plain = wy_capture("^\\D*(\\d+)$", tag);
    WyVersion version;
    const char *text = dotted ? dotted : plain;
    return text && wy_version_parse(text, &version) ? wy_version_format(&version) : NULL;
}

/* Returns the rest of the pattern if its first item, which is no star, takes the character. */
static const char *match_one(const char *pattern, char c)
{
    const char *end = *pattern == '[' ? strchr(pattern, ']') : NULL;
    if (!end)
        return *pattern && (*pattern == '?' || *pattern == c) ? pattern + 1 : NULL;
    bool negated = pattern[1] == '!' || pattern[1] == '^', found = false;
    for (const char *at = pattern + 1 + negated; at < end; at++) {
        bool is_range = at + 2 < end && at[1] == '-';
        found |= is_range ? at[0] <= c && c <= at[2] : *at == c;
        at += is_range ? 2 : 0;
    }
    return found != negated ? end + 1 : NULL;
}

/* GLib's patterns have no brackets, and Windows has no fnmatch(). */
static bool matches(const char *pattern, const char *name)
{
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        const char *rest = *pattern == '*' ? NULL : match_one(pattern, *name);
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (rest) {
            pattern = rest;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool is_final(const char *text)
{
    WyVersion version;
    return wy_version_parse(text, &version) && !version.pre_kind && version.dev < 0;
}

static bool is_better(const char *version, const char *best)
{
    if (!best || is_final(version) == is_final(best))
        return wy_version_compare(version, best) > 0;
    return is_final(version);
}

char *wy_refs_newest_tag(GHashTable *refs, const char *pattern)
{
    g_autoptr(GPtrArray) names = wy_map_keys(refs);
    g_autofree char *best = NULL;
    const char *newest = NULL;
    WY_EACH (const char, name, names) {
        const char *tag = g_str_has_prefix(name, TAGS) ? name + strlen(TAGS) : NULL;
        g_autofree char *version = tag && matches(pattern, tag) ? wy_tag_version(tag) : NULL;
        if (version && is_better(version, best)) {
            wy_set(&best, version);
            newest = tag;
        }
    }
    return g_strdup(newest);
}
