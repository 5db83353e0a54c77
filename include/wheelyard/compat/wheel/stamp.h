/* Turns the wheel that a build left into the one that is published. */
#pragma once

#include "wheelyard/compat/wheel/manifest.h"
#include "wheelyard/compat/wheel/name.h"

typedef enum { WY_PIN_EXACT, WY_PIN_MINOR, WY_PIN_MINIMUM, WY_PIN_NONE } WyTorchPin;

typedef struct {
    GPtrArray *add;    /* requirements */
    GPtrArray *remove; /* project names */
} WyRequiresEdit;

/* The `metadata` section of a matrix. */
typedef struct {
    WyTorchPin torch_pin;
    WyRequiresEdit requires;
} WyMetadataEdit;
WY_DECLARE_RECORD(WyMetadataEdit, wy_metadata_edit);

/* For a field that holds a requirement, such as "numpy>=1.26". */
char *wy_parse_requirement(const char *text, GError **error);

/* The raw wheel's name with the config's label as its local version, and no build tag. */
WyWheelName *wy_stamp_label(const char *raw_filename, const WyBuildConfig *config, GError **error);

/* The platform tag that the binaries qualify for on the config's OS. */
char *wy_stamp_platform(const WyManifest *manifest, const WyBuildConfig *config);

/* If the name's tag asks for less than this glibc, adds that one's tag too, as auditwheel does. */
void wy_stamp_add_glibc(WyWheelName *name, const char *glibc);

/*
 * Writes the wheel again under `name`, pinned to `torch`. Only METADATA, WHEEL and RECORD change,
 * and `sbom`, unless it is NULL, goes where PEP 770 puts it. Every other member keeps its
 * compressed bytes and its row of RECORD, for the audit to check.
 */
bool wy_stamp_write(const char *raw, const char *stamped, const WyWheelName *name,
                    const char *torch, const WyMetadataEdit *edit, const char *sbom,
                    GError **error);
