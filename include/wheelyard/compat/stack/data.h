/*
 * The files of data/, which the program has built in. They come instead from the bundle that
 * `wheelyard update` saved, if that is newer. A process chooses once, and any thread may ask.
 */
#pragma once

#include "wheelyard/compat/stack/data_bundle.h"

/* A YAML file of data/. `wheelyard update` has the list of all, to try each in a new bundle. */
typedef struct {
    const char *name; /* such as "torch.yaml" */
    const WyRecordType *type;
    /* Whatever else the code takes for granted of it, beyond lists that are not empty; or NULL. */
    bool (*check)(const void *record, GError **error);
} WyDataTable;

/* Each is defined beside the code that reads it. */
extern const WyDataTable wy_assertions_table, wy_cuda_table, wy_driver_calls_table, wy_gpus_table,
    wy_doctor_causes_table, wy_doctor_facts_table, wy_doctor_rules_table, wy_sources_table,
    wy_system_table, wy_torch_table;

/* The table's record, which is read once. `table` must be static. */
const void *wy_data_table(const WyDataTable *table);
/* The same from a file of any bundle. The caller frees the record. */
void *wy_data_table_parse(const WyDataTable *table, const WyDataFile *file, GError **error);

/* The bytes of a file such as "atlas.book": those in use, and those that are built in. */
WyDataFile wy_data_file(const char *name);
WyDataFile wy_data_built_in_file(const char *name);

/* Where `wheelyard update` saves a bundle. */
char *wy_data_bundle_path(void);
/* The saved bundle if it is in use, or NULL. */
const WyDataBundle *wy_data_downloaded(void);
const char *wy_data_version(void);

/* A hash of the code and the data behind a verdict. A verdict is cached only under this. */
const char *wy_data_rules_id(void);
