/* Tokens, patches and scripts, as people's editors save them. */
#pragma once

#include "wheelyard/util/base/error.h"

#include <stdint.h>

/* A whole file less its byte order mark. UTF-16 is refused, in an error that calls it `name`. */
GString *wy_text_file_read(const char *path, const char *name, int64_t limit, GError **error);
