#include "read/mp-declare.h"

static gboolean declare_unit(MpProfile *profile, MpMetric *metric, const char *name, GError **error)
{
    gint64 factor;
    const char *base = mp_unit_base(mp_text(name), &factor);

    if (strcmp(metric->unit.name, base != NULL ? base : name) == 0)
        return TRUE;
    if (strcmp(metric->unit.name, MP_COUNT) != 0) {
        return mp_fail(error, MP_ERROR_USAGE, "--unit %s: the input says that %s is in %s", name,
                       metric->name, metric->unit.name);
    }
    while (factor % 10 == 0 && metric->unit.decimals > 0) {
        factor /= 10;
        metric->unit.decimals--;
    }
    metric->unit.name = mp_profile_string(profile, mp_text(base != NULL ? base : name));
    if (!mp_metric_scale(metric, factor))
        return mp_fail(error, MP_ERROR_TOO_LARGE, "--unit %s: the costs come to more than 2^63-1",
                       name);
    return TRUE;
}

static gboolean declare_period(MpMetric *metric, MpAmount period, GError **error)
{
    MpCost cost;

    if (!mp_amount_resolve(period, metric->unit, 0, &cost, error)) {
        g_prefix_error(error, "--period: ");
        return FALSE;
    }
    if (cost < 1 || cost >= (MpCost)G_MAXINT64)
        return mp_fail(error, MP_ERROR_USAGE, "--period: expected a cost that one sample can have");
    metric->kind = MP_KIND_SAMPLED;
    metric->kind_is_guessed = FALSE;
    metric->period = (gint64)(cost + 0.5L);
    metric->samples = 0;
    metric->samples_metric = NULL;
    return TRUE;
}

/* A plain count of samples, each of which stands for @period, becomes a time or a size. */
static gboolean count_in_periods(MpMetric *metric, MpAmount period, GError **error)
{
    metric->unit.name = period.unit;
    if (period.value < 1 || period.value > 1e18 || !mp_metric_scale(metric, (gint64)period.value))
        return mp_fail(error, MP_ERROR_TOO_LARGE, "--period: the costs do not fit 64 bits");
    return TRUE;
}

gboolean mp_declare(MpProfile *profile, const MpReadOptions *options, GError **error)
{
    MpMetric *metric = mp_profile_choose_metric(profile, options->metric, NULL);
    MpAmount period = options->period;

    if (metric == NULL)
        return TRUE; /* reported once, of the sum */

    /* A bare period is in the input's own figures, so it is scaled with them. */
    if (period.value > 0 && period.unit == NULL && !declare_period(metric, period, error))
        return FALSE;
    if (options->unit != NULL && !declare_unit(profile, metric, options->unit, error))
        return FALSE;
    if (period.unit != NULL && strcmp(metric->unit.name, MP_COUNT) == 0 &&
        !count_in_periods(metric, period, error))
        return FALSE;
    if (period.value > 0 && period.unit != NULL && !declare_period(metric, period, error))
        return FALSE;
    if (options->exact) {
        metric->kind = MP_KIND_EXACT;
        metric->kind_is_guessed = FALSE;
    }
    return TRUE;
}
