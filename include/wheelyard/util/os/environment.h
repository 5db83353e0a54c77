/* The variables that a child gets: those that it is known to read, and no others. */
#pragma once

#include "wheelyard/util/base/text.h"

/* What a child does. Any of them has the variables that the system's own programs rely on. */
typedef enum {
    WY_FOR_SYSTEM = 0,
    WY_FOR_NETWORK = 1 << 0, /* proxies and certificate authorities */
    WY_FOR_COMPILERS = 1 << 1,
    WY_FOR_LOADER = 1 << 2, /* a program that was installed with libraries of its own */
    WY_FOR_PYTHON = 1 << 3 | WY_FOR_LOADER, /* an installed Python, with its packages */
    WY_FOR_SELF = 1 << 4 | WY_FOR_LOADER,   /* this program again */
    WY_FOR_LOGINS = 1 << 5,                 /* the user's settings files, keyring and agents */
    WY_FOR_GIT = 1 << 6 | WY_FOR_LOGINS | WY_FOR_NETWORK,
    WY_FOR_UV = 1 << 7 | WY_FOR_GIT | WY_FOR_LOADER,
    WY_FOR_CONDA = 1 << 8 | WY_FOR_LOGINS | WY_FOR_NETWORK,
    WY_FOR_CONTAINERS = 1 << 9 | WY_FOR_LOGINS | WY_FOR_NETWORK,
    WY_FOR_SLURM = 1 << 10 | WY_FOR_LOADER,
    WY_FOR_TOOLKIT = 1 << 11, /* it is left to find CUDA by itself */
} WyPurpose;

/* This process's variables that serve any of the purposes, as a map. */
GHashTable *wy_environment_for(unsigned purposes);

/* Adds one more of this process's variables to the map, if it is set. */
void wy_environment_pass(GHashTable *env, const char *name);

/* All but wheelyard's tokens. Windows ignores case, so there names are in capitals. */
GHashTable *wy_environment_current(void);
