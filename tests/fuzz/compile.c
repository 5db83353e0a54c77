/*
 * A compiler's options, as in a response file; or what it writes: an object, or preprocessed text.
 */
#include "target.h"

#include "../../src/build/launcher/cache/cache.h"
#include "../../src/build/launcher/pythons/text.h"
#include "wheelyard/util/base/hash.h"

static WyOrigin origin_of(const char *path, bool is_system, const void *context)
{
    return *path == 'P' ? WY_ORIGIN_PYTHON : is_system ? WY_ORIGIN_SYSTEM : WY_ORIGIN_LIBRARY;
}

static void adjust_command(const char *program, const char *text)
{
    g_autoptr(GPtrArray) argv = wy_response_split(wy_driver_of(program), text);
    g_ptr_array_insert(argv, 0, g_strdup(program));
    WY_EACH (const char, word, argv)
        if (wy_matches("@|optf|options-file", word)) /* a fuzzer must not have files read */
            return;
    g_autoptr(WyCompilerCommand) command = wy_compiler_command_parse(argv);
    g_autoptr(GPtrArray) archs = wy_strings_of("8.0", "9.0+PTX");
    g_autoptr(GArray) own = wy_gpu_targets_of(command), wanted = wy_gpu_targets_from_archs(archs);
    g_autoptr(GArray) chosen = wy_gpu_targets_choose(own, wanted, 0);
    g_assert_cmpuint(chosen->len, >, 0);
    if (command->driver == WY_DRIVER_NVCC)
        wy_gpu_targets_set(command, chosen);
    wy_cxx_standard_raise(command, 2020, 2017);
    g_autoptr(GPtrArray) adjusted = wy_compiler_command_argv(command);
    g_assert_cmpstr(adjusted->pdata[0], ==, program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *object = wy_object_digest(data, size);
    g_autofree char *unordered = wy_object_unordered_digest(data, size);
    g_assert_true(wy_hash_is_valid(object) && wy_hash_is_valid(unordered));
    g_assert_true(wy_object_may_use_python(data, size) || data[0] == 0x7f);

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    if (*text == '-' || *text == '/') {
        adjust_command("nvcc", text);
        adjust_command("g++", text);
        adjust_command("cl", text);
    }
    g_autoptr(WyLexer) lexer = wy_lexer_new(text, origin_of, NULL);
    g_autofree char *digest = wy_digest_without_python(lexer);
    g_assert_true(!digest || wy_hash_is_valid(digest));
    return 0;
}
