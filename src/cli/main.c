/* The full program. */
#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/cli/admin/commands.h"
#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/user/commands.h"
#include "wheelyard/util/os/system.h"

static const WyCliGroup groups[] = {
    {"Finding a wheel", wy_user_commands},
    {"Making a release", wy_release_commands},
    {"Building on this machine", wy_local_commands},
    {"Publishing", wy_publishing_commands},
    {"Running a farm", wy_farm_commands},
    {NULL, wy_child_commands},
    {0},
};

int main(int argc, char **argv)
{
    if (wy_launcher_is_called(argc, argv)) {
        wy_system_init();
        return wy_launcher_main(argc, argv);
    }
    return wy_cli_main(argc, argv, groups, &wy_cli_local);
}
