/* An answer of the API, and how an error travels in one: a status with {"error": message}. */
#pragma once

#include "wheelyard/util/formats/record.h"

typedef struct {
    unsigned status;
    const char *content_type;
    GString *body; /* NULL if the answer is a file */
    char *file;    /* its bytes never change, and its hash is `etag` */
    char *etag;
    char *location;
    bool negotiated; /* it depends on the Accept header */
} WyResponse;

void wy_response_clear(WyResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyResponse, wy_response_clear)

/* Takes the JSON. */
void wy_response_set_json(WyResponse *response, json_t *json);

void wy_response_set_error(WyResponse *response, const GError *error);
void wy_response_to_error(unsigned status, const GString *body, GError **error);
