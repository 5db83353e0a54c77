#include "wheelyard/util/os/bundle.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text.h"
#include "wheelyard/util/os/system.h"

#include <link.h>
#include <unistd.h>

bool wy_bundle_program(const char *from, const char *to, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, false, error);
    g_autofree char *folder = g_path_get_dirname(to);
    return file && wy_folder_make(folder, error) &&
           g_file_set_contents_full(to, g_mapped_file_get_contents(file),
                                    (gssize)g_mapped_file_get_length(file),
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0755, error);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *paths)
{
    if (g_path_is_absolute(library->dlpi_name))
        wy_strings_add(paths, library->dlpi_name);
    return 0;
}

/* The loader comes too, since it and the C library work only as a pair. */
GPtrArray *wy_bundle_self(const char *folder, GError **error)
{
    g_autofree char *program = wy_path(folder, "wheelyard");
    g_autofree char *loader = NULL;
    g_autoptr(GPtrArray) libraries = wy_strings_new();
    dl_iterate_phdr(note_library, libraries);
    WY_EACH (const char, library, libraries) {
        g_autofree char *name = g_path_get_basename(library);
        g_autofree char *copy = wy_path(folder, name);
        if (!wy_bundle_program(library, copy, error))
            return NULL;
        if (g_str_has_prefix(name, "ld-"))
            wy_set(&loader, copy);
    }
    if (!wy_bundle_program(wy_system_program(), program, error))
        return NULL;
    return loader ? wy_strings_of(loader, "--library-path", folder, program)
                  : wy_strings_of(program);
}

char *wy_bundle_user(void)
{
    return g_strdup_printf("%u:%u", getuid(), getgid());
}
