/* Which other cells a built wheel can serve, as its binaries, its tags and its build show. */
#pragma once

#include "wheelyard/compat/wheel/manifest.h"
#include "wheelyard/compat/wheel/name.h"

typedef enum {
    WY_ABI_EXTENT_ONE,   /* only the version that it was built with */
    WY_ABI_EXTENT_NEWER, /* that and later ones: it keeps to the stable ABI */
    WY_ABI_EXTENT_ANY,   /* its binaries import nothing of it */
} WyAbiExtent;

typedef struct {
    WyAbiExtent python, torch;
    char *torch_pin; /* what its own metadata requires; or NULL */

    /* The build declared torch's stable ABI, or was seen to read no other header of torch. */
    bool stable_abi;
} WyAbiRange;
WY_DECLARE_RECORD(WyAbiRange, wy_abi_range);

WyAbiRange *wy_abi_range_of(const WyManifest *manifest);

/*
 * Whether the wheel with this name, built for one config, is worth testing on another. That it
 * imports nothing of torch or of Python is not enough, since a header or setup.py can put a version
 * into it. The package must keep to a stable ABI, or have tags that admit the other Python.
 */
bool wy_abi_range_covers(const WyAbiRange *range, const char *filename,
                         const WyBuildConfig *built_for, const WyBuildConfig *other);

/* Whether the Python tags in a wheel's name take in this Python. */
bool wy_abi_range_name_admits(const char *filename, const char *python);
/* The same for the name's last part, "python-abi-platform". */
bool wy_abi_range_tags_admit(const char *tags, const char *python);

/* Gives the name the tags of this Python alone. */
void wy_abi_range_narrow(WyWheelName *name, const char *python);

/*
 * The name for the wheel on this Python: its own, unless its tags leave that Python out, or promise
 * others that its binaries cannot serve. Then it gets the tags of that Python alone.
 */
char *wy_abi_range_name(const WyAbiRange *range, const char *filename, const char *python);
