#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/system.h"

/* The libraries in a wheel cannot know which of these a distribution uses. */
static void *find_authorities(void *unused)
{
    static const char *const places[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat, Amazon Linux */
        "/etc/ssl/ca-bundle.pem",             /* SUSE */
        "/etc/ssl/cert.pem",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (wy_file_exists(places[i]))
            return g_strdup(places[i]);
    g_autofree char *shipped = wy_system_installed_path("share/wheelyard/cacert.pem");
    return wy_file_exists(shipped) ? g_steal_pointer(&shipped) : NULL;
}

const char *wy_system_authorities(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_authorities, NULL);
}
