/* The routes of publish targets. */
#include "call.h"

const WyRouteRow wy_publishing_routes[] = {
    {0},
};
