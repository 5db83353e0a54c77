/*
 * Which of a channel's files an installer takes. pip and uv go by the version with its local label,
 * then by the tags, and only then by the build number.
 */
#pragma once

#include <stdbool.h>

/* Above zero if an installer on this Python prefers the first file. `python` may be NULL. */
int wy_precedence_compare(const char *a, const char *b, const char *python);

/*
 * Whether the two files have the same label, and the rival's Python tag is no worse. Only the
 * platform tag and the build number then stand between them.
 */
bool wy_precedence_contends(const char *rival, const char *filename, const char *python);
