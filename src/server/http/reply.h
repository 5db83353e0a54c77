#pragma once

#include "wheelyard/server/http/server.h"

#include <microhttpd.h>

const char *wy_request_header(struct MHD_Connection *connection, const char *name);

/*
 * Sends a route's response, or the part of it that the request's conditions and range ask for. Its
 * body is not copied, so it must last until the request is complete.
 */
enum MHD_Result wy_reply_send(struct MHD_Connection *connection, const WyResponse *response);
