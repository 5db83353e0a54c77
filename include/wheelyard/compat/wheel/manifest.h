/* What each binary of a wheel imports and exports, and what that adds up to. */
#pragma once

#include "wheelyard/compat/binary/binary.h"
#include "wheelyard/compat/binary/symbol.h"

typedef enum { WY_TORCH_ABI_NONE, WY_TORCH_ABI_STABLE, WY_TORCH_ABI_CXX } WyTorchAbi;

/* Summed over the libraries. Whatever does not apply is NULL. */
typedef struct {
    char *os, *arch; /* as in a stack */
    char *min_glibc, *min_libstdcxx;
    WyStringAbi string_abi;
    bool passes_strings; /* to torch, whose string ABI then has to be the same */
    WyTorchAbi torch_abi;
    char *min_torch;    /* for the stable ABI: the oldest minor in the atlas with all its shims */
    WyGpuCode gpu_code; /* its own, without that of NVIDIA's libraries that it bundles */
    char *cuda_runtime; /* the major version; the oldest, if binaries differ */
    char *driver_call;  /* the newest call into the driver that it imports */
    char *min_driver;
} WyNeeds;
WY_DECLARE_RECORD(WyNeeds, wy_needs);

typedef struct {
    char *filename;
    char *project, *version; /* from METADATA; NULL for a lone binary */
    GPtrArray *tags;         /* "python-abi-platform" */
    char *requires_python;
    GPtrArray *requires;  /* Requires-Dist, as written */
    GPtrArray *top_level; /* what can be imported */
    int64_t files;        /* how many RECORD vouches for */
    GPtrArray *problems;  /* with RECORD or the metadata, each a sentence */
    WyNeeds needs;
    GPtrArray *binaries; /* WyBinary, by path */
} WyManifest;
WY_DECLARE_RECORD(WyManifest, wy_manifest);

/* Reads a wheel, .so or .pyd. `filename` is the name that it goes by; NULL means the path's. */
WyManifest *wy_manifest_read(const char *path, const char *filename, GError **error);

/* The same, trimmed, and from the cache until the file or this program changes. */
WyManifest *wy_manifest_read_cached(const char *path, GError **error);

/* Reads an installed distribution, given the name of its .dist-info folder. Checks no hashes. */
WyManifest *wy_manifest_read_installed(const char *site, const char *dist_info, GError **error);

/* Drops the exports that no other binary of the wheel imports, which no verdict needs. */
void wy_manifest_trim(WyManifest *manifest);

/* Whether one that came from over the network has all that a verdict relies on. */
bool wy_manifest_is_complete(const WyManifest *manifest);

/* Its unconditional requirement of torch, such as "==2.13.0"; "" for any; NULL if it has none. */
char *wy_manifest_torch_pin(const WyManifest *manifest);

/* The wheel's METADATA, byte for byte. */
GString *wy_manifest_metadata(const char *path, GError **error);

/* Works out `needs` from the binaries. */
void wy_needs_sum(WyNeeds *needs, const GPtrArray *binaries);
