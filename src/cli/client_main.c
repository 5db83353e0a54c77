/* The client, which has no database and no coordinator. It is the Windows program. */
#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/user/commands.h"

static const WyCliGroup groups[] = {
    {"Finding a wheel", wy_user_commands},
    {"Making a release", wy_release_commands},
    {0},
};

int main(int argc, char **argv)
{
    return wy_cli_main(argc, argv, groups, NULL);
}
