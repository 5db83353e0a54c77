/*
 * A whole attempt runs inside the image, so its stages know nothing of containers. The image needs
 * nothing of wheelyard's: the program brings its own libraries, ccache, and uv, which brings the
 * rest.
 */
#include "workspace.h"

#include "wheelyard/build/runner/variables.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/bundle.h"
#include "wheelyard/util/os/process.h"

#include <string.h>

#define LDD_TIMEOUT_S 60

struct WyContainer {
    char *engine, *cache;
    GPtrArray *options; /* of `run`, up to the image */
    GPtrArray *program;
};

static char *find_engine(const WyWorkerConfig *config, GError **error)
{
    char *engine = g_find_program_in_path(config->engine ? config->engine : "podman");
    if (!engine && !config->engine)
        engine = g_find_program_in_path("docker");
    if (!engine)
        wy_error_set(error, WY_ERROR_FAILED, "an image needs %s, which is not on PATH",
                     config->engine ? config->engine : "podman or docker");
    return engine;
}

/* Environments point at their image's Python, so each image has a cache of its own. */
static char *cache_of(const char *image)
{
    g_autofree char *hash = wy_hash_bytes(image, strlen(image));
    g_autofree char *images = wy_system_cache_path("images");
    g_autofree char *name = g_strndup(hash, 12);
    return wy_path(images, name);
}

/* What is no folder here may be one in the image, or a URL. */
static void show_folder(WyContainer *container, const char *folder)
{
    g_autofree char *option = g_strdup_printf("--volume=%s:%s:ro", folder, folder);
    if (wy_file_is_folder(folder))
        wy_strings_add_once(container->options, option);
}

static void add_mounts(WyContainer *container, const WyWorkerConfig *config)
{
    /* One mount holds the attempt, the environments and uv's cache, so that files can be linked. */
    g_autofree char *cache = wy_system_cache_path("");
    wy_strings_addf(container->options, "--volume=%s:%s", cache, cache);
    WY_EACH (const char, toolkit, config->toolkits)
        show_folder(container, toolkit);
    g_autoptr(GPtrArray) sources = wy_map_keys(config->torch_sources);
    WY_EACH (const char, name, sources) {
        const char *place = g_hash_table_lookup(config->torch_sources, name);
        g_autofree char *above_tags = wy_substitute("/[^/]*\\{variant\\}.*", place, "");
        show_folder(container, above_tags);
    }
}

/* The container has another home, so it is shown the user's settings for conda-forge's mirror. */
static void add_conda_settings(WyContainer *container)
{
    g_autofree char *usual = wy_path(g_get_home_dir(), ".condarc");
    const char *named = g_getenv("CONDARC");
    g_autofree char *file = g_canonicalize_filename(named ? named : usual, NULL);
    if (!wy_file_exists(file))
        return;
    wy_strings_addf(container->options, "--volume=%s:%s:ro", file, file);
    wy_strings_addf(container->options, "--env=CONDARC=%s", file);
}

static void add_variables(WyContainer *container)
{
    g_autofree char *uv_cache = wy_system_cache_path("uv");
    wy_strings_addf(container->options, "--env=WHEELYARD_CACHE=%s", container->cache);
    wy_strings_addf(container->options, "--env=HOME=%s", container->cache);
    wy_strings_addf(container->options, "--env=UV_CACHE_DIR=%s", uv_cache);
    /* The image may not know this user's number, and torch's compiler cache asks for a name. */
    wy_strings_add(container->options, "--env=USER=wheelyard");

    /* With no value, so that a password in an index's URL shows in no list of processes. */
    g_autoptr(GHashTable) own = wy_environment_current();
    g_autoptr(GPtrArray) names = wy_map_keys(own);
    WY_EACH (const char, name, names)
        if (wy_matches(WY_CONTAINER_VARIABLES, name))
            wy_strings_addf(container->options, "--env=%s", name);
}

/* Copies a program with its libraries and its loader, and returns the loader's copy. */
static char *copy_with_libraries(const char *program, const char *copy, const char *folder)
{
    g_autoptr(GPtrArray) argv = wy_strings_of("ldd", program);
    g_autofree char *listed =
        wy_command_output(&(WyCommand){argv, .timeout_s = LDD_TIMEOUT_S}, NULL);
    g_autoptr(GPtrArray) libraries =
        wy_capture_all("(?m)(?:^\\s*|=> )(/.*) \\(0x", listed ? listed : "");
    g_autofree char *loader = NULL;
    WY_EACH (const char, library, libraries) {
        g_autofree char *name = g_path_get_basename(library);
        g_autofree char *place = wy_path(folder, name);
        if (!wy_bundle_program(library, place, NULL))
            return NULL;
        if (g_str_has_prefix(name, "ld-"))
            wy_set(&loader, place);
    }
    return loader && wy_bundle_program(program, copy, NULL) ? g_steal_pointer(&loader) : NULL;
}

/* Few images have ccache. Without this machine's, their builds would use no compile cache. */
static void lend_ccache(const char *cache)
{
    g_autofree char *ccache = wy_system_find_tool("ccache");
    g_autofree char *folder = wy_path(cache, "tools", "ccache");
    g_autofree char *copy = wy_path(folder, "ccache");
    g_autofree char *script = wy_path(cache, "tools", "bin", "ccache");
    g_autofree char *loader = ccache ? copy_with_libraries(ccache, copy, folder) : NULL;
    if (!loader) {
        remove(script);
        return;
    }
    g_autoptr(GPtrArray) words = wy_strings_of(loader, "--library-path", folder, copy);
    g_autofree char *line = wy_text_shell_line(words);
    g_autofree char *text = g_strdup_printf("#!/bin/sh\nexec %s \"$@\"\n", line);
    g_file_set_contents_full(script, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0755, NULL);
}

WyContainer *wy_container_new(const WyWorkerConfig *config, const char *folder, GError **error)
{
    g_autofree char *engine = find_engine(config, error);
    g_autofree char *uv = engine ? wy_system_find_uv(error) : NULL;
    g_autofree char *cache = cache_of(config->image);
    g_autofree char *its_uv = wy_path(cache, "tools", "bin", "uv");
    GPtrArray *program =
        uv && wy_bundle_program(uv, its_uv, error) ? wy_bundle_self(folder, error) : NULL;
    if (!program)
        return NULL;
    lend_ccache(cache);

    /* Standard input is the lifeline: when the worker dies, so does the container. */
    WyContainer *container = g_new(WyContainer, 1);
    *container = (WyContainer){g_strdup(engine), g_steal_pointer(&cache),
                               wy_strings_of("--rm", "--interactive", "--entrypoint="), program};
    g_autofree char *user = wy_bundle_user();
    if (!strstr(engine, "podman")) /* whose root is already this user */
        wy_strings_addf(container->options, "--user=%s", user);
    add_mounts(container, config);
    add_variables(container);
    add_conda_settings(container);
    wy_strings_extend(container->options, config->engine_options);
    wy_strings_add(container->options, "--");
    wy_strings_add(container->options, config->image);
    return container;
}

void wy_container_free(WyContainer *container)
{
    g_ptr_array_unref(container->options);
    g_ptr_array_unref(container->program);
    g_free(container->engine);
    g_free(container->cache);
    g_free(container);
}

const char *wy_container_cache(const WyContainer *container)
{
    return container->cache;
}

GPtrArray *wy_container_command(const WyContainer *container, const char *name, const char *action,
                                const char *folder)
{
    GPtrArray *argv = wy_strings_of(container->engine, "run");
    wy_strings_addf(argv, "--name=wheelyard-%s", name);
    wy_strings_extend(argv, container->options);
    wy_strings_extend(argv, container->program);
    wy_strings_add(argv, action);
    wy_strings_add(argv, folder);
    return argv;
}

GPtrArray *wy_container_removal(const WyContainer *container, const char *name)
{
    GPtrArray *argv = wy_strings_of(container->engine, "kill");
    wy_strings_addf(argv, "wheelyard-%s", name);
    return argv;
}
