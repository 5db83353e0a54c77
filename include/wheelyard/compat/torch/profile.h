/* What one real torch build exports and brings with it. */
#pragma once

#include "wheelyard/compat/binary/binary.h"
#include "wheelyard/compat/binary/symbol.h"

typedef struct {
    char *name;  /* as wy_binary_name() gives it */
    char *path;  /* under site-packages; NULL for one that torch loads but we could not read */
    bool loaded; /* by `import torch`, so that any binary may need it by name alone */
    bool global; /* and with its symbols open to every binary */
    GPtrArray *needed;   /* names, among this profile's libraries */
    GPtrArray *versions; /* the symbol versions that it defines */
} WyLibrary;
WY_DECLARE_RECORD(WyLibrary, wy_library);

typedef struct WyProfilePack WyProfilePack;

typedef struct {
    char *key;  /* the hash of torch's own libraries */
    char *name; /* such as "2.13.0+cu130-linux" */
    char *torch, *cuda, *os;
    bool official;       /* read from the wheel that an index serves for this version */
    GHashTable *sources; /* the file name and sha256 of each wheel that was read */
    WyStringAbi string_abi;
    char *min_glibc;
    WyGpuCode gpu_code;
    GPtrArray *libraries; /* WyLibrary */

    /* Where its exports are: in a pack or, for an installed torch, in the libraries themselves. */
    WyProfilePack *pack;
    guint first_library;
    GPtrArray *export_tables; /* a WyExportTable for each library, which the profile set owns */
} WyProfile;
WY_DECLARE_RECORD(WyProfile, wy_profile);

/* By name or by file name; NULL if the profile has none. Sets `index` if it is not NULL. */
const WyLibrary *wy_profile_library(const WyProfile *profile, const char *name, guint *index);

/* A profile with its exports in memory, on its way into a pack. */
typedef struct {
    WyProfile *profile;
    GPtrArray *exports; /* a sorted strings list for each of profile->libraries */
} WyProfileBuilder;

/* Takes the profile. Each of its libraries starts with no exports. */
WyProfileBuilder *wy_profile_builder_of(WyProfile *profile);
void wy_profile_builder_free(void *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyProfileBuilder, wy_profile_builder_free)

/* A torch, as found in wheels or on disk. */
typedef struct {
    const char *version_py; /* the text of torch/version.py */
    const char *init_py;    /* the text of torch/__init__.py */
    GPtrArray *binaries;    /* WyBinary: torch's, and those of the packages that it requires */
    GHashTable *hashes;     /* path to RECORD hash, for every path that wy_profile_is_keyed() */
} WyTorchFiles;

/* Whether a profile has a place for the library at this path, and whether its key hashes that. */
bool wy_profile_covers(const char *path);
bool wy_profile_is_keyed(const char *path);
WyProfileBuilder *wy_profile_builder_new(const WyTorchFiles *files, GError **error);

/* The torch installed in a site-packages folder. It is read, never run. */
WyProfileBuilder *wy_profile_builder_read_installed(const char *site, GError **error);
/* The same without its exports, which takes a small part of the time. */
WyProfile *wy_profile_read_installed(const char *site, GError **error);

/* The C and C++ runtime of this machine, which the atlas holds under the name "system". */
WyProfileBuilder *wy_profile_builder_read_system(const GPtrArray *paths, GError **error);
