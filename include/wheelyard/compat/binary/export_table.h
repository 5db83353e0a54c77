/*
 * The exports of a library on disk, read only as far as each question needs. Not for two threads.
 */
#pragma once

#include "wheelyard/compat/binary/binary.h"

typedef struct WyExportTable WyExportTable;

/* Nothing is read yet. A file that then cannot be read exports nothing. */
WyExportTable *wy_export_table_new(const char *file);
void wy_export_table_free(void *table);

bool wy_export_table_has(WyExportTable *table, const char *symbol);
/* All of them, sorted. */
const GPtrArray *wy_export_table_list(WyExportTable *table);
