/* What the listing options ask for, worked out before anything is written, warnings included. */
#pragma once
#include "view/mp-report.h"

/* Each is NULL unless its option was given. */
typedef struct {
    guint8 *callers;   /* by function: --callers matches it */
    GArray *tree;      /* MpTreeRow */
    GArray *source;    /* MpAnnotatedLine */
    GArray *hot_lines; /* likewise */
} MpRequest;

/* @request starts all zero. Fails on a bad pattern. */
gboolean mp_request_prepare(MpRequest *request, MpReport *report, GError **error);
void mp_request_clear(MpRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpRequest, mp_request_clear)
