#include "cluster.h"

#include "wheelyard/protocol/secrets.h"
#include "wheelyard/server/db/workers.h"

#include <string.h>

#define MAX_POOL_NAME 100
/* It is a part of a Job's name, which must fit in a label's 63 characters. */
#define KUBERNETES_POOL_NAME "^[a-z0-9](?:[a-z0-9-]{0,38}[a-z0-9])?\\z"

static char *expect(const char *pattern, const char *text, const char *what, GError **error)
{
    return wy_matches(pattern, text)
               ? g_strdup(text)
               : wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not %s", text, what);
}

static char *parse_pool_name(const char *text, GError **error)
{
    return wy_name_is_valid(text) && strlen(text) <= MAX_POOL_NAME
               ? g_strdup(text)
               : wy_fail_null(error, WY_ERROR_INPUT, "a pool's name is " WY_NAME_RULE);
}

static char *parse_object_name(const char *text, GError **error)
{
    return expect("^[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?\\z", text,
                  "a Kubernetes name, of lower-case letters, digits, \"-\" and \".\"", error);
}

static char *parse_host_path(const char *text, GError **error)
{
    return expect("^/", text, "an absolute path", error);
}

static char *parse_variable(const char *text, GError **error)
{
    return expect("^(?!WHEELYARD_WORKER_TOKEN$)[A-Za-z_]\\w*\\z", text,
                  "a variable that a pool may set", error);
}

static char *parse_operator(const char *text, GError **error)
{
    return expect("^(Equal|Exists)\\z", text, "an operator; expected one of: Equal, Exists", error);
}

static char *parse_effect(const char *text, GError **error)
{
    return expect("^(NoSchedule|PreferNoSchedule|NoExecute)\\z", text,
                  "an effect; expected one of: NoSchedule, PreferNoSchedule, NoExecute", error);
}

static const WyField resources_fields[] = {
    WY_FIELD(WyPodResources, requests), WY_FIELD(WyPodResources, limits), {0}};
static const WyRecordType resources_type = {sizeof(WyPodResources), resources_fields};

static const WyField wy_toleration_fields[] = {
    WY_FIELD(WyToleration, key),     WY_FIELD_WITH(WyToleration, operator, .parse = parse_operator),
    WY_FIELD(WyToleration, value),   WY_FIELD_WITH(WyToleration, effect, .parse = parse_effect),
    WY_FIELD(WyToleration, seconds), {0},
};
WY_DEFINE_RECORD(WyToleration, wy_toleration);

static const WyField cache_volume_fields[] = {
    WY_FIELD_WITH(WyCacheVolume, claim, .parse = parse_object_name),
    WY_FIELD_WITH(WyCacheVolume, host_path, .parse = parse_host_path),
    {0},
};
static const WyRecordType cache_volume_type = {sizeof(WyCacheVolume), cache_volume_fields};

static const char *const kind_names[] = {"slurm", "kubernetes", NULL};

/* The keys of all pools come first, then Slurm's, and then those of Kubernetes. */
static const WyField wy_pool_config_fields[] = {
    WY_FIELD_WITH(WyPoolConfig, name, .required = true, .parse = parse_pool_name),
    WY_ENUM(WyPoolConfig, kind, kind_names),
    WY_FIELD_WITH(WyPoolConfig, max_workers, .required = true),
    WY_FIELD(WyPoolConfig, program),
    WY_FIELD(WyPoolConfig, options),
    WY_FIELD_WITH(WyPoolConfig, idle_exit, .parse_int = wy_text_parse_duration),
    WY_FIELD_WITH(WyPoolConfig, poll, .parse_int = wy_text_parse_duration),

    WY_FIELD(WyPoolConfig, sbatch),
    WY_FIELD(WyPoolConfig, setup),

    WY_FIELD(WyPoolConfig, kubeconfig),
    WY_FIELD(WyPoolConfig, context),
    WY_FIELD_WITH(WyPoolConfig, namespace, .parse = parse_object_name),
    WY_FIELD(WyPoolConfig, image),
    WY_FIELD_WITH(WyPoolConfig, image_pull_secrets, .parse = parse_object_name),
    WY_STRUCT(WyPoolConfig, resources, resources_type),
    WY_FIELD(WyPoolConfig, gpus),
    WY_FIELD(WyPoolConfig, node_selector),
    WY_RECORDS(WyPoolConfig, tolerations, wy_toleration_type),
    WY_STRUCT(WyPoolConfig, cache_volume, cache_volume_type),
    WY_FIELD_WITH(WyPoolConfig, env, .parse = parse_variable),
    WY_FIELD_WITH(WyPoolConfig, priority_class, .parse = parse_object_name),
    WY_FIELD_WITH(WyPoolConfig, runtime_class, .parse = parse_object_name),
    WY_FIELD(WyPoolConfig, user),
    {0},
};
WY_DEFINE_RECORD(WyPoolConfig, wy_pool_config);

static bool check_keys(const WyPoolConfig *pool, const WyYaml *node, GError **error)
{
    for (const WyField *field = wy_pool_config_fields; field->name; field++) {
        WyPoolKind owner = field->offset >= offsetof(WyPoolConfig, kubeconfig) ? WY_POOL_KUBERNETES
                           : field->offset >= offsetof(WyPoolConfig, sbatch)   ? WY_POOL_SLURM
                                                                               : pool->kind;
        const WyYaml *value = wy_yaml_get(node, field->name);
        if (value && owner != pool->kind)
            return wy_yaml_fail(
                value, error,
                "\"%s\" is for a pool with \"kind: %s\"; give that, or remove the key", field->name,
                kind_names[owner]);
    }
    return true;
}

static bool check_quantities(const WyYaml *map, GError **error)
{
    for (guint i = 0; map && map->kind == WY_YAML_MAP && i < map->items->len; i++) {
        const WyYaml *value = map->items->pdata[i];
        if (!wy_matches("^(\\d+\\.?\\d*|\\.\\d+)([KMGTPE]i|[mkMGTPE]|[eE][+-]?\\d+)?\\z",
                        value->text))
            return wy_yaml_fail(value, error, "\"%s\" is not a quantity, such as 8, 500m or 32Gi",
                                value->text);
    }
    return true;
}

static bool check_kubernetes(WyPoolConfig *pool, const WyYaml *node, GError **error)
{
    if (!wy_matches(KUBERNETES_POOL_NAME, pool->name))
        return wy_yaml_fail(
            wy_yaml_get(node, "name"), error,
            "a Kubernetes pool's name is up to 40 lower-case letters, digits and \"-\"");
    if (!pool->image)
        return wy_yaml_fail(node, error, "the key \"image\" is missing; add it");
    if (pool->cache_volume.claim && pool->cache_volume.host_path)
        return wy_yaml_fail(wy_yaml_get(node, "cache_volume"), error,
                            "give either claim or host_path");
    if (pool->kubeconfig) {
        bool at_home = g_str_has_prefix(pool->kubeconfig, "~/");
        g_autofree char *file = g_canonicalize_filename(node->file, NULL);
        g_autofree char *folder = at_home ? g_strdup(g_get_home_dir()) : g_path_get_dirname(file);
        wy_take(&pool->kubeconfig,
                g_canonicalize_filename(pool->kubeconfig + (at_home ? 2 : 0), folder));
    }
    const WyYaml *resources = wy_yaml_get(node, "resources");
    return check_quantities(wy_yaml_get(resources, "requests"), error) &&
           check_quantities(wy_yaml_get(resources, "limits"), error);
}

bool wy_pool_configs_check(GPtrArray *pools, const WyYaml *list, GError **error)
{
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (WyPoolConfig, pool, pools) {
        const WyYaml *node = wy_yaml_item(list, pool_index);
        if (!wy_strings_add_once(names, pool->name))
            return wy_yaml_fail(node, error, "there is already a pool called %s", pool->name);
        if (!check_keys(pool, node, error) ||
            (pool->kind == WY_POOL_KUBERNETES && !check_kubernetes(pool, node, error)))
            return false;
    }
    return true;
}

void wy_pool_config_mask(const WyPoolConfig *config, char *text, size_t size)
{
    g_autofree char *setup = wy_strings_join(config->setup, "\n");
    g_autofree char *options = wy_strings_join(config->sbatch, "\n");
    g_autofree char *all = g_strjoin("\n", setup, options, NULL);
    g_autoptr(GPtrArray) values =
        wy_capture_all("\\b[A-Z_][A-Z\\d_]*=(\"[^\"]*\"|'[^']*'|\\S+)", all);
    g_autoptr(GPtrArray) secrets = wy_capture_all("(wy_[\\w.-]{32,})", text);
    WY_EACH (const char, value, values)
        wy_secrets_add(secrets, NULL, value);
    wy_secrets_add_map(secrets, config->env);
    wy_secrets_mask(secrets, text, size);
}

static const char *const state_names[] = {"pending", "running", "unreachable",
                                          "evicted", "ended",   NULL};
static const WyField wy_cluster_job_fields[] = {
    WY_FIELD(WyClusterJob, id),      WY_FIELD(WyClusterJob, worker),
    WY_FIELD(WyClusterJob, pool),    WY_ENUM(WyClusterJob, state, state_names),
    WY_FIELD(WyClusterJob, problem), {0},
};
WY_DEFINE_RECORD(WyClusterJob, wy_cluster_job);
