#include "farm_commands.h"

const WyCliCommand wy_farm_commands[] = {
    {"serve", wy_cli_serve, "", "Run a coordinator, with its channels",
     "wheelyard serve --http 127.0.0.1:8470"},
    {0},
};
