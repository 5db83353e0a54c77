/*
 * Which static libraries went into a shared one. Nothing in the result names them, and a command
 * line names more than is used, so the linker is asked for its map. `root` is the build's folder.
 */
#pragma once

#include "wheelyard/util/base/text.h"

/* If the command has a GNU-style driver or nvcc link a shared library, adds the option for that. */
void wy_link_map_request(GPtrArray *argv, const char *root);

/*
 * Maps the file name of each library that was linked to those of its archives, between spaces.
 * Libraries of one name share an entry.
 */
void wy_link_maps_read(const char *root, GHashTable *static_links);
