#include "cli.h"

const WyCliGroup wy_cli_groups[] = {
    {"Finding a wheel", wy_user_commands},
    {"Making a release", wy_release_commands},
    {"Building on this machine", wy_local_commands},
    {"Publishing", wy_publishing_commands},
    {"Running a farm", wy_farm_commands},
    {0},
};
