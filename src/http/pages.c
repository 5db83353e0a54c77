/* The routes of the pages for a browser. */
#include "call.h"

const WyRouteRow wy_page_routes[] = {
    {0},
};
