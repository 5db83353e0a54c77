/* What the commands that look for a wheel share. */
#pragma once

#include "wheelyard/cli/common/cli.h"
#include "wheelyard/compat/install/install.h"
#include "wheelyard/compat/site/site.h"

/* How to look. All zeros is the usual way. */
typedef struct {
    char *variant;
    gboolean pre, refresh;
    GStrv sources;      /* further places, which come first */
    GStrv trusted;      /* third parties whose wheels come before those of others */
    bool catalog_only;  /* no public source is asked */
    GHashTable *failed; /* the sha256 of each public wheel to pass over, to the reason; or NULL */
} WyFindFlags;

void wy_find_flags_clear(WyFindFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyFindFlags, wy_find_flags_clear)

/* clang-format off */
#define WY_FIND_OPTIONS(flags)                                                                     \
    {"source", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(flags)->sources,                                 \
     "Look first in this index, page of links, GitHub repository or folder", "URL"},               \
    {"refresh", 0, 0, G_OPTION_ARG_NONE, &(flags)->refresh,                                        \
     "Read the sources' lists again, even if the cache has them"},                                 \
    {"variant", 0, 0, G_OPTION_ARG_STRING, &(flags)->variant,                                      \
     "The variant, such as headdim64, of a package that has its own axes", "LABEL"},               \
    {"pre", 0, 0, G_OPTION_ARG_NONE, &(flags)->pre, "Take a pre-release even if a final release fits"}
/* clang-format on */

/* What a person asks for, such as "mamba-ssm[dev]>=2". */
typedef struct {
    char *project;          /* normalised */
    char *extras, *version; /* or NULL */
} WyProjectSpec;
WY_DECLARE_RECORD(WyProjectSpec, wy_project_spec);

WyProjectSpec *wy_project_spec_parse(const char *text, GError **error);

bool wy_cli_has_server(const WyCli *cli);

/*
 * Sets `site` if the command's server is a static site. If it may be a coordinator instead, this
 * succeeds too, and sets `no_site`, which may be NULL, to the reason why it is no site.
 */
bool wy_cli_open_site(const WyCli *cli, WySite **site, GError **no_site, GError **error);

/* Fills in what a search assumes of a stack: Linux, and PyPI's build of torch. */
void wy_cli_complete_stack(WyStack *stack);

/*
 * The wheel that fits a complete stack: the catalog's or, failing that and without --server, one
 * from the public sources, which are downloaded to be judged. Its lines name `interpreter`, unless
 * that is NULL.
 */
WyAnswer *wy_cli_find(WyCli *cli, const WyProjectSpec *spec, const WyStack *stack,
                      const char *interpreter, const WyFindFlags *flags, GError **error);

/* The install line of the catalog's best wheel, if that one is known to link; else NULL. */
char *wy_cli_install_line(WyCli *cli, const char *project, const WyStack *stack);

/*
 * Adds a match's wheels, which are downloaded if need be, and its requirements and imports. A
 * server's wheels must have its signature.
 */
bool wy_cli_plan_match(WyCli *cli, WyInstallPlan *plan, const WyMatch *match, GError **error);

/* Asks at the terminal. Anything but a yes is a no. */
bool wy_cli_ask(const char *question);

/*
 * Whether the user agrees to the match's wheels from third parties: by `yes`, by naming their
 * publishers in `trusted`, or else, with `ask`, at a prompt. Either way it says who built them.
 */
bool wy_cli_agree(const WyMatch *match, GStrv trusted, bool yes, bool ask);

/* `probe` may be NULL. */
void wy_cli_print_environment(const WyStack *stack, const WyProbe *probe);
void wy_cli_print_answer(const WyAnswer *answer);
void wy_cli_print_changes(const WyInstallPlan *plan);
/* For a uv project's environment: how to keep the wheel there. */
void wy_cli_print_uv_add(const WyMatch *match, const WyProbe *probe);
json_t *wy_cli_answer_json(const WyAnswer *answer, const WyStack *stack, const WyProbe *probe);
