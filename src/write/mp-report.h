/* What every writer is given: a profile, its analysis, and the choice and order of rows. */
#pragma once
#include "analyze/mp-bounds.h"
#include "symbols/mp-names.h"

typedef enum {
    MP_SORT_DEFAULT, /* whichever suits the listing */
    MP_SORT_SELF,
    MP_SORT_INCLUSIVE,
    MP_SORT_CALLS,
    MP_SORT_NAME,
} MpSortKey;

/* All zero is the default. */
typedef struct {
    const char *metric;
    gboolean no_demangle;

    /* Listings. With none of these, every one that the input has data for. */
    gboolean flat, call_graph, latency, tree;
    GPtrArray *callers;  /* patterns: the call-graph entries to list; or NULL */
    GPtrArray *annotate; /* patterns: the functions whose source to list; or NULL */

    gint64 top; /* 0 for all */
    MpAmount threshold;
    MpSortKey sort;
    gboolean inverted;
    gboolean bounds;
    gboolean flat_only;     /* nothing will be written but the flat listing */
    GPtrArray *source_dirs; /* or NULL */
} MpReportOptions;

/* The numbers by which call-graph entries refer to each other: from 1, hottest first. */
typedef struct {
    guint32 *of_function; /* 0 for one that is not active */
    guint32 *of_cycle;    /* by index into the analysis's cycles */
} MpNumbering;

typedef struct {
    const char *title; /* what was read */
    const MpProfile *profile;
    const MpMetric *metric;
    const MpReportOptions *options;
    MpAnalysis *analysis;
    MpNames *names;
    MpCost threshold;    /* as a cost; 0 for none */
    GPtrArray *warnings; /* MpWarning: the profile's; writers add their own before they write */

    /* Private. */
    MpNumbering numbering;
    MpBounds *bounds;
    gboolean bounds_cover_all;
} MpReport;

/* The functions that a listing shows, and what --top and --threshold left out. */
typedef struct {
    MpFunctionId *functions;
    guint32 count;
    guint32 left_out;
    gint64 left_out_self;
} MpSelection;

/* @profile is sealed. It, @title and @options must outlive the report. */
MpReport *mp_report_new(const MpProfile *profile, const char *title, const MpReportOptions *options,
                        GError **error);
void mp_report_free(MpReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpReport, mp_report_free)

/* Whether the user named any listing. */
gboolean mp_report_has_chosen_listings(const MpReport *report);

/*
 * Returns: (transfer full): the active functions that pass --threshold and --top, in the order of
 * --sort, or else of @default_sort. @wanted, by function, narrows them down unless it is NULL.
 */
MpSelection *mp_report_select(MpReport *report, MpSortKey default_sort, const guint8 *wanted);
void mp_selection_free(MpSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSelection, mp_selection_free)

const MpNumbering *mp_report_numbering(MpReport *report);

/* Returns: (transfer none): how sure @selection's figures are; valid until the next call. */
const MpBounds *mp_report_bounds(MpReport *report, const MpSelection *selection);

/* @cost as a percentage of the total; 0 if that is 0. */
double mp_report_percent(const MpReport *report, MpCost cost);

/* Returns: (transfer none): the function's name for people, not yet escaped. */
static inline const char *mp_report_name(const MpReport *report, MpFunctionId function)
{
    return mp_names_get(report->names, function);
}

/* Starts fetching a function's figures and where its name is, for a row that is a few ahead. */
void mp_report_prefetch(const MpReport *report, MpFunctionId function);
