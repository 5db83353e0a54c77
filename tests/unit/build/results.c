/* The result store, behind a real relay. The test plays the coordinator, on another thread. */
#include "wheelyard/build/results/relay.h"
#include "wheelyard/build/results/store.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

#define KEY "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

typedef enum { WORKS, IS_AWAY, ANSWERS_ANOTHER_QUESTION } Mood;

typedef struct {
    WyScratch *folder;
    uv_loop_t loop;
    uv_async_t stop;
    GThread *thread;
    WyRelay *relay;
    GString *entry; /* the one that the farm has, whatever its key */
    Mood mood;
} Farm;

static bool answer(const WyMessage *question, void *context)
{
    Farm *farm = context;
    GString *entry = farm->entry;
    size_t offset = MIN((size_t)question->offset, entry->len);
    if (farm->mood == IS_AWAY || question->type == WY_MESSAGE_RELEASE)
        return false;
    if (question->type == WY_MESSAGE_PUT)
        g_string_overwrite_len(g_string_truncate(entry, offset), offset, question->payload,
                               (gssize)question->payload_size);
    bool gets = question->type == WY_MESSAGE_GET;
    wy_relay_reply(
        farm->relay,
        &(WyMessage){WY_MESSAGE_REPLY, .request = question->request,
                     .sha256 = farm->mood == WORKS ? question->sha256 : "another",
                     .offset = question->offset, .size = entry->len ? (int64_t)entry->len : -1,
                     .payload = entry->str + offset,
                     .payload_size = gets ? MIN(entry->len - offset, (size_t)question->size) : 0});
    return true;
}

static void on_stop(uv_async_t *stop)
{
    wy_relay_close(((Farm *)stop->data)->relay);
    uv_close((uv_handle_t *)stop, NULL);
}

static void *run(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

/* The store of a worker that has this cache folder. */
static WyResultStore *open_store(const Farm *farm, const char *worker, bool helps)
{
    g_autofree char *root = wy_path(farm->folder, "work");
    g_autofree char *path = wy_path(root, "results.json");
    g_autofree char *settings = g_strdup_printf(
        "{\"folder\": \"%s/%s\", \"relay\": \"%s\", \"helps\": %s, \"patience_s\": 60}",
        farm->folder, worker, farm->folder, helps ? "true" : "false");
    g_assert_true(wy_folder_make(root, NULL) && wy_file_write(path, settings, -1, NULL));
    return wy_result_store_open(root);
}

static GPtrArray *paths_in(const Farm *farm, const char *name)
{
    GPtrArray *paths = wy_strings_new();
    for (int i = 0; i < 2; i++)
        wy_strings_addf(paths, "%s/%s%d", farm->folder, name, i);
    return paths;
}

/* One file is empty, and the other needs several messages. */
static void put(const Farm *farm, const char *worker)
{
    g_autoptr(GPtrArray) paths = paths_in(farm, "made");
    g_autoptr(GString) noise = g_string_new(NULL);
    while (noise->len < 1200 * WY_KIB)
        g_string_append_len(noise, (char *)&(guint32){g_test_rand_int()}, sizeof(guint32));
    g_assert_true(wy_file_write(paths->pdata[0], "", 0, NULL));
    g_assert_true(wy_file_write(paths->pdata[1], noise->str, (gssize)noise->len, NULL));
    g_autoptr(WyResultStore) store = open_store(farm, worker, false);
    wy_result_store_put(store, KEY, paths);
}

static bool hits(const Farm *farm, const char *worker)
{
    g_autoptr(GPtrArray) made = paths_in(farm, "made");
    g_autoptr(GPtrArray) paths = paths_in(farm, "got");
    g_autoptr(WyResultStore) store = open_store(farm, worker, false);
    bool hit = wy_result_store_get(store, KEY, paths);
    WY_EACH (const char, path, paths) {
        g_autofree char *actual = wy_hash_file(path, NULL);
        g_autofree char *expected = hit ? wy_hash_file(made->pdata[path_index], NULL) : NULL;
        g_assert_cmpstr(actual, ==, expected);
        remove(path);
    }
    return hit;
}

static void test_workers_hit_each_other(Farm *farm, const void *unused)
{
    g_assert_false(hits(farm, "b"));
    put(farm, "a");
    g_assert_true(hits(farm, "b"));
    farm->mood = IS_AWAY;
    g_assert_true(hits(farm, "b"));
    g_assert_false(hits(farm, "c"));
}

static void test_the_farm_gets_what_it_missed(Farm *farm, const void *unused)
{
    farm->mood = IS_AWAY;
    put(farm, "a");
    farm->mood = WORKS;
    g_assert_false(hits(farm, "b"));
    g_assert_true(hits(farm, "a"));
    g_assert_true(hits(farm, "b"));
}

static void test_a_damaged_entry_is_a_miss(Farm *farm, const void *unused)
{
    put(farm, "a");
    farm->entry->str[farm->entry->len / 2] ^= 1;
    g_assert_false(hits(farm, "b"));
    farm->entry->str[farm->entry->len / 2] ^= 1;
    g_string_truncate(farm->entry, farm->entry->len - 1);
    g_assert_false(hits(farm, "b"));
}

static void test_a_late_reply_is_not_taken_for_another_key(Farm *farm, const void *unused)
{
    put(farm, "a");
    farm->mood = ANSWERS_ANOTHER_QUESTION;
    g_assert_false(hits(farm, "b"));
}

static void test_a_list_is_read_from_the_farm_first(Farm *farm, const void *unused)
{
    g_autoptr(WyResultStore) a = open_store(farm, "a", false);
    g_autoptr(WyResultStore) b = open_store(farm, "b", false);
    wy_result_store_write(a, KEY, "old", 3);
    wy_result_store_write(b, KEY, "new", 3);
    g_autoptr(GString) list = wy_result_store_read(a, KEY);
    g_assert_cmpstr(list->str, ==, "new");
}

static void test_with_no_farm_only_the_linker_compiles(Farm *farm, const void *unused)
{
    farm->mood = IS_AWAY;
    g_autoptr(WyResultStore) linker = open_store(farm, "a", false);
    g_autoptr(WyResultStore) helper = open_store(farm, "b", true);
    g_assert_true(wy_result_store_claim(linker, "kernel.cu"));
    g_assert_false(wy_result_store_claim(helper, "kernel.cu"));
}

static void set_up(Farm *farm, const void *unused)
{
    *farm = (Farm){wy_scratch_new(NULL), .stop.data = farm, .entry = g_string_new(NULL)};
    uv_loop_init(&farm->loop);
    uv_async_init(&farm->loop, &farm->stop, on_stop);
    farm->relay = wy_relay_open(&farm->loop, farm->folder, 1, answer, farm, NULL);
    g_assert_nonnull(farm->relay);
    farm->thread = g_thread_new("worker", run, &farm->loop);
}

static void tear_down(Farm *farm, const void *unused)
{
    uv_async_send(&farm->stop);
    g_thread_join(farm->thread);
    g_assert_cmpint(uv_loop_close(&farm->loop), ==, 0);
    g_assert_false(wy_relay_is_in(farm->folder));
    g_string_free(farm->entry, true);
    wy_scratch_free(farm->folder);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/results/" #name, Farm, NULL, set_up, test_##name, tear_down)
    ADD(workers_hit_each_other);
    ADD(the_farm_gets_what_it_missed);
    ADD(a_damaged_entry_is_a_miss);
    ADD(a_late_reply_is_not_taken_for_another_key);
    ADD(a_list_is_read_from_the_farm_first);
    ADD(with_no_farm_only_the_linker_compiles);
    return g_test_run();
}
