/*
 * What is being browsed, under the settings that the user has chosen so far. An "item" is a
 * function of a report, or a row of a comparison. Items change whenever the settings do.
 */
#pragma once
#include "browse/mp-browse.h"
#include "view/mp-flame.h"
#include "write/compare/mp-comparison-writers.h"

typedef enum {
    MP_CHANGE_METRIC,
    MP_CHANGE_GROUP_BY,
    MP_CHANGE_THREAD, /* a condition for --where */
    MP_CHANGE_FOCUS,  /* these three take a pattern */
    MP_CHANGE_IGNORE,
    MP_CHANGE_HIDE,
} MpChangeKind;

/* The figures under one set of settings. */
typedef struct {
    MpTransformOptions filters;
    MpReportOptions options;
    MpProfile *filtered;      /* or NULL */
    MpComparison *comparison; /* or NULL */
    MpReport *report;         /* in a comparison, of the new build, and made when first needed */

    /* Answers that take long, kept once they have been asked for. */
    GArray *lists[MP_SORT_NAME + 1][2]; /* all items, by sort key; by name, short and full */
    MpRowSelection rows;                /* all of the comparison's */
    GArray *causes;                     /* MpCause, of the comparison */
    const MpBounds *bounds;
    GArray *trees[2]; /* MpTreeRow: from the top down, and inverted */
    MpFlame *flame;
    guint32 n_named; /* items whose names have been worked out */
} MpAnswers;

typedef struct {
    const MpBrowseInput *input;
    MpAnswers *now;
    MpSortKey sort;
    gboolean full_names;

    /* Private. */
    GArray *changes;
    MpProfile *bookmarks;
} MpBrowsing;

MpBrowsing *mp_browsing_new(const MpBrowseInput *input, GError **error);
void mp_browsing_free(MpBrowsing *browsing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpBrowsing, mp_browsing_free)

/* Applies a change; NULL for @value takes that setting off. On failure, nothing has changed. */
gboolean mp_browsing_change(MpBrowsing *browsing, MpChangeKind kind, const char *value,
                            GError **error);

/* Takes back the last change. Fails if there is none. */
gboolean mp_browsing_undo(MpBrowsing *browsing, GError **error);

void mp_browsing_set_full_names(MpBrowsing *browsing, gboolean full_names);

/* Appends the options that give a report these settings. */
void mp_browsing_append_flags(const MpBrowsing *browsing, GString *flags);

/* Returns: (transfer none): the unfiltered profile; in a comparison, the new build's first. */
const MpProfile *mp_browsing_unfiltered(const MpBrowsing *browsing);

MpReport *mp_browsing_report(MpBrowsing *browsing);
const MpMetric *mp_browsing_metric(const MpBrowsing *browsing);

/* Returns: (transfer none): what identifies @item. */
const MpFunction *mp_browsing_function(const MpBrowsing *browsing, guint32 item);

/* Between items and the functions of mp_browsing_report. Either may give MP_NONE. */
MpFunctionId mp_browsing_function_of(const MpBrowsing *browsing, guint32 item);
guint32 mp_browsing_item_of(const MpBrowsing *browsing, MpFunctionId function);

/* Returns: (transfer none): the name to show, and the full one. */
const char *mp_browsing_name(const MpBrowsing *browsing, guint32 item);
const char *mp_browsing_full_name(const MpBrowsing *browsing, guint32 item);

/* Returns: (transfer full): a pattern that matches @item alone. */
char *mp_browsing_pattern(const MpBrowsing *browsing, guint32 item);

/* A bookmark stands for an item under any settings. MP_NONE stands for none, both ways. */
guint32 mp_browsing_bookmark(MpBrowsing *browsing, guint32 item);
guint32 mp_browsing_find(const MpBrowsing *browsing, guint32 bookmark);
