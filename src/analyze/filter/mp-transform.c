/*
 * A filter that a profile has been through is not applied again: a saved baseline is given the same
 * options as the new run, and a second pass would change it.
 */
#include "analyze/filter/mp-transform.h"

#include "analyze/filter/mp-labels.h"
#include "analyze/filter/mp-reshape.h"
#include "analyze/mp-match.h"
#include "base/mp-error.h"

/* The filters that choose stacks or functions, in the order in which they are applied. */
static const struct {
    MpFilterKind kind;
    gboolean as_a_set;     /* to apply some of its values and then the rest gives another result */
    gsize values, matches; /* the fields of MpTransformOptions and of MpReshape */
    MpReshapeGraphFunc graph_func;
} FILTERS[] = {
#define FIELDS(values, matches) offsetof(MpTransformOptions, values), offsetof(MpReshape, matches)
    { MP_FILTER_WHERE, TRUE, FIELDS(where, kept_roots), mp_reshape_graph_select },
    { MP_FILTER_FOCUS, TRUE, FIELDS(focus, focus), mp_reshape_graph_select },
    { MP_FILTER_IGNORE, FALSE, FIELDS(ignore, ignore), mp_reshape_graph_select },
    { MP_FILTER_ROOT, TRUE, FIELDS(root, root), mp_reshape_graph_select },
    { MP_FILTER_LEAF, FALSE, FIELDS(leaf, leaf), mp_reshape_graph_select },
    { MP_FILTER_HIDE, FALSE, FIELDS(hide, hide), mp_reshape_graph_hide },
};

typedef struct {
    const MpTransformOptions *options;
    const MpProfile *current; /* the input, or @result */
    MpProfile *result;
} Transform;

/* FALSE if there is no @next, since its step failed. */
static gboolean advance(Transform *transform, MpProfile *next)
{
    g_clear_pointer(&transform->result, mp_profile_free);
    transform->current = transform->result = next;
    return next != NULL;
}

/* Returns: (transfer full): those of @values, which may be NULL, that are still to be applied. */
static GPtrArray *list_pending(const MpProfile *profile, MpFilterKind kind, gboolean as_a_set,
                               GPtrArray *values)
{
    GPtrArray *pending = g_ptr_array_new();
    guint applied = 0;

    for (guint i = 0; values != NULL && i < values->len; i++) {
        if (!mp_profile_has_filter(profile, kind, values->pdata[i]))
            g_ptr_array_add(pending, values->pdata[i]);
    }
    for (guint i = 0; i < profile->filters->len; i++) {
        MpText text = mp_text(profile->filters->pdata[i]);

        applied += mp_filter_parse(mp_text_take_word(&text)) == kind;
    }
    if (as_a_set && values != NULL && (pending->len > 0 || applied != values->len)) {
        g_ptr_array_set_size(pending, 0);
        g_ptr_array_extend(pending, values, NULL, NULL);
    }
    return pending;
}

static gboolean has_any_calls(const MpProfile *profile)
{
    for (MpFunctionId id = 0; id < profile->n_functions && !profile->counts_calls; id++) {
        if (profile->functions[id].entries != MP_UNKNOWN)
            return TRUE;
    }
    return profile->counts_calls;
}

static gboolean declare_overhead(MpProfile *profile, double nanoseconds, GError **error)
{
    gboolean timed = FALSE;

    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);

        if (strcmp(metric->unit.name, MP_NANOSECONDS) == 0) {
            metric->overhead = nanoseconds * (double)mp_power_of_ten(metric->unit.decimals);
            metric->caller_overhead = 0;
            timed = TRUE;
        }
    }
    return nanoseconds == 0 || (timed && has_any_calls(profile)) ||
           mp_fail(error, MP_ERROR_USAGE, "--overhead: the profile %s",
                   timed ? "does not count calls" : "measures no time");
}

static gboolean remove_overhead(Transform *transform, gboolean by_default, GError **error)
{
    const MpProfile *profile = transform->current;
    const char *text = transform->options->overhead;
    gboolean given = text != NULL && !mp_profile_has_filter(profile, MP_FILTER_OVERHEAD, text);
    gboolean recorded = FALSE;
    MpAmount amount = { 0 };

    if (given && (!mp_amount_parse(text, &amount, NULL) ||
                  (amount.value > 0 && g_strcmp0(amount.unit, MP_NANOSECONDS) != 0)))
        return mp_fail(error, MP_ERROR_USAGE,
                       "--overhead: expected a time such as 20ns, found \"%s\"", text);
    for (guint i = 0; i < profile->metrics->len; i++)
        recorded |= mp_profile_metric(profile, i)->overhead > 0 ||
                    mp_profile_metric(profile, i)->caller_overhead > 0;
    if (amount.value <= 0 && !(recorded && (given || by_default)))
        return TRUE;

    if (!advance(transform, mp_reshape_copy(profile, error)) ||
        (given && !declare_overhead(transform->result, amount.value, error)))
        return FALSE;
    if (given)
        mp_profile_add_filter(transform->result, MP_FILTER_OVERHEAD, amount.value > 0 ? text : "0");
    return mp_remove_overhead(transform->result, error);
}

/* Stacks take all filters in one step. A graph is analysed again for each. */
static gboolean filter(Transform *transform, const GPtrArray *pending, GError **error)
{
    const MpProfile *profile = transform->current;
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    MpReshape steps[G_N_ELEMENTS(FILTERS)] = { 0 };
    gboolean has_graph = FALSE;
    guint n_steps = 0;

    for (guint i = 0; i < profile->metrics->len; i++)
        has_graph |= mp_profile_metric(profile, i)->evidence != MP_EVIDENCE_STACKS;
    for (guint i = 0; i < G_N_ELEMENTS(FILTERS); i++) {
        const GPtrArray *values = pending->pdata[i];
        if (values->len == 0)
            continue;

        guint8 *matched =
            FILTERS[i].kind == MP_FILTER_WHERE
                ? mp_match_roots(profile, values, warnings, error)
                : mp_match_functions(profile, mp_filter_option(FILTERS[i].kind), values,
                                     !transform->options->no_demangle, warnings, error);
        if (matched == NULL)
            return FALSE;
        g_ptr_array_add(matches, matched);
        n_steps += has_graph || n_steps == 0;
        G_STRUCT_MEMBER(guint8 *, &steps[n_steps - 1], FILTERS[i].matches) = matched;
        steps[n_steps - 1].graph_func = FILTERS[i].graph_func;
    }
    for (guint i = 0; i < n_steps; i++) {
        steps[i].from = transform->current;
        if (!advance(transform, mp_reshape(&steps[i], error)))
            return FALSE;
    }
    mp_warnings_extend(transform->result->warnings, warnings);
    for (guint i = 0; i < G_N_ELEMENTS(FILTERS); i++) {
        const GPtrArray *values = pending->pdata[i];

        for (guint v = 0; v < values->len; v++)
            mp_profile_add_filter(transform->result, FILTERS[i].kind, values->pdata[v]);
    }
    return TRUE;
}

static gboolean group(Transform *transform, const char *key, GError **error)
{
    if (!advance(transform, mp_group_by(transform->current, key, error)))
        return FALSE;
    mp_profile_add_filter(transform->result, MP_FILTER_GROUP_BY, key);
    return TRUE;
}

static gboolean collapse_recursion(Transform *transform, GError **error)
{
    if (!advance(transform,
                 mp_reshape(&(MpReshape){ .from = transform->current, .collapses = TRUE }, error)))
        return FALSE;
    mp_profile_add_filter(transform->result, MP_FILTER_COLLAPSE_RECURSION, NULL);
    return TRUE;
}

gboolean mp_transform_new(const MpProfile *profile, const MpTransformOptions *options,
                          MpProfile **out_result, GError **error)
{
    g_autoptr(GPtrArray) pending =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) renames = list_pending(profile, MP_FILTER_RENAME, FALSE, options->rename);
    Transform transform = { .options = options, .current = profile };
    const char *key = options->group_by;
    gboolean groups = key != NULL && !mp_profile_has_filter(profile, MP_FILTER_GROUP_BY, key);
    gboolean collapses =
        options->collapse_recursion && (profile->filter_kinds & MP_FILTER_COLLAPSE_RECURSION) == 0;
    gboolean filters = FALSE;

    for (guint i = 0; i < G_N_ELEMENTS(FILTERS); i++) {
        GPtrArray *values = list_pending(profile, FILTERS[i].kind, FILTERS[i].as_a_set,
                                         G_STRUCT_MEMBER(GPtrArray *, options, FILTERS[i].values));

        g_ptr_array_add(pending, values);
        filters |= values->len > 0;
    }

    gboolean reshapes = renames->len > 0 || filters || groups || collapses;
    gboolean done =
        remove_overhead(&transform, !options->keeps_overhead || reshapes, error) &&
        (renames->len == 0 || advance(&transform, mp_rename(transform.current, renames,
                                                            !options->no_demangle, error))) &&
        (!filters || filter(&transform, pending, error)) &&
        (!groups || group(&transform, key, error)) &&
        (!collapses || collapse_recursion(&transform, error));
    if (!done)
        advance(&transform, NULL);
    *out_result = transform.result;
    return done;
}

gboolean mp_transform(MpProfile *profile, const MpTransformOptions *options, GError **error)
{
    g_autoptr(MpProfile) result = NULL;
    MpProfile original = *profile;

    if (!mp_transform_new(profile, options, &result, error))
        return FALSE;
    if (result != NULL) {
        *profile = *result;
        *result = original;
    }
    return TRUE;
}
