/* What torch shipped, from data/torch.yaml. */
#pragma once

#include "wheelyard/compat/binary/binary.h"
#include "wheelyard/compat/binary/symbol.h"
#include "wheelyard/compat/stack/build_config.h"

typedef enum {
    WY_SHIPPED,
    WY_MAYBE_SHIPPED, /* newer than the tables, or never confirmed */
    WY_NEVER_SHIPPED,
} WyShipped;

/* Unless the answer is WY_SHIPPED, sets `why`, which may be NULL, to a sentence. */
WyShipped wy_torch_was_shipped(const WyBuildConfig *config, char **why);

/* Every WyBuildConfig that the tables name and do not rule out, from the oldest torch. */
GPtrArray *wy_torch_build_configs(void);

/* Takes the usual spellings, such as "v2.13". A minor version means its newest patch. */
char *wy_parse_torch(const char *text, GError **error);

/* A Python that this torch has wheels for, for when any will do. */
const char *wy_torch_usual_python(const char *torch);

/* The build that PyPI serves: "13.0" or "cpu". NULL if the tables lack the version. */
const char *wy_torch_pypi_cuda(const char *torch, const char *os);

/* Whether PyPI serves the config's torch. Its Python may be NULL. */
bool wy_torch_is_on_pypi(const WyBuildConfig *config);

/* The URL of PyTorch's index for "12.8" or "cpu". */
char *wy_torch_index_url(const char *cuda);

/*
 * The words that make `uv pip` take the config's torch: from uv's own index if that has the build,
 * as PyPI may; else from `index`, in which {variant} stands for cu128 or cpu; else from PyTorch's.
 */
GPtrArray *wy_torch_uv_arguments(const WyBuildConfig *config, const char *index);

/* These describe an official build. They give NONE or NULL where the tables cannot say. */
WyStringAbi wy_torch_string_abi(const char *torch, const char *cuda, const char *os);
WyGpuCode *wy_torch_gpu_code(const char *torch, const char *cuda, const char *os);
