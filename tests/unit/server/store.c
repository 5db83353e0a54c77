/* The invariants that the store keeps by itself. */
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/pipeline.h"
#include "wheelyard/util/os/tree.h"

#include "wheelyard/util/base/hash.h"

#include <sys/syscall.h>
#include <unistd.h>

#define SHA_A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define SHA_B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
#define NAME "demo-1.0-cp312-cp312-linux_x86_64.whl"

typedef struct {
    WyScratch *folder;
    WyStore *store;
    WyWheel *wheel;
} State;

/* These stand in for the C library's, for SQLite too, and note each file by its name just then. */
static GPtrArray *synced;

int fsync(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (synced)
        g_ptr_array_add(synced, g_path_get_basename(path));
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

static void set_up(State *s, const void *unused)
{
    s->folder = wy_scratch_new(NULL);
    s->store = wy_store_open(s->folder, WY_STORE_WRITE, NULL);
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(NAME, NULL);
    s->wheel = wy_wheel_new();
    wy_wheel_set_name(s->wheel, name);
    s->wheel->filename = g_strdup(NAME);
    s->wheel->sha256 = g_strdup(SHA_A);
    wy_store_add_wheel(s->store, s->wheel);
}

static void tear_down(State *s, const void *unused)
{
    wy_wheel_free(s->wheel);
    wy_store_close(s->store);
    wy_scratch_free(s->folder);
}

static bool saves(const State *s)
{
    wy_store_begin(s->store);
    wy_store_save_wheel(s->store, s->wheel);
    return wy_store_commit(s->store, NULL);
}

static void test_i1_only_what_passed_is_published(State *s, const void *unused)
{
    s->wheel->published_at = 1;
    g_assert_false(saves(s));
    wy_set(&s->wheel->audited, SHA_A);
    wy_set(&s->wheel->smoked, SHA_B);
    g_assert_false(saves(s));
    wy_set(&s->wheel->smoked, SHA_A);
    g_assert_true(saves(s));
}

static void test_i2_a_name_keeps_its_bytes(State *s, const void *unused)
{
    g_assert_true(saves(s));
    wy_set(&s->wheel->sha256, SHA_B);
    g_assert_false(saves(s));
}

static void test_i3_a_damaged_blob_is_not_admitted(State *s, const void *unused)
{
    g_autofree char *path = wy_store_scratch_path(s->store);
    g_assert_true(wy_file_write(path, "other bytes", -1, NULL));
    g_assert_false(wy_store_admit_blob(s->store, path, SHA_A, NULL));
    g_assert_false(wy_store_has_blob(s->store, SHA_A));
    g_assert_false(wy_file_exists(path));
}

static void test_i3_a_blob_is_synced_before_and_after_its_rename(State *s, const void *unused)
{
    g_autofree char *path = wy_store_scratch_path(s->store);
    g_autofree char *sha256 = wy_hash_bytes("bytes", 5);
    g_assert_true(wy_file_write(path, "bytes", -1, NULL));

    synced = wy_strings_new();
    g_assert_true(wy_store_admit_blob(s->store, path, sha256, NULL));
    g_autoptr(GPtrArray) names = g_steal_pointer(&synced);
    g_assert_cmpuint(names->len, ==, 2);
    g_assert_true(g_str_has_suffix(path, names->pdata[0]));
    g_assert_cmpstr(names->pdata[1], ==, WY_BLOBS_FOLDER);
}

static void add_attempt(const State *s)
{
    g_autoptr(WyRelease) release = wy_release_new();
    release->project = g_strdup("demo");
    wy_store_add_release(s->store, release, "");
    wy_store_add_job(s->store, release->id, 0, &(WyJobRequirements){WY_STAGE_SNAPSHOT});
    wy_store_add_attempt(s->store, 1, 1, "a");
}

static void test_i3_a_commit_is_synced_even_after_a_log(State *s, const void *unused)
{
    add_attempt(s);
    wy_store_append_log(s->store, 1, 0, "abc", 3);

    synced = wy_strings_new();
    wy_set(&s->wheel->yanked, "");
    g_assert_true(saves(s));
    g_autoptr(GPtrArray) names = g_steal_pointer(&synced);
    g_assert_true(wy_strings_has(names, WY_STATE_DATABASE "-wal"));
}

static void test_i5_there_is_one_writer(State *s, const void *unused)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(wy_store_open(s->folder, WY_STORE_WRITE, &error));
    g_assert_error(error, WY_ERROR, WY_ERROR_BUSY);

    g_autoptr(WyStore) reader = wy_store_open(s->folder, WY_STORE_READ, NULL);
    g_autoptr(WyWheel) seen = wy_store_wheel_by_sha256(reader, SHA_A);
    g_assert_cmpstr(seen->filename, ==, NAME);
    wy_store_save_wheel(reader, seen);
    g_assert_false(wy_store_check(reader, NULL));
}

static void test_a_log_takes_each_byte_once(State *s, const void *unused)
{
    add_attempt(s);
    wy_store_append_log(s->store, 1, 0, "abc", 3);
    wy_store_append_log(s->store, 1, 0, "abc", 3);
    wy_store_append_log(s->store, 1, 9, "gap", 3);
    wy_store_append_log(s->store, 1, 3, "\0ef", 3);
    g_autoptr(GString) log = wy_store_read_log(s->store, 1, 1);
    g_assert_cmpmem(log->str, log->len, "bc\0ef", 5);
    g_assert_true(wy_store_check(s->store, NULL));
}

static void test_a_missing_parameter_fails(State *s, const void *unused)
{
    g_autoptr(GError) error = NULL;
    wy_db_run(s->store, "close_job", WY_NAME("not an id"));
    g_assert_false(wy_store_check(s->store, &error));
    g_assert_true(g_str_has_prefix(error->message, "the statement close_job was not given :id"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/store/" #name, State, NULL, set_up, test_##name, tear_down)
    ADD(i1_only_what_passed_is_published);
    ADD(i2_a_name_keeps_its_bytes);
    ADD(i3_a_damaged_blob_is_not_admitted);
    ADD(i3_a_blob_is_synced_before_and_after_its_rename);
    ADD(i3_a_commit_is_synced_even_after_a_log);
    ADD(i5_there_is_one_writer);
    ADD(a_log_takes_each_byte_once);
    ADD(a_missing_parameter_fails);
    return g_test_run();
}
