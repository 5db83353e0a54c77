/* Which builds of torch an index has now. */
#pragma once

#include "wheelyard/compat/stack/build_config.h"

typedef struct WyTorchIndex WyTorchIndex;

/* `place` is as for wy_upstream_new(), and NULL is PyTorch's own index. */
WyTorchIndex *wy_torch_index_new(const char *place);
void wy_torch_index_free(WyTorchIndex *index);

/* Reads the pages of these CUDA builds, unless it has. With `any`, also those of all the others. */
bool wy_torch_index_read(WyTorchIndex *index, const GPtrArray *cudas, bool any, GError **error);

/*
 * The final releases (WyBuildConfig) on those pages, borrowed and from the oldest. Pages with none
 * at all are an error, since a proxy may answer in the place of an index that is down.
 */
GPtrArray *wy_torch_index_builds(const WyTorchIndex *index, const GPtrArray *cudas, bool any,
                                 GError **error);
