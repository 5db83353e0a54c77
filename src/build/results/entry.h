/* An entry of the result store: a Zstandard frame for each of its files, with a checksum. */
#pragma once

#include "wheelyard/util/base/text.h"

/* Each takes or gives a list of GBytes. */
GPtrArray *wy_entry_parts_new(void);
GString *wy_entry_pack(const GPtrArray *parts);
/* NULL unless it is whole, has `count` parts, and unpacks to no more than an entry may hold. */
GPtrArray *wy_entry_unpack(const char *data, size_t size, guint count);
