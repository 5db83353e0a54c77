/* What packing and unpacking share. */
#pragma once

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/base/text.h"
#include "wheelyard/util/os/tree.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct archive Archive;
typedef struct archive_entry Entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, archive_entry_free)

typedef struct {
    int64_t bytes, entries;
} WyTreeTally;

/* Counts one more entry, and fails past the limits. */
bool wy_tree_count(WyTreeTally *tally, int64_t bytes, GError **error);

bool wy_tree_archive_failed(Archive *archive, WyErrorCode code, GError **error);
