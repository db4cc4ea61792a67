#include "analyze/filter/mp-transform.h"

#include "analyze/filter/mp-group.h"
#include "analyze/filter/mp-labels.h"
#include "analyze/filter/mp-reshape.h"
#include "analyze/mp-match.h"
#include "base/mp-error.h"
#include "base/mp-memory.h"

#include <math.h>

/* Seals the profile after a step, which fails with no error of its own if a sum overflows. */
static gboolean finish_step(MpProfile *profile, gboolean done, GError **error)
{
    if (!done && (error == NULL || *error == NULL))
        mp_fail(error, MP_ERROR_TOO_LARGE, "the filtered figures add up past 2^63-1");
    return done && mp_profile_seal(profile, error);
}

/* Returns: (transfer none): pooled, as the profile's filters are. */
static const char *spell_filter(MpProfile *profile, const char *option, const char *value)
{
    gboolean plain = value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./=:")] == '\0';
    g_autofree char *quoted = plain ? g_strdup(value) : g_shell_quote(value);
    g_autofree char *filter = g_strconcat(option, " ", quoted, NULL);

    return mp_profile_string(profile, mp_text(filter));
}

static void note_filter(MpProfile *profile, const char *option, const char *value)
{
    g_ptr_array_add(profile->filters, (gpointer)spell_filter(profile, option, value));
}

static gboolean was_applied(MpProfile *profile, const char *option, const char *value)
{
    return g_ptr_array_find(profile->filters, spell_filter(profile, option, value), NULL);
}

/* Returns: (transfer full) (nullable): those of @values that were not applied, if there are any. */
static GPtrArray *list_unapplied(MpProfile *profile, const char *option, const GPtrArray *values)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();

    for (guint i = 0; values != NULL && i < values->len; i++) {
        if (!was_applied(profile, option, values->pdata[i]))
            g_ptr_array_add(left, values->pdata[i]);
    }
    return left->len > 0 ? g_steal_pointer(&left) : NULL;
}

/* For an option whose @values are alternatives, so that fewer of them would keep less. */
static gboolean were_applied_together(MpProfile *profile, const char *option,
                                      const GPtrArray *values)
{
    g_autoptr(GPtrArray) left = list_unapplied(profile, option, values);
    guint applied = 0;

    for (guint i = 0; i < profile->filters->len; i++)
        applied += g_str_has_prefix(profile->filters->pdata[i], option) ? 1 : 0;
    return values != NULL && left == NULL && applied == values->len;
}

static void note_filters(MpProfile *profile, const char *option, const GPtrArray *values)
{
    for (guint i = 0; values != NULL && i < values->len; i++)
        note_filter(profile, option, values->pdata[i]);
}

static gboolean has_any_calls(const MpProfile *profile)
{
    for (MpFunctionId id = 0; id < profile->n_functions && !profile->counts_calls; id++) {
        if (profile->functions[id].entries != MP_UNKNOWN)
            return TRUE;
    }
    return profile->counts_calls;
}

static gboolean records_overhead(const MpProfile *profile)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(profile, i);

        if (metric->overhead > 0 || metric->caller_overhead > 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean declare_overhead(MpProfile *profile, const char *text, GError **error)
{
    gboolean had_its_own = records_overhead(profile);
    gboolean timed = FALSE;
    MpAmount amount;

    if (!mp_amount_parse(text, &amount, NULL) ||
        (amount.value > 0 && g_strcmp0(amount.unit, MP_NANOSECONDS) != 0))
        return mp_fail(error, MP_ERROR_USAGE,
                       "--overhead: expected a time such as 20ns, found \"%s\"", text);
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);

        if (strcmp(metric->unit.name, MP_NANOSECONDS) == 0) {
            metric->overhead = amount.value * (double)mp_power_of_ten(metric->unit.decimals);
            metric->caller_overhead = 0;
            timed = TRUE;
        }
    }
    if (amount.value > 0 && (!timed || !has_any_calls(profile)))
        return mp_fail(error, MP_ERROR_USAGE, "--overhead: the profile %s",
                       timed ? "does not count calls" : "measures no time");
    if (amount.value > 0 || had_its_own)
        note_filter(profile, "--overhead", amount.value > 0 ? text : "0");
    return TRUE;
}

/* The greatest common divisor of costs that were shared out says nothing about samples. */
static void fix_periods(MpProfile *profile)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);

        if (metric->kind == MP_KIND_SAMPLED && metric->samples == 0 &&
            metric->samples_metric == NULL)
            metric->period = mp_metric_period(metric);
    }
}

/* Those of the marked @functions, or with NULL of all. */
static void forget_line_costs(MpProfile *profile, MpColumnId column, const guint8 *functions)
{
    for (guint m = 0; m < profile->metrics->len; m++) {
        MpColumn *costs = &mp_profile_metric(profile, m)->columns[column];

        if (functions == NULL)
            mp_column_clear(costs);
        for (gsize i = 0; i < MIN(costs->capacity, profile->lines->len); i++) {
            if (functions != NULL && functions[g_array_index(profile->lines, MpLine, i).function])
                costs->costs[i] = 0;
        }
    }
}

/* What was measured of all of a function's calls is not true of some of them. */
static void forget_details(MpProfile *profile, const guint8 *trimmed)
{
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        MpFunction *function = &profile->functions[id];

        if (!trimmed[id])
            continue;
        function->entries = MP_UNKNOWN;
        if (function->details != NULL) {
            g_array_set_size(function->details->latency, 0);
            function->details->work = MP_UNKNOWN;
        }
    }
    forget_line_costs(profile, MP_COLUMN_LINE, trimmed);
    forget_line_costs(profile, MP_COLUMN_LINE_CALLED, trimmed);
}

static gboolean find_matches(MpProfile *profile, const char *option, const GPtrArray *patterns,
                             gboolean demangle, guint8 **out_matched, GError **error)
{
    note_filters(profile, option, patterns);
    if (patterns != NULL)
        *out_matched =
            mp_match_functions(profile, option, patterns, demangle, profile->warnings, error);
    return patterns == NULL || *out_matched != NULL;
}

static gboolean filter_graph(MpProfile *profile, const MpStackReshaping *how, GError **error)
{
    g_autofree guint8 *nothing = MP_NEW_ARRAY(guint8, profile->n_functions);
    const guint8 *focus = how->kept_roots != NULL ? nothing : how->focus; /* it has no labels */
    gboolean any = FALSE;

    for (guint i = 0; i < profile->metrics->len; i++)
        any |= mp_profile_metric(profile, i)->evidence != MP_EVIDENCE_STACKS;
    if (any && focus != NULL &&
        !finish_step(profile, mp_reshape_graph_through(profile, focus, TRUE, how->trimmed), error))
        return FALSE;
    if (any && how->ignore != NULL &&
        !finish_step(profile, mp_reshape_graph_through(profile, how->ignore, FALSE, how->trimmed),
                     error))
        return FALSE;
    return !any || how->hide == NULL ||
           finish_step(profile, mp_reshape_graph_hide(profile, how->hide), error);
}

static gboolean filter(MpProfile *profile, const MpTransformOptions *options, GError **error)
{
    gboolean demangle = !options->no_demangle;
    g_autofree guint8 *focus = NULL;
    g_autofree guint8 *ignore = NULL;
    g_autofree guint8 *hide = NULL;
    g_autofree guint8 *roots = NULL;
    g_autofree guint8 *trimmed = MP_NEW_ARRAY(guint8, profile->n_functions);

    note_filters(profile, "--where", options->where);
    if (options->where != NULL) {
        roots = mp_match_roots(profile, options->where, error);
        if (roots == NULL)
            return FALSE;
    }
    if (!find_matches(profile, "--focus", options->focus, demangle, &focus, error) ||
        !find_matches(profile, "--ignore", options->ignore, demangle, &ignore, error) ||
        !find_matches(profile, "--hide", options->hide, demangle, &hide, error))
        return FALSE;

    const MpStackReshaping how = {
        .kept_roots = roots, .focus = focus, .ignore = ignore, .hide = hide, .trimmed = trimmed
    };
    if (!finish_step(profile, mp_reshape_stacks(profile, &how), error) ||
        !filter_graph(profile, &how, error))
        return FALSE;
    forget_details(profile, trimmed);
    if (hide != NULL)
        forget_details(profile, hide);
    if (ignore != NULL)
        forget_line_costs(profile, MP_COLUMN_LINE_CALLED, NULL);
    return TRUE;
}

static gboolean filter_and_account(MpProfile *profile, const MpTransformOptions *options,
                                   GError **error)
{
    g_autofree gint64 *totals = g_new0(gint64, profile->metrics->len);

    for (guint i = 0; i < profile->metrics->len; i++)
        totals[i] = mp_profile_metric(profile, i)->total;
    if (!filter(profile, options, error))
        return FALSE;
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);
        double left = totals[i] != 0 ? fabs((double)metric->total / (double)totals[i]) : 1;

        if (metric->samples > 0 && left < 1)
            metric->samples = MAX(llround((double)metric->samples * left), 1);
        if (__builtin_add_overflow(metric->filtered_out, totals[i] - metric->total,
                                   &metric->filtered_out))
            return finish_step(profile, FALSE, error);
    }
    return TRUE;
}

static gboolean transform(MpProfile *profile, const MpTransformOptions *options, GError **error)
{
    gboolean filters = options->focus != NULL || options->ignore != NULL || options->hide != NULL ||
                       options->where != NULL;
    gboolean groups = options->group_by != NULL;
    gboolean as_it_was =
        options->keeps_overhead && options->overhead == NULL && !filters && !groups;

    if (options->overhead != NULL && !declare_overhead(profile, options->overhead, error))
        return FALSE;
    if (filters || options->overhead != NULL)
        fix_periods(profile);
    if (!as_it_was && records_overhead(profile)) {
        mp_reshape_remove_overhead(profile);
        if (!mp_profile_seal(profile, error))
            return FALSE;
    }
    if (filters && !filter_and_account(profile, options, error))
        return FALSE;
    if (!groups)
        return TRUE;

    fix_periods(profile);
    note_filter(profile, "--group-by", options->group_by);
    forget_line_costs(profile, MP_COLUMN_LINE, NULL);
    forget_line_costs(profile, MP_COLUMN_LINE_CALLED, NULL);
    return finish_step(profile, mp_group_by(profile, options->group_by, error), error);
}

/* A saved baseline is given the same options as the new run, and a second pass would change it. */
gboolean mp_transform(MpProfile *profile, const MpTransformOptions *options, GError **error)
{
    g_autoptr(GPtrArray) ignore = list_unapplied(profile, "--ignore", options->ignore);
    g_autoptr(GPtrArray) hide = list_unapplied(profile, "--hide", options->hide);
    MpTransformOptions left = *options;

    left.ignore = ignore;
    left.hide = hide;
    if (were_applied_together(profile, "--where", left.where))
        left.where = NULL;
    if (were_applied_together(profile, "--focus", left.focus))
        left.focus = NULL;
    if (left.overhead != NULL && was_applied(profile, "--overhead", left.overhead))
        left.overhead = NULL;
    if (left.group_by != NULL && was_applied(profile, "--group-by", left.group_by))
        left.group_by = NULL;
    return transform(profile, &left, error);
}
