/* What the listing options ask for, worked out before anything is written, warnings included. */
#pragma once
#include "write/mp-report.h"

/* Each is NULL unless its option was given. */
typedef struct {
    guint8 *callers; /* by function: --callers matches it */
    GArray *tree;    /* MpTreeRow */
    GArray *source;  /* MpAnnotatedLine */
} MpViews;

/* @views starts all zero. Fails on a bad pattern. */
gboolean mp_views_prepare(MpViews *views, MpReport *report, GError **error);
void mp_views_clear(MpViews *views);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpViews, mp_views_clear)
