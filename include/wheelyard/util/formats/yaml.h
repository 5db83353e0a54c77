/*
 * YAML as people write it. Every scalar stays text, so 3.10 is never 3.1. Anchors and merge keys
 * work; duplicate keys, cycles and input past the limits are refused. Errors start "FILE:LINE:COL".
 */
#pragma once

#include "wheelyard/util/formats/record.h"

typedef enum { WY_YAML_NULL, WY_YAML_TEXT, WY_YAML_LIST, WY_YAML_MAP } WyYamlKind;

/* A node. Aliases share nodes, so they are counted references. */
typedef struct {
    WyYamlKind kind;
    char *file;
    int line, column;
    char *text;       /* TEXT; "" for NULL */
    GPtrArray *keys;  /* MAP: the key of each item, with merges applied */
    GPtrArray *items; /* LIST, MAP */
    int64_t weight;   /* nodes plus bytes of text, with aliases expanded */
    int height;
} WyYaml;

WyYaml *wy_yaml_parse(const char *file, const char *text, size_t size, GError **error);
WyYaml *wy_yaml_load(const char *path, GError **error);
void wy_yaml_unref(void *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyYaml, wy_yaml_unref)

/* An empty list or map, which errors place where the node is. */
WyYaml *wy_yaml_new_at(const WyYaml *node, WyYamlKind kind);
/* A node that may be changed. It shares its keys and items with the original. */
WyYaml *wy_yaml_copy(const WyYaml *node);
/* Scalars become strings, and keys stay in order, so the JSON reads as the same YAML. */
json_t *wy_yaml_to_json(const WyYaml *node);

/* The value under a key of a map, matched as wy_yaml_read() does; NULL if there is none. */
const WyYaml *wy_yaml_get(const WyYaml *map, const char *key);

/* The items of a list. A lone value is a list of one, and nothing is a list of none. */
guint wy_yaml_count(const WyYaml *list);
const WyYaml *wy_yaml_item(const WyYaml *list, guint index);

void wy_yaml_error(const WyYaml *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define wy_yaml_fail(...) (wy_yaml_error(__VA_ARGS__), false)
#define wy_yaml_fail_null(...) (wy_yaml_error(__VA_ARGS__), NULL)

/*
 * Reads a map over what a record already holds: maps merge, and everything else replaces. Keys
 * match in any letter case, with "-" for "_". An unknown key is refused, unless it is one of
 * `others` (NULL-ended, or NULL) or starts with "x-" or ".", which make room for anchors.
 */
bool wy_yaml_read(const WyYaml *map, const WyRecordType *type, void *record,
                  const char *const *others, GError **error);

/* An embedded table, such as "src/matrix/init/modules.yaml". It is read once for all threads, and a
 * bad one aborts. `type` must be static. */
const void *wy_yaml_read_embedded(const char *name, const WyRecordType *type);
