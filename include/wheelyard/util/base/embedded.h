/* Files of the repository that the build puts inside the programs: tables, SQL and scripts. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* the path in the repository, such as "data/torch.yaml" */
    const char *data; /* followed by a NUL that `size` does not count */
    size_t size;
} WyEmbedded;

/* In the order of meson.build, ended by a row with no name. */
extern const WyEmbedded wy_embedded_files[];

/* NULL if the build embedded no such file. */
const WyEmbedded *wy_embedded_find(const char *name);
/* The same for a file that has to be there: without it, this aborts. */
const WyEmbedded *wy_embedded(const char *name);

/* A hash of the code and the built-in data behind a verdict, and when that data last changed. */
extern const char wy_rules_id[], wy_built_in_data_version[];
