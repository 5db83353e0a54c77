/* The ways in which a paste gives a part of a stack. */
#pragma once

typedef enum {
    WY_FACT_TORCH,       /* group 2 is its local label, or its build in other words */
    WY_FACT_CONDA_TORCH, /* group 2 is conda's build string */
    WY_FACT_BUILD,
    WY_FACT_PYTHON,
    WY_FACT_OS,
    WY_FACT_ARCH,
    WY_FACT_GLIBC,
    WY_FACT_DRIVER,
    WY_FACT_TOOLKIT,
    WY_FACT_DRIVER_CUDA,
} WyFact;

/* When facts conflict, the better source wins. */
typedef enum {
    WY_HINTED,   /* it usually follows, as a torch does from the command that installs it */
    WY_SAID,     /* a person wrote it */
    WY_LISTED,   /* a package manager has it, though it may not be the one that is imported */
    WY_SEEN,     /* the failing program shows it, in a path or a message */
    WY_REPORTED, /* a tool asked the running system */
} WyTrust;

typedef struct {
    WyFact fact;
    WyTrust trust;
    const char *pattern;
    const char *value; /* goes in front of the first group, if there is one */
} WyFactRule;

/* Ended by a row with no pattern. Among rules of equal trust, the earlier wins. */
extern const WyFactRule wy_fact_rules[];

/* URLs and wheels' names, which describe a file and never the machine. */
extern const char wy_pattern_of_files[];
/* Versions that are wanted, gone or another machine's. What is said or listed is read without. */
extern const char wy_pattern_of_hearsay[];
/* A project and its version, in a list or prose; and in a wheel's name or a requirement. */
extern const char wy_pattern_of_package[];
extern const char wy_pattern_of_wheel[];
/* A GPU's name; group 2 is its compute capability, if that follows. */
extern const char wy_pattern_of_gpu[];
/* A compute capability, or several between semicolons. */
extern const char wy_pattern_of_capability[];
/* One of NVIDIA's images, whose torch is a snapshot. */
extern const char wy_pattern_of_container[];
extern const char wy_pattern_of_free_threading[];

/* What lies between a name and its version, in tables, lists, prose and under a heading. */
#define WY_PATTERN_IS                                                                              \
    "(?:[ _]?version|\\.__version__\\)?| ver\\.?)?(?: ?\\([^()\\n]{1,30}\\))?(?: is)?"             \
    "[ :=|'\"(-]{0,80}+(?:\\n{1,2}(?=v?\\d\\S{0,40} {0,8}$))?v?"
#define WY_PATTERN_WORD "(?<![\\w./\\\\+-])"
