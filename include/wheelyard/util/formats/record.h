/*
 * A record is a plain struct with a table that describes its fields. That table is the one place
 * where a type meets JSON, YAML and SQL, and it also makes, copies and frees the struct.
 *
 * A record owns everything that its fields point to. Its lists and maps are never NULL.
 */
#pragma once

#include "wheelyard/util/base/text.h"
#include "wheelyard/util/formats/json.h"

#include <stddef.h>

typedef enum {
    WY_FIELD_STRING,  /* char *, or NULL */
    WY_FIELD_INT,     /* int64_t */
    WY_FIELD_BOOL,    /* bool */
    WY_FIELD_ENUM,    /* an enum, written by name */
    WY_FIELD_STRINGS, /* GPtrArray of strings */
    WY_FIELD_MAP,     /* GHashTable from strings to strings */
    WY_FIELD_STRUCT,  /* a record held in place */
    WY_FIELD_RECORD,  /* a pointer to a record, or NULL */
    WY_FIELD_RECORDS, /* GPtrArray of records */
} WyFieldKind;

typedef struct WyRecordType WyRecordType;

/* Turn what a person typed into its one spelling, or say what is wrong with it. */
typedef char *(*WyTextParser)(const char *text, GError **error);
typedef bool (*WyIntParser)(const char *text, int64_t *value, GError **error);

typedef struct {
    const char *name;
    WyFieldKind kind;
    size_t offset;
    const WyRecordType *type; /* STRUCT, RECORD, RECORDS */
    const char *const *names; /* ENUM: by value, then NULL */

    /* These apply to YAML, which people write. */
    bool required;
    const char *separators; /* STRINGS: "8.0;9.0" is two items */
    WyTextParser parse;     /* STRING, each of STRINGS, each key of a MAP */
    WyIntParser parse_int;
} WyField;

struct WyRecordType {
    size_t size;
    const WyField *fields; /* ended by a field with no name */
    GDestroyNotify free;
};

/* Rows of a field table. The variadic part sets further members of WyField. */
/* clang-format off */
#define WY_FIELD_AS(Type, member, ...) {.name = #member, .offset = offsetof(Type, member), __VA_ARGS__}
#define WY_FIELD_WITH(Type, member, ...)                                                           \
    WY_FIELD_AS(Type, member,                                                                      \
                .kind = _Generic(((Type *)0)->member, char *: WY_FIELD_STRING,                     \
                                 int64_t: WY_FIELD_INT, bool: WY_FIELD_BOOL,                       \
                                 GPtrArray *: WY_FIELD_STRINGS, GHashTable *: WY_FIELD_MAP),       \
                __VA_ARGS__)
/* clang-format on */
#define WY_FIELD(Type, member) WY_FIELD_WITH(Type, member, .required = false)
#define WY_ENUM(Type, member, list)                                                                \
    WY_FIELD_AS(Type, member, .kind = WY_FIELD_ENUM, .names = (list))
#define WY_STRUCT(Type, member, of)                                                                \
    WY_FIELD_AS(Type, member, .kind = WY_FIELD_STRUCT, .type = &(of))
#define WY_RECORD(Type, member, of)                                                                \
    WY_FIELD_AS(Type, member, .kind = WY_FIELD_RECORD, .type = &(of))
#define WY_RECORDS(Type, member, of)                                                               \
    WY_FIELD_AS(Type, member, .kind = WY_FIELD_RECORDS, .type = &(of))

/* Declares prefix_type, prefix_new(), prefix_free() and g_autoptr(Type). */
#define WY_DECLARE_RECORD(Type, prefix)                                                            \
    extern const WyRecordType prefix##_type;                                                       \
    G_GNUC_UNUSED static inline Type *prefix##_new(void)                                           \
    {                                                                                              \
        return wy_record_new(&prefix##_type);                                                      \
    }                                                                                              \
    static inline void prefix##_free(void *record)                                                 \
    {                                                                                              \
        wy_record_free(&prefix##_type, record);                                                    \
    }                                                                                              \
    G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, prefix##_free)                                             \
    struct prefix##_takes_a_semicolon

/* Defines prefix_type from an array of fields named prefix_fields. */
#define WY_DEFINE_RECORD(Type, prefix)                                                             \
    const WyRecordType prefix##_type = {sizeof(Type), prefix##_fields, prefix##_free}

#define WY_FIELD_IN(Type, record, field) (*(Type *)((char *)(record) + (field)->offset))

void *wy_record_new(const WyRecordType *type);
void wy_record_free(const WyRecordType *type, void *record);
void *wy_record_copy(const WyRecordType *type, const void *record);
/* Makes `to` a deep copy of `from`. */
void wy_record_assign(const WyRecordType *type, void *to, const void *from);
/* An empty list that owns records of this type. */
GPtrArray *wy_record_list(const WyRecordType *type);

/* A NULL record is null. */
json_t *wy_record_to_json(const WyRecordType *type, const void *record);
json_t *wy_records_to_json(const WyRecordType *type, const GPtrArray *records);
char *wy_record_to_text(const WyRecordType *type, const void *record);
bool wy_record_save(const WyRecordType *type, const void *record, const char *path, GError **error);

/* Unknown keys are ignored and absent ones stay empty, so that formats can grow. */
void *wy_record_from_json(const WyRecordType *type, const json_t *json, GError **error);
void *wy_record_from_text(const WyRecordType *type, const char *text, GError **error);
void *wy_record_load(const WyRecordType *type, const char *path, GError **error);

/* One field at a time, for the store's columns. */
json_t *wy_field_to_json(const WyField *field, const void *record);
bool wy_field_from_json(const WyField *field, void *record, const json_t *json, GError **error);

/* The value of the enum with this name in any letter case, or -1. */
int wy_enum_find(const char *const *names, const char *name);
