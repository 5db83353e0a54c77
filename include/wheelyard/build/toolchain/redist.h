/* A CUDA toolkit from NVIDIA's redistributable archives. */
#pragma once

#include "wheelyard/util/base/text.h"

/*
 * Reads SITE/redistrib_VERSION.json, and merges the archive of each of `parts`, such as cuda_nvcc,
 * into `folder`. `os` is as in a cell. An archive must have the hash that the manifest gives.
 * A part written "a|b" is the first of those that the manifest has.
 */
bool wy_redist_fetch(const char *site, const char *version, const char *os, const GPtrArray *parts,
                     const char *folder, GError **error);
