/*
 * The one model between all readers and all writers: what was measured, and nothing derived but
 * totals. A reader adds to a profile through the functions here; mp_profile_seal ends that, and
 * everything later only looks. Functions, arcs, nodes and lines are dense arrays that refer to
 * each other by index, and a metric holds a column of costs for each of them.
 */
#pragma once
#include "model/mp-arcs.h"
#include "model/mp-facts.h"
#include "model/mp-stacks.h"
#include "model/mp-warnings.h"

#define MP_MAX_METRICS 1024

/* How the symbols are encoded. */
typedef enum {
    MP_MANGLING_NATIVE,  /* as linkers see them: C++, Rust and D names are demangled for show */
    MP_MANGLING_MERCURY, /* Mercury's labels */
    MP_MANGLING_NONE,    /* they are shown as they are */
} MpMangling;

/* A source line within a function. Inlined code may be in another @file than its function. */
typedef struct {
    MpFunctionId function;
    guint32 number;
    const char *file; /* interned, or NULL */
} MpLine;

typedef struct {
    MpStrings *strings;
    const char *source; /* pooled, or NULL: what kind of profile, as in "Mercury memory profile" */
    MpMangling mangling;
    gint64 runs;
    gint64 iterations;     /* of all runs together; 0 if the user did not say */
    gboolean counts_calls; /* the calls of arcs and stack nodes mean something */
    MpFacts facts;
    MpOrigin origin;
    MpFilterKind filter_kinds;
    GPtrArray *filters;   /* pooled strings: those filters as they were typed, for people */
    GPtrArray *warnings;  /* MpWarning */
    GPtrArray *metrics;   /* MpMetric */
    guint default_metric; /* an index into them */

    MpFunction *functions;
    guint32 n_functions;
    MpArcs arcs; /* for metrics without stacks; those with stacks derive their own */
    MpStacks stacks;
    GArray *lines;       /* MpLine */
    GArray *label_units; /* MpLabel: each key whose values are numbers, and their unit or NULL */

    /* Private. */
    gsize function_capacity;
    MpIndex function_index;
    MpIndex line_index;
    MpIndex identity_index; /* of the first @n_identified functions, for summing */
    guint32 n_identified;
    gint64 all_calls;
} MpProfile;

/* Returns: (transfer full): an empty profile of one run. */
MpProfile *mp_profile_new(void);

/* Returns: (transfer full): a profile described as @like is, with its metrics but no functions. */
MpProfile *mp_profile_new_like(const MpProfile *like);

void mp_profile_free(MpProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpProfile, mp_profile_free)

/* Returns: (transfer none) (nullable): @text in the profile's pool; NULL if it is empty. */
static inline const char *mp_profile_string(MpProfile *profile, MpText text)
{
    return mp_strings_intern(profile->strings, text);
}

/*
 * Adds a metric with no costs, described as @like is; its strings are copied.
 * Returns: (transfer none): valid as long as the profile.
 */
MpMetric *mp_profile_add_metric(MpProfile *profile, const MpMetric *like);

static inline MpMetric *mp_profile_metric(const MpProfile *profile, guint index)
{
    return g_ptr_array_index(profile->metrics, index);
}

/* Returns: (transfer none) (nullable): the first metric called @name. */
MpMetric *mp_profile_find_metric(const MpProfile *profile, const char *name);

/* The metric called @name, or with NULL the default one. The error lists those there are. */
MpMetric *mp_profile_choose_metric(const MpProfile *profile, const char *name, GError **error);

/* Makes the metric called @name the default one, if there is such a metric. @name may be NULL. */
void mp_profile_prefer_metric(MpProfile *profile, const char *name);

/* Finds or adds the function that @key identifies. Its strings are copied. */
MpFunctionId mp_profile_intern(MpProfile *profile, const MpFunctionKey *key);

/* Gives a function another @file and @object, each interned or NULL. The new key must be free. */
void mp_profile_relocate_function(MpProfile *profile, MpFunctionId id, const char *file,
                                  const char *object);

/* As mp_profile_intern, but gives MP_NONE for a function that is not there. */
MpFunctionId mp_profile_find_function(const MpProfile *profile, const MpFunctionKey *key);

/* Starts fetching what interning @key will need, for a reader that works in batches. */
void mp_profile_prefetch_function(const MpProfile *profile, const MpFunctionKey *key);

/* Makes room for about @count functions in all. */
void mp_profile_reserve_functions(MpProfile *profile, gsize count);

void mp_profile_add_alias(MpProfile *profile, MpFunctionId function, MpText alias);

/* Finds or adds a line. @file is interned or NULL. Returns its index for the line columns. */
guint32 mp_profile_line(MpProfile *profile, MpFunctionId function, const char *file,
                        guint32 number);

/* Finds or adds the root for @labels, an array of MpLabel that may belong to another profile. */
MpNodeId mp_profile_copy_root(MpProfile *profile, const GArray *labels);

/*
 * These return FALSE if the profile's calls, or the work, would add up past 2^63-1.
 * Counts are never negative.
 */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_profile_add_entries(MpProfile *profile, MpFunctionId function, gint64 calls);
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_profile_add_node_calls(MpProfile *profile, MpNodeId node, gint64 calls);
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_profile_add_work(MpProfile *profile, MpFunctionId function, gint64 work, MpText unit);

/*
 * Adds calls to an arc. @out_arc, which may be NULL, gets the index at which to add their costs
 * in MP_COLUMN_ARC; it is valid only until the next arc is added.
 */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_profile_add_arc(MpProfile *profile, MpArc arc, guint32 *out_arc);

/*
 * As mp_profile_add_arc, but a repeated arc takes no memory, which matters where each has many
 * costs. @index, empty at first, takes in the arcs so far; after that, add none in any other way.
 */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_profile_intern_arc(MpProfile *profile, MpIndex *index, MpArc arc, guint32 *out_arc);

/*
 * Merges arcs, and derives totals and the self costs of metrics with stacks. Afterwards each
 * MP_COLUMN_SELF has a cost for every function. More may be added, and the profile sealed again.
 * Fails if a total overflows.
 */
gboolean mp_profile_seal(MpProfile *profile, GError **error);

/* Notes a filter that was applied. @value is the option's, or NULL. */
void mp_profile_add_filter(MpProfile *profile, MpFilterKind kind, const char *value);

gboolean mp_profile_has_filter(const MpProfile *profile, MpFilterKind kind, const char *value);

/* Says that the values of the label @key are numbers, in @unit if that is not empty. */
void mp_profile_set_label_unit(MpProfile *profile, MpText key, MpText unit);
void mp_profile_copy_label_units(MpProfile *profile, const MpProfile *from);

/* Returns: (transfer none) (nullable): the item of label_units for @key. */
const MpLabel *mp_profile_label_unit(const MpProfile *profile, MpText key);

/* Whether filters have dropped or moved cost, and not just grouped it or taken overhead off. */
static inline gboolean mp_profile_is_narrowed(const MpProfile *profile)
{
    return (profile->filter_kinds &
            (MP_FILTER_FOCUS | MP_FILTER_IGNORE | MP_FILTER_HIDE | MP_FILTER_WHERE |
             MP_FILTER_ROOT | MP_FILTER_LEAF | MP_FILTER_TIME)) != 0;
}

/* How many samples lie behind @metric, or MP_UNKNOWN if it is not sampled or does not tell. */
gint64 mp_profile_samples(const MpProfile *profile, const MpMetric *metric);

/*
 * The sum of the squared weights of the samples that ended at @node, which estimates the variance
 * of its cost. @mean_weight, from mp_profile_mean_weight, serves where weights were not recorded.
 */
static inline double mp_metric_node_variance(const MpMetric *metric, MpNodeId node,
                                             double mean_weight)
{
    if (metric->squares == NULL)
        return (double)ABS(mp_metric_get(metric, MP_COLUMN_NODE, node)) * mean_weight;
    return node < metric->n_squares ? metric->squares[node] : 0;
}

/* The cost of one sample of @metric, on average; 0 if the number of samples is unknown. */
double mp_profile_mean_weight(const MpProfile *profile, const MpMetric *metric);

/* Returns: (transfer full): for each function, whether the profile says anything of it. */
guint8 *mp_profile_used_functions(const MpProfile *profile);

/* Returns: (transfer full): the functions' ids in the order of mp_function_compare. */
MpFunctionId *mp_profile_sort_functions(const MpProfile *profile);
