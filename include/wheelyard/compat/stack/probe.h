/* Asks an interpreter about itself and its machine. It works even where `import torch` fails. */
#pragma once

#include "wheelyard/compat/stack/stack.h"

typedef struct {
    WyStack stack; /* torch's parts come from its files; `profile` is left unset */
    char *interpreter;
    char *torch_site; /* the folder that holds torch; NULL if none is installed */
    GPtrArray *sites; /* the folders of sys.path */
} WyProbe;
WY_DECLARE_RECORD(WyProbe, wy_probe);

/*
 * `python` is an interpreter, the folder of an environment, or NULL for the current environment.
 * It may also be a site-packages folder that holds torch, for any OS; then `interpreter` is NULL.
 * `env` holds the variables to run it with, or is NULL for this process's.
 */
WyProbe *wy_probe_run(const char *python, GHashTable *env, GError **error);

/* A file such as torch/version.py under site-packages, of up to WY_MAX_METADATA_BYTES. */
GString *wy_site_read(const char *site, const char *folder, const char *name, GError **error);

/* The version and build that the text of torch/version.py gives. False if it gives no version. */
bool wy_probe_parse_version(const char *version_py, char **torch, char **cuda);
