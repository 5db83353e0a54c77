/* What one shared library imports and exports, read from its bytes without loading it. */
#pragma once

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/formats/record.h"

/* Architectures are spelled "8.0", "9.0a" or "10.0f", and are sorted. */
typedef struct {
    GPtrArray *cubin;
    GPtrArray *ptx;
    char *ptx_version; /* the newest PTX ISA, such as "8.7" */
} WyGpuCode;
WY_DECLARE_RECORD(WyGpuCode, wy_gpu_code);

bool wy_gpu_code_is_empty(const WyGpuCode *code);
void wy_gpu_code_merge(WyGpuCode *into, const WyGpuCode *more);
/* "8.0 9.0 9.0+PTX", or "none". */
char *wy_gpu_code_describe(const WyGpuCode *code);

/* Imports that are bound in the same way. */
typedef struct {
    char *library; /* PE: always. ELF: only with a version */
    char *version; /* such as "GLIBC_2.34". The library must define it, even for no names */
    bool weak;
    bool delayed;
    bool unused;      /* ELF: no relocation mentions them, so the loader never seeks them */
    GPtrArray *names; /* mangled; "#12" is an ordinal */
} WyImports;
WY_DECLARE_RECORD(WyImports, wy_imports);

/* Whether loading fails without them. */
bool wy_imports_are_required(const WyImports *group);

typedef enum { WY_BINARY_ELF, WY_BINARY_PE } WyBinaryFormat;

typedef struct {
    char *path; /* inside its wheel or site-packages, with forward slashes */
    WyBinaryFormat format;
    char *machine; /* "x86_64", "aarch64" or "other" */
    bool program;  /* an executable, which Python never loads */
    char *soname;
    GPtrArray *needed;                    /* strings; delay-loaded DLLs are not among them */
    GPtrArray *rpath;                     /* strings, from RPATH or RUNPATH */
    GPtrArray *import_groups;             /* WyImports */
    GPtrArray *exports;                   /* strings, sorted */
    GPtrArray *versions;                  /* strings: the symbol versions that it defines */
    GHashTable *forwarders;               /* PE: export to "dll.name" */
    int64_t first_ordinal, ordinal_count; /* PE: every export can be imported by number too */
    WyGpuCode gpu_code;
    GPtrArray
        *narrower_gpu_code; /* WyGpuCode: each different part of it that some source file has */
    GPtrArray *assertions;  /* those of torch's that it took from headers, as "ivalue.h:652" */
} WyBinary;
WY_DECLARE_RECORD(WyBinary, wy_binary);

#define WY_BINARY_MAGIC_BYTES 20

/* Whether a file with this name and these first bytes is one that wy_binary_read() is for. */
bool wy_binary_recognise(const char *path, const void *start, size_t size);
/* Whether the name is that of a shared library: .so, .so.1, .pyd or .dll. */
bool wy_binary_is_library_name(const char *path);

/* Reads 64-bit ELF, or PE, in bounded memory. `path` names the result and any error. */
WyBinary *wy_binary_read(FILE *file, const char *path, GError **error);
WyBinary *wy_binary_load(const char *file, const char *path, GError **error);

/* The parts that take long to read. Those that are not asked for stay empty. */
typedef enum {
    WY_BINARY_SYMBOLS = 1, /* its exports, and the names of an ELF file's imports */
    WY_BINARY_GPU_CODE = 2,
    WY_BINARY_ASSERTIONS = 4,
} WyBinaryPart;

WyBinary *wy_binary_load_parts(const char *file, const char *path, unsigned parts, GError **error);

/* The name by which others need it: its soname, or else its file name; lower case for PE. */
char *wy_binary_name(const WyBinary *binary);
/* Whether it meets a need for this name, by its file name or by its soname. */
bool wy_binary_goes_by(const WyBinary *binary, const char *name);
bool wy_binary_exports(const WyBinary *binary, const char *symbol);
/* Every imported name, sorted. */
GPtrArray *wy_binary_imports(const WyBinary *binary);
guint wy_binary_count_torch_imports(const WyBinary *binary);
/* The folder that an RPATH entry names, relative like `path`; NULL unless it uses $ORIGIN. */
char *wy_binary_origin_folder(const WyBinary *binary, const char *rpath);

/* Of a list of WyBinary: the first that goes by the name, or NULL; whether any has the export. */
const WyBinary *wy_binaries_find(const GPtrArray *binaries, const char *name);
bool wy_binaries_export(const GPtrArray *binaries, const char *symbol);
