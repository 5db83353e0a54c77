/* Takes the files of a project, in the order below, and has `init` write a matrix for them. */
#include "target.h"

#include "wheelyard/matrix/init.h"
#include "wheelyard/matrix/matrix.h"

#include <string.h>

static const char *const names[] = {
    "setup.py",         "pyproject.toml", "CMakeLists.txt", "ops/__init__.py", "csrc/kernels.cu",
    "requirements.txt", ".gitmodules",    "README.md",      "setup.cfg",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(WyScratch) root = wy_scratch_new(NULL);
    g_autoptr(GPtrArray) parts = fuzz_split(data, size);
    for (guint i = 0; i < MIN(parts->len, G_N_ELEMENTS(names)); i++) {
        size_t length;
        const char *content = g_bytes_get_data(parts->pdata[i], &length);
        if (length)
            g_free(fuzz_write(root, names[i], content, length));
    }

    g_autoptr(GPtrArray) none = wy_strings_new();
    const WySourceSpec source = {"https://example.org/ops.git", .patches = none, .submodules = none,
                                 .patch_sets = none};
    g_autoptr(GError) error = NULL;
    g_autofree char *text = wy_matrix_init(&(WyInitRequest){root, &source}, &error);
    g_assert_true(!text != !error);
    if (!text)
        return 0;
    g_autoptr(WyMatrix) matrix = wy_matrix_parse("matrix.yaml", text, strlen(text), &error);
    g_assert_no_error(error);
    g_assert_nonnull(matrix);
    return 0;
}
