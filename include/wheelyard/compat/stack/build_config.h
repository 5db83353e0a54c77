/* One torch × CUDA × Python × OS point, and the one spelling of each of its parts. */
#pragma once

#include "wheelyard/util/formats/record.h"

typedef struct {
    char *torch;  /* "2.13.0" */
    char *cuda;   /* "13.0" or "cpu" */
    char *python; /* "3.12" or "3.14t" */
    char *os;     /* "linux", "linux-aarch64" or "windows" */

    char *torch_source; /* the name of a torch that is no official build, such as "nightly" */
    char *variant;      /* its values on the matrix's own axes, such as "headdim64.dtypebf16" */
} WyBuildConfig;
WY_DECLARE_RECORD(WyBuildConfig, wy_build_config);

/* "torch2.13.0-cu130-py3.12-linux"; in full, "torch2.13.0.nightly-cu130-py3.12-linux-headdim64". */
char *wy_build_config_id(const WyBuildConfig *config);
/* Its id less the variant, by which a worker and the scheduler both know its environment. */
char *wy_build_config_stack_id(const WyBuildConfig *config);
/* "cu130.torch2.13.0" and its variant: the local label of its wheel's version. */
char *wy_build_config_label(const WyBuildConfig *config);
/* Whether a pattern with * and ? matches a whole id, or whole parts of one, as "py3.12" does. */
bool wy_cell_id_matches(const char *pattern, const char *id);
/* The patterns over whole ids that match the same cells. */
GPtrArray *wy_cell_id_patterns(const char *word);
/* "cu130/torch2.13.0" */
char *wy_build_config_channel(const WyBuildConfig *config);
bool wy_build_config_equal(const WyBuildConfig *a, const WyBuildConfig *b);
/* Whether one environment serves both: they differ in their variant at most. */
bool wy_build_config_same_stack(const WyBuildConfig *a, const WyBuildConfig *b);
bool wy_build_config_has_cuda(const WyBuildConfig *config);

/* Whether the text is a CUDA version, rather than NULL, "cpu" or "rocm6.2". */
bool wy_cuda_is_version(const char *cuda);
bool wy_cuda_is_rocm(const char *cuda);
/* "12.8" gives "cu128"; anything else is copied. */
char *wy_cuda_tag(const char *cuda);
/* "3.14.2t" gives "3.14t". */
char *wy_python_minor(const char *python);

/* These take the usual spellings: "cu128" or "12.8.1", "py311" or "cp311", "win64". */
char *wy_parse_cuda(const char *text, GError **error);
char *wy_parse_python(const char *text, GError **error);
char *wy_parse_os(const char *text, GError **error);
char *wy_parse_glibc(const char *text, GError **error);
char *wy_parse_torch_source(const char *text, GError **error);
