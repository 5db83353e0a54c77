/*
 * What a maintainer's token may do when it is limited to some projects. A route that is not listed
 * in scope.c treats it as a reader's, so a new route is closed to it until somebody opens it.
 */
#pragma once

#include "call.h"

/* Whether the request's token could be a maintainer's on this route. This needs no body. */
bool wy_scope_check_route(const WyCall *call, GError **error);

/* Whether the request concerns only the token's own projects, and files that it has uploaded. */
bool wy_scope_check_request(const WyCall *call, GError **error);
