/*
 * One metric of a profile, analysed and named. All that src/view offers is a query on a report.
 * Writers only lay out the answers.
 */
#pragma once
#include "analyze/mp-bounds.h"
#include "symbols/mp-names.h"

#include <math.h>

typedef enum {
    MP_SORT_DEFAULT, /* whichever suits the listing */
    MP_SORT_SELF,
    MP_SORT_INCLUSIVE,
    MP_SORT_CALLS,
    MP_SORT_NAME,
} MpSortKey;

/* The value of --sort for @key, which is not the default. */
static inline const char *mp_sort_key_name(MpSortKey key)
{
    static const char *const NAMES[] = { NULL, "self", "inclusive", "calls", "name" };

    return NAMES[key];
}

/* Which rows one query wants. All zero is every row. */
typedef struct {
    gint64 top;       /* at most this many; 0 for all */
    MpCost threshold; /* only those that cost at least this */
    MpSortKey sort;
    gboolean inverted;   /* trees start at the leaves */
    gboolean bounds;     /* with the bounds of estimates, and sampling error */
    gboolean errors;     /* with sampling error, even without @bounds */
    gboolean full_names; /* MP_SORT_NAME goes by those, and not by short names */
} MpQuery;

/* What the command line asked for. All zero is the default. */
typedef struct {
    const char *metric;
    gboolean no_demangle;
    gboolean full_names;

    /* Listings. With none of these, an overview. */
    gboolean all, flat, call_graph, latency, tree, lines;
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
    MpQuery query;        /* the one that @options ask for */
    guint32 n_active;     /* the functions that belong in a listing */
    gint64 samples;       /* or MP_UNKNOWN */
    double *self_errors;  /* by function, once a query has asked for them; NULL if not sampled */
    gboolean has_inlined; /* some function was inlined */
    gboolean has_calls;   /* some function's calls are known */
    gboolean tree_is_inferred; /* set when a call tree is made; see MpCallTree */
    GPtrArray *warnings; /* MpWarning: the profile's; writers add their own before they write */

    /* Private. */
    MpNumbering numbering;
    MpBounds *bounds;
    gboolean bounds_cover_all;
    MpCallers *callers;
    GArray *neighbours;
    guint32 *places; /* by function: one more than its index in @neighbours, or 0 */
} MpReport;

/* The functions that a listing shows, and what the query left out. */
typedef struct {
    MpQuery query;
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
 * Returns: (transfer full): the active functions that @query wants, in its order or else that of
 * @default_sort. @wanted, by function, narrows them down unless it is NULL.
 */
MpSelection *mp_report_select(MpReport *report, const MpQuery *query, MpSortKey default_sort,
                              const guint8 *wanted);
void mp_selection_free(MpSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSelection, mp_selection_free)

/* Returns: (transfer full): by function, whether it is in @selection. */
guint8 *mp_selection_marks(const MpSelection *selection, const MpReport *report);

const MpNumbering *mp_report_numbering(MpReport *report);

/* Returns: (transfer none): how sure @selection's figures are; valid until the next call. */
const MpBounds *mp_report_bounds(MpReport *report, const MpSelection *selection);

/* @cost as a percentage of the total; 0 if that is 0. */
double mp_report_percent(const MpReport *report, MpCost cost);

/* Returns: (transfer none): the function's full name, not yet escaped. */
static inline const char *mp_report_name(const MpReport *report, MpFunctionId function)
{
    return mp_names_get(report->names, function);
}

/* Likewise for its name for people, which is the short one unless they asked for full names. */
static inline const char *mp_report_display_name(const MpReport *report, MpFunctionId function)
{
    return (report->query.full_names ? mp_names_get : mp_names_short)(report->names, function);
}

/* What follows the last slash of @path. */
static inline const char *mp_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL && slash[1] != '\0' ? slash + 1 : path;
}

static inline gboolean mp_query_passes(const MpQuery *query, MpCost cost)
{
    return query->threshold == 0 ||
           fabs(mp_cost_sort_key(cost)) >= mp_cost_sort_key(query->threshold);
}

/* A function's calls, those from itself included; 0 if they are unknown. */
static inline gint64 mp_all_calls(const MpAnalysis *analysis, MpFunctionId id)
{
    return MAX(analysis->calls[id], 0) + MAX(analysis->self_calls[id], 0);
}

/* @value, or NaN for MP_UNKNOWN. */
static inline MpCost mp_known(gint64 value)
{
    return value != MP_UNKNOWN ? (MpCost)value : NAN;
}

/* Returns: (transfer full): the guint32 indexes of @weights from @smallest up, highest first. */
GArray *mp_rank_weights(const double *weights, guint32 count, double smallest);

/* What an arc carries. One within a recursion carries nothing, and weighs as its lighter end. */
double mp_arc_weight(const MpAnalysis *analysis, guint32 index);
