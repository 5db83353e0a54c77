/* The records of an answer. */
#include "wheelyard/compat/resolver/which.h"

static const WyField wy_download_fields[] = {
    WY_FIELD(WyDownload, project),
    WY_FIELD(WyDownload, wheel),
    WY_FIELD(WyDownload, sha256),
    WY_FIELD(WyDownload, url),
    WY_FIELD(WyDownload, path),
    WY_FIELD(WyDownload, publisher),
    WY_FIELD(WyDownload, source),
    WY_FIELD(WyDownload, third_party),
    {0},
};
WY_DEFINE_RECORD(WyDownload, wy_download);

static const WyField wy_match_fields[] = {
    WY_FIELD(WyMatch, wheel),
    WY_FIELD(WyMatch, url),
    WY_FIELD(WyMatch, sha256),
    WY_ENUM(WyMatch, verdict, wy_verdict_names),
    WY_FIELD(WyMatch, reasons),
    WY_FIELD(WyMatch, notes),
    WY_FIELD(WyMatch, unchecked),
    WY_RECORD(WyMatch, evidence, wy_evidence_type),
    WY_FIELD(WyMatch, other_torch),
    WY_FIELD(WyMatch, cpu_only),
    WY_FIELD(WyMatch, gpu_untested),
    WY_FIELD(WyMatch, imports),
    WY_RECORDS(WyMatch, wheels, wy_download_type),
    WY_FIELD(WyMatch, requirements),
    WY_FIELD(WyMatch, torch_backend),
    WY_FIELD(WyMatch, torch_index),
    WY_FIELD(WyMatch, install),
    WY_FIELD(WyMatch, install_uv),
    WY_FIELD(WyMatch, pyproject),
    {0},
};
WY_DEFINE_RECORD(WyMatch, wy_match);

/* On its own index, torch has a local label that ranks it above PyPI's. The rest there is stale. */
void wy_installer_add_index(WyInstaller installer, GPtrArray *words, const char *index)
{
    if (index && installer == WY_INSTALLER_PIP)
        wy_strings_add_all(words, (const char *const[]){"--extra-index-url", index, NULL});
    else if (index)
        wy_strings_add_all(words, (const char *const[]){"--index", index, "--index-strategy",
                                                        "unsafe-best-match", NULL});
}

static const WyField wy_rejection_fields[] = {
    WY_FIELD(WyRejection, wheel), WY_FIELD(WyRejection, reasons), {0}};
WY_DEFINE_RECORD(WyRejection, wy_rejection);

static const WyField wy_change_fields[] = {
    WY_FIELD(WyChange, part), WY_FIELD(WyChange, from), WY_FIELD(WyChange, to), {0}};
WY_DEFINE_RECORD(WyChange, wy_change);

static const WyField wy_nearest_fields[] = {
    WY_FIELD(WyNearest, wheel),
    WY_ENUM(WyNearest, verdict, wy_verdict_names),
    WY_RECORDS(WyNearest, changes, wy_change_type),
    WY_FIELD(WyNearest, advice),
    {0},
};
WY_DEFINE_RECORD(WyNearest, wy_nearest);

static const WyField wy_answer_fields[] = {
    WY_FIELD(WyAnswer, project),
    WY_RECORD(WyAnswer, match, wy_match_type),
    WY_RECORDS(WyAnswer, rejected, wy_rejection_type),
    WY_RECORD(WyAnswer, nearest, wy_nearest_type),
    WY_FIELD(WyAnswer, matrix_row),
    WY_FIELD(WyAnswer, notes),
    WY_FIELD(WyAnswer, searched),
    WY_FIELD(WyAnswer, unsupported),
    WY_FIELD(WyAnswer, build),
    {0},
};
WY_DEFINE_RECORD(WyAnswer, wy_answer);
