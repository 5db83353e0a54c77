/* Runs a target without libFuzzer, on each file of a folder and on cut and bent copies of it. */
#include "target.h"

#include "wheelyard/util/base/limits.h"

#define MUTATIONS 24

static void run(const GString *input, size_t size, size_t bent_at)
{
    /* A copy of the exact size, so that a sanitizer sees a read past its end. */
    g_autofree uint8_t *copy = g_memdup2(input->str, size);
    if (bent_at < size)
        copy[bent_at] ^= 0xff;
    LLVMFuzzerTestOneInput(copy, size);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 2);
    g_autoptr(GPtrArray) names = wy_folder_list(argv[1]);
    g_assert_cmpuint(names->len, >, 0);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(argv[1], name);
        g_autoptr(GString) input = wy_file_read(path, WY_MIB, NULL);
        g_assert_nonnull(input);
        puts(name);
        run(input, input->len, SIZE_MAX);
        for (size_t i = 1; i < MUTATIONS; i++) {
            run(input, MAX(input->len * i / MUTATIONS, 1), SIZE_MAX);
            run(input, input->len, input->len * i / MUTATIONS);
        }
    }
    return 0;
}
