#include "wheelyard/build/runner/attempt.h"

#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/blobs.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"
#include "wheelyard/util/os/usage.h"

#include <inttypes.h>
#include <stdlib.h>

#define LOG_PIECE_BYTES (256 * WY_KIB)
#define LOG_END_BYTES (16 * WY_KIB)
#define FULL_DISK_BYTES WY_MIB

bool wy_attempt_prepare(const char *folder, const WyJobSpec *spec, GError **error)
{
    g_autofree char *path = wy_path(folder, WY_ATTEMPT_SPEC);
    wy_tree_remove(folder);
    return wy_folder_make(folder, error) && wy_record_save(&wy_job_spec_type, spec, path, error);
}

static GString *read_or_nothing(const char *path, int64_t offset, int64_t size)
{
    GString *part = size > 0 ? wy_file_read_part(path, offset, size, NULL) : NULL;
    return part ? part : g_string_new(NULL);
}

/* A secret may lie across either end of the part. */
static GString *read_masked(const char *path, int64_t offset, int64_t size,
                            const GPtrArray *secrets)
{
    int64_t before = MIN(offset, WY_MAX_SECRET_PIECE_BYTES);
    GString *part = read_or_nothing(path, offset - before,
                                    size > 0 ? before + size + WY_MAX_SECRET_PIECE_BYTES : 0);
    wy_secrets_mask(secrets, part->str, part->len);
    g_string_erase(part, 0, MIN(before, (gssize)part->len));
    return g_string_truncate(part, (gsize)MAX(size, 0));
}

GString *wy_attempt_read_log(const char *folder, int64_t offset, bool finished,
                             const GPtrArray *secrets)
{
    g_autofree char *path = wy_path(folder, WY_ATTEMPT_LOG);
    int64_t size = wy_file_size(path);
    if (offset != WY_MAX_LOG_HEAD_BYTES || !finished)
        return read_masked(
            path, offset, MIN(LOG_PIECE_BYTES, MIN(size, WY_MAX_LOG_HEAD_BYTES) - offset), secrets);

    int64_t start = MAX(offset, size - WY_MAX_LOG_TAIL_BYTES);
    GString *tail = read_masked(path, start, size - start, secrets);
    g_autofree char *gap = g_strdup_printf("\n[%" PRId64 " bytes left out]\n", start - offset);
    return start > offset ? g_string_prepend(tail, gap) : tail;
}

WyResult *wy_attempt_result(const char *folder, const char *how)
{
    g_autofree char *path = wy_path(folder, "result.json");
    WyResult *result = how ? NULL : wy_record_load(&wy_result_type, path, NULL);
    if (!result) {
        result = wy_result_new();
        wy_result_set_fault(result, WY_FAULT_FARM, "the attempt %s", how ? how : "left no result");
    }
    return result;
}

static bool verify_inputs(const WyAttempt *attempt, GError **error)
{
    g_autoptr(GPtrArray) names = wy_map_keys(attempt->spec->inputs);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_attempt_input(attempt, name);
        g_autofree char *sha256 = wy_hash_file(path, NULL);
        if (!wy_equal(sha256, g_hash_table_lookup(attempt->spec->inputs, name)))
            return wy_fail(error, WY_ERROR_FAILED,
                           "the input %s is damaged: its sha256 has changed", name);
        wy_map_set(attempt->result->inputs, name, sha256);
    }
    return true;
}

int64_t wy_attempt_free_disk(const char *folder)
{
    uv_fs_t request;
    const uv_statfs_t *disk = uv_fs_statfs(NULL, &request, folder, NULL) == 0 ? request.ptr : NULL;
    int64_t bytes = disk ? MAX((int64_t)(disk->f_bavail * disk->f_bsize), 1) : 0;
    uv_fs_req_cleanup(&request);
    return bytes;
}

/* A compiler that ran out of memory or disk has said nothing about the package. */
static void blame_machine(const char *folder, WyResult *result, bool killed_for_memory)
{
    g_autofree char *path = wy_path(folder, WY_ATTEMPT_LOG);
    g_autoptr(GString) log_end =
        read_or_nothing(path, MAX(wy_file_size(path) - LOG_END_BYTES, 0), LOG_END_BYTES);
    int64_t disk = wy_attempt_free_disk(folder);
    if (killed_for_memory ||
        wy_matches("virtual memory exhausted|(cc1plus|LLVM ERROR): out of memory|error C10(02|60)",
                   log_end->str)) {
        result->out_of_memory = true;
        wy_result_set_fault(result, WY_FAULT_FARM, "memory ran out: %s", result->reason);
    } else if ((disk && disk < FULL_DISK_BYTES) ||
               wy_matches("No space left on device|Disk quota exceeded", log_end->str)) {
        wy_result_set_fault(result, WY_FAULT_FARM, "the disk is full: %s", result->reason);
    }
}

int wy_attempt_main(const char *folder, const char *blob_owner, WyStageRunner run)
{
    wy_process_follow_parent();
    wy_usage_watch();
    int64_t memory_kills = wy_usage_memory_kills();
    g_autofree char *spec_path = wy_path(folder, WY_ATTEMPT_SPEC);
    g_autofree char *result_path = wy_path(folder, "result.json");
    g_autofree char *work = wy_path(folder, "work");
    g_autofree char *temporary = wy_path(work, "tmp");
    g_autoptr(GError) error = NULL;
    g_autoptr(WyJobSpec) spec = wy_record_load(&wy_job_spec_type, spec_path, &error);
    g_autoptr(WyResult) result = wy_result_new();

    /* Whatever is killed then leaves nothing outside the folder. */
    wy_system_use_temporary(temporary);
    if (spec && wy_folder_make(temporary, &error)) {
        WyAttempt attempt = {work, blob_owner, spec, result};
        if (!(verify_inputs(&attempt, &error) && run(&attempt, &error)) && !error && !result->fault)
            wy_result_set_fault(result, WY_FAULT_FARM, "the stage failed, and gave no reason");
    }
    if (error && !result->fault)
        wy_result_set_fault(result, wy_error_is_input(error) ? WY_FAULT_PACKAGE : WY_FAULT_FARM,
                            "%s", error->message);
    if (result->fault) {
        blame_machine(folder, result, wy_usage_memory_kills() > memory_kills);
        wy_attempt_say("failed: %s", result->reason);
    }
    WyUsage usage = wy_usage_so_far();
    result->peak_memory = usage.peak_memory;
    result->cpu_ms = usage.cpu_ms;

    wy_process_kill_descendants(uv_os_getpid());
    wy_tree_remove(work);
    return wy_record_save(&wy_result_type, result, result_path, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}

char *wy_attempt_input(const WyAttempt *attempt, const char *name)
{
    const char *sha256 = g_hash_table_lookup(attempt->spec->inputs, name);
    return wy_blob_path(attempt->blob_owner, sha256 ? sha256 : "missing");
}

bool wy_attempt_output(WyAttempt *attempt, const char *name, const char *path, GError **error)
{
    g_autofree char *sha256 = wy_blob_add(attempt->blob_owner, path, error);
    if (sha256)
        wy_map_set(attempt->result->outputs, name, sha256);
    return sha256;
}

void wy_attempt_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    fprintf(stderr, "== %s\n", text);
}
