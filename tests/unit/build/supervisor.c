#include "wheelyard/build/runner/supervisor.h"

#include "wheelyard/build/runner/attempt.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

#define SECRET "AAAAAAAABBBBBBBB"
#define HALF 8

static void note_timeout(const char *how, bool timed_out, void *noted)
{
    *(bool *)noted = timed_out;
}

static void a_secret_across_a_cut_stays_masked(void)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *log = wy_path(folder, WY_ATTEMPT_LOG);
    size_t size = WY_MAX_LOG_HEAD_BYTES + WY_MIB + WY_MAX_LOG_TAIL_BYTES;
    g_autofree char *text = g_strnfill(size, '.');
    memcpy(text + WY_MAX_LOG_HEAD_BYTES - HALF, SECRET, sizeof SECRET - 1);
    memcpy(text + size - WY_MAX_LOG_TAIL_BYTES - HALF, SECRET, sizeof SECRET - 1);
    g_assert_true(wy_file_write(log, text, -1, NULL));

    bool timed_out = false;
    g_autoptr(GPtrArray) argv = wy_strings_of("sleep", "60");
    const WySupervision options = {.argv = argv,
                                   .log = log,
                                   .trim_log = true,
                                   .silence_s = 1,
                                   .exited = note_timeout,
                                   .context = &timed_out};
    g_assert_nonnull(wy_supervisor_start(uv_default_loop(), &options, NULL));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    g_assert_true(timed_out);

    g_autoptr(GPtrArray) secrets = wy_strings_of(SECRET);
    g_autoptr(GString) head =
        wy_attempt_read_log(folder, WY_MAX_LOG_HEAD_BYTES - HALF, true, secrets);
    g_autoptr(GString) tail = wy_attempt_read_log(folder, WY_MAX_LOG_HEAD_BYTES, true, secrets);
    g_assert_cmpstr(head->str, ==, "********");
    g_assert_nonnull(strstr(tail->str, "left out]\n********."));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/supervisor/trimmed_log", a_secret_across_a_cut_stays_masked);
    return g_test_run();
}
