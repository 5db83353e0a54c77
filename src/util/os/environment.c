#include "wheelyard/util/os/environment.h"

#include "platform.h"
#include "wheelyard/util/os/system.h"

static const struct {
    WyPurpose purpose;
    const char *names;
} allowed[] = {
    {WY_FOR_NETWORK, "^((?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR))$"},
    {WY_FOR_COMPILERS, "^(CC|CXX|(CUDA|NVIDIA)_VISIBLE_DEVICES|CUDA_DEVICE_ORDER|XDG_CACHE_HOME|"
                       "CCACHE_(DIR|MAXSIZE|REMOTE_STORAGE))$"},
    {WY_FOR_LOADER, "^(LD_LIBRARY_PATH|(A|UB|L)SAN_OPTIONS|GCOV_\\w+)$"},
    {WY_FOR_PYTHON, "^(PYTHONPATH|CONDA_PREFIX|PYENV_(ROOT|VERSION))$"},
    {WY_FOR_SELF, "^(WHEELYARD_CACHE|XDG_CACHE_HOME)$"},
    {WY_FOR_LOGINS, "^(XDG_\\w+_(HOME|DIRS?)|NETRC|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|"
                    "GNUPGHOME|KRB5CCNAME)$"},
    {WY_FOR_GIT, "^((GIT|GCM)_\\w+|GH_CONFIG_DIR)$"},
    {WY_FOR_UV, "^(UV_(?!PUBLISH_)\\w+|SSL_CLIENT_CERT|PYENV_(ROOT|VERSION)|PYTHON_KEYRING_\\w+)$"},
    {WY_FOR_TOOLKIT, "^(CUDA_(HOME|PATH)|LIBRARY_PATH)$"},
    {WY_FOR_CONDA, "^((CONDA|MAMBA|RATTLER|PIXI)(RC|_\\w+)|(CURL|REQUESTS)_CA_BUNDLE)$"},
    {WY_FOR_CONTAINERS, "^((CONTAINERS?|PODMAN|STORAGE)_\\w+|REGISTRY_AUTH_FILE|"
                        "DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS\\w*|API_VERSION))$"},
    /* With what makes `module load` work in a job. */
    {WY_FOR_SLURM, "^((SLURM|SBATCH|LMOD)_\\w+|MODULE(PATH\\w*|SHOME|S_\\w+)|LOADEDMODULES|"
                   "_LMFILES_|_ModuleTable\\w+|BASH_ENV|BASH_FUNC_(module|ml|_module_raw)\\W+)$"},
};

static gboolean is_unneeded(void *name, void *value, void *purposes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++)
        if ((*(unsigned *)purposes & allowed[i].purpose) == allowed[i].purpose &&
            wy_matches(allowed[i].names, name))
            return false;
    return !wy_system_needs_variable(name);
}

GHashTable *wy_environment_for(unsigned purposes)
{
    GHashTable *env = wy_environment_current();
    g_hash_table_foreach_remove(env, is_unneeded, &purposes);
    return env;
}

void wy_environment_pass(GHashTable *env, const char *name)
{
    const char *value = g_getenv(name);
    if (value)
        g_hash_table_replace(env, wy_platform_variable_name(name), g_strdup(value));
}

GHashTable *wy_environment_current(void)
{
    GHashTable *env = wy_map_new();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (!wy_matches("(?i)^WHEELYARD_\\w*TOKEN$", *name))
            wy_environment_pass(env, *name);
    return env;
}
