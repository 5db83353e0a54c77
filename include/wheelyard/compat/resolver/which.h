/* The wheel of the catalog that fits a stack or, if there is none, what would change that. */
#pragma once

#include "wheelyard/compat/resolver/catalog.h"

/* A wheel as an installer is told of it. */
typedef struct {
    char *project, *wheel, *sha256;
    char *url;  /* with the hash, and with nothing that a shell reads between double quotes */
    char *path; /* where the coordinator serves it; NULL if `url` leads elsewhere */

    /* Only for a wheel from a public source. */
    char *publisher, *source;
    bool third_party; /* its publisher is not the project, and the user did not name its source */
} WyDownload;
WY_DECLARE_RECORD(WyDownload, wy_download);

typedef struct {
    char *wheel, *url, *sha256;
    WyVerdictKind verdict;
    GPtrArray *reasons, *notes, *unchecked; /* the verdict's */
    WyEvidence *evidence;
    bool other_torch;        /* it is tied to another minor of torch, and may crash on this one */
    bool cpu_only;           /* torch is a CUDA build, and its binaries have no GPU code */
    bool gpu_untested;       /* it is `tested` beside a CUDA build, but no GPU ran it */
    GPtrArray *imports;      /* its top-level modules */
    GPtrArray *wheels;       /* WyDownload: this one, then the farm's own that it needs */
    GPtrArray *requirements; /* what to give an installer: those wheels, then torch as it is */
    char *torch_backend;     /* the build of torch that goes with it, if PyPI's is another, */
    char *torch_index;       /* and where that is */
    char *install, *install_uv, *pyproject;
} WyMatch;
WY_DECLARE_RECORD(WyMatch, wy_match);

/*
 * Writes `install`, `install_uv` and `pyproject`. An installed torch needs no index in a line. The
 * lines install into `interpreter` or, if that is NULL, wherever pip and uv would by themselves.
 */
void wy_match_write_lines(WyMatch *match, bool torch_is_installed, const char *interpreter);

/* The same URL, with nothing that sh, cmd.exe or PowerShell expands between double quotes. */
char *wy_url_for_shells(const char *url);
/* An interpreter's path as one word that those shells read alike. */
char *wy_interpreter_word(const char *interpreter);

typedef enum { WY_INSTALLER_PIP, WY_INSTALLER_UV } WyInstaller;

/* Adds the arguments that make the installer take torch from `index`, unless that is NULL. */
void wy_installer_add_index(WyInstaller installer, GPtrArray *words, const char *index);

typedef struct {
    char *wheel;
    GPtrArray *reasons;
} WyRejection;
WY_DECLARE_RECORD(WyRejection, wy_rejection);

typedef struct {
    char *part, *from, *to;
} WyChange;
WY_DECLARE_RECORD(WyChange, wy_change);

typedef struct {
    char *wheel;
    WyVerdictKind verdict; /* once the changes are made */
    GPtrArray *changes;    /* WyChange */
    char *advice;          /* the same, as a sentence */
} WyNearest;
WY_DECLARE_RECORD(WyNearest, wy_nearest);

typedef struct {
    char *project;
    WyMatch *match;
    GPtrArray *rejected; /* WyRejection: a few near wheels; with a match, newer ones that failed */
    WyNearest *nearest;  /* with no match: the smallest change to the stack that gives one */
    char *matrix_row;    /* with no match: the entry of `include` that would build one */
    GPtrArray *notes;

    /* Only if public sources were asked. */
    GPtrArray *searched; /* the places that were read */
    char *unsupported;   /* with no match: why no build of the project could run on this GPU */
    char *build;         /* with no match: the command that would build and install one */
} WyAnswer;
WY_DECLARE_RECORD(WyAnswer, wy_answer);

/* What is asked for, and by whom. Only `project` is required. */
typedef struct {
    const char *project;
    const char *variant;  /* of a package that has axes of its own */
    const char *version;  /* a specifier */
    const char *extras;   /* as they are written after a name, such as "[dev]" */
    bool pre;             /* pre-releases rank by their versions, as with pip's --pre */
    const char *base_url; /* of the channels; with none, a URL names a file on this machine */
    bool maintainer;      /* may be given the query of an imported URL */
} WyQuery;

/*
 * Drops yanked wheels, those whose tags or torch pin exclude the stack, those that failed their
 * smoke test on it and those that are incompatible. docs/users/which.md ranks the rest.
 */
WyAnswer *wy_which(const WyCatalog *catalog, WyProfileSet *profile_set, const WyQuery *query,
                   const WyStack *stack);

typedef struct {
    const WyWheel *wheel;
    const WyManifest *summary;
} WyListedWheel;

typedef struct {
    /* Called before a wheel is judged, and after every wheel that surely outranks it is visited. */
    bool (*wants)(const WyListedWheel *listed, void *context);
    /* `wheels` has an item for each of the match's. */
    void (*visit)(const WyMatch *match, const WyListedWheel *wheels, void *context);
    void *context;
} WyFitVisitor;

/*
 * Visits every wheel that fits, from the best, for a page that must answer later as `which` would.
 * A GPU, a driver or a glibc that is added to the stack can rule wheels out, and a doubt about the
 * driver puts a wheel behind all but those for another torch. The order is otherwise the same.
 */
void wy_which_visit(const WyCatalog *catalog, WyProfileSet *profile_set, const char *project,
                    const WyStack *stack, const WyFitVisitor *visitor);

/* An imported wheel's URL, less what only a maintainer may see; NULL for one of our own. */
char *wy_wheel_origin(const WyWheel *wheel, bool maintainer);

/* The wheels of the catalog that load on `from`, but would not on `to`: WyRejection. */
GPtrArray *wy_which_would_break(const WyCatalog *catalog, WyProfileSet *profile_set,
                                const WyProfile *from, const WyProfile *to);
