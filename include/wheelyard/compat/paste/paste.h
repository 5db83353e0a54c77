/*
 * Text that a user pasted: a tool's report, a traceback, a log or an issue's prose. Everything here
 * takes time linear in the size of the text.
 */
#pragma once

#include "wheelyard/compat/stack/stack.h"

/*
 * The stack that a paste describes, with conflicts and assumptions in its notes. It is an error if
 * the paste is larger than WY_MAX_PASTE_BYTES, or if nothing in it is understood.
 */
WyStack *wy_paste_stack(const char *text, size_t size, GError **error);

/*
 * The text as the programs wrote it, before terminals, loggers and mail added colours, prefixes and
 * line breaks. It is valid UTF-8. The functions below take such text.
 */
char *wy_paste_clean(const char *text, size_t size, GError **error);

/* Only what the text says: the stack may be empty, and its torch may lack a patch number. */
WyStack *wy_paste_read(const char *clean);

/* These map a project's normalised name to a version, with its label: as it is installed, */
GHashTable *wy_paste_packages(const char *clean);
/* and as a wheel's name or an install command gives it. Two versions of one project give "". */
GHashTable *wy_paste_wheels(const char *clean);

/* Where a pattern matched. */
typedef struct {
    const char *start, *end;
    GPtrArray *groups; /* from 0, with "" for one that took no part */
    GHashTable *named; /* the (?<name>...) groups that are not empty */
} WyHit;

const char *wy_hit_group(const WyHit *hit, guint index);

/*
 * The first few hits that differ in their text. ^ and $ match at every line. To stay linear, a
 * pattern must bound each repeat after which it can still fail.
 */
GPtrArray *wy_paste_find(const char *clean, const char *pattern);
/* The same with a limit of the caller's. */
GPtrArray *wy_paste_find_up_to(const char *clean, const char *pattern, guint limit);
bool wy_paste_has(const char *clean, const char *pattern);
/* The first group of the first hit, or of the last one; NULL if there is none. */
char *wy_paste_first(const char *clean, const char *pattern);
char *wy_paste_last(const char *clean, const char *pattern);
char *wy_paste_replace(const char *clean, const char *pattern, const char *replacement);

/* The lines that the hit lies in, up to WY_MAX_LINE_BYTES on either side of it. */
char *wy_paste_line(const char *clean, const WyHit *hit);
