/* Why Windows refused to load a DLL. It says only "module not found" or "procedure not found". */
#pragma once

#include "wheelyard/compat/wheel/manifest.h"

/* The process, as it was when the load failed. Paths are absolute. */
typedef struct {
    char *file;         /* the DLL or .pyd that it asked for */
    GPtrArray *loaded;  /* its modules, the first loaded first */
    GPtrArray *folders; /* the interpreter's, and those given to os.add_dll_directory() */
    char *system;       /* System32 */
    char *site;         /* where the wheel is installed */
} WyLoad;
WY_DECLARE_RECORD(WyLoad, wy_load);

/*
 * Follows the import tables as Python 3.8 and later make the loader do, never along PATH. Names the
 * first DLL or else the first procedure that is missing; NULL if the tables show neither.
 */
char *wy_load_explain(const WyLoad *load, const WyManifest *wheel);
