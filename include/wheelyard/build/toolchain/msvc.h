/* Visual Studio's compilers: which are installed, and which of them suits a CUDA toolkit. */
#pragma once

#include "wheelyard/util/formats/record.h"

typedef struct {
    char *version;      /* of the toolset, such as "14.39.33519" */
    char *product;      /* "Visual Studio Build Tools 2022" */
    char *installation; /* its folder */
    bool prerelease;
} WyToolset;
WY_DECLARE_RECORD(WyToolset, wy_toolset);

/* The x64 toolsets on disk in the installations that vswhere listed as JSON, the best first. */
GPtrArray *wy_msvc_toolsets(const char *vswhere_json, GError **error);

/* The best that a toolkit with this crt/host_config.h accepts. With NULL, there is no toolkit. */
const WyToolset *wy_msvc_choose(const GPtrArray *toolsets, const char *host_config, GError **error);
