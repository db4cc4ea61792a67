#include "read/stacks/mp-pprof-metrics.h"

#include <math.h>

#include "model/mp-prof-format.h"

static gboolean check_strings(const MpPprofFile *file, GError **error)
{
    const GPtrArray *strings = file->strings;

    if (strings->len == 0 || file->types->len == 0) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, mp_pprof_position(file, file->end),
                          "expected %s, found the end of the file",
                          strings->len == 0 ? "a string table" : "a sample type");
    }
    return mp_pooled_text(strings->pdata[0]).len == 0 ||
           mp_fail_expected(error, mp_pprof_position(file, 0),
                            "a string table that starts with an empty one",
                            mp_pooled_text(strings->pdata[0]));
}

/* Values are integers, so mprofc writes those with two decimals in the unit "count/100". */
static guint take_decimals(MpText *unit)
{
    const char *slash = mp_text_find_last(*unit, '/');
    gint64 divisor;

    if (slash == NULL ||
        !mp_text_to_count(mp_text_between(slash + 1, mp_text_end(*unit)), &divisor))
        return 0;
    for (guint decimals = 1; decimals <= MP_PROF_MAX_DECIMALS; decimals++) {
        if (divisor == mp_power_of_ten(decimals)) {
            *unit = mp_text_between(unit->data, slash);
            return decimals;
        }
    }
    return 0;
}

/* Returns 0 if the period is not for @unit, or is the 1 ns that some profilers put for none. */
static gint64 period_in(const MpPprofFile *file, const char *unit)
{
    gint64 period, factor;
    MpText name;

    if (!mp_pprof_string(file, file->period_type.at[MP_PPROF_TYPE_UNIT], 0, &name, NULL))
        return 0;

    const char *base = mp_unit_base(name, &factor);
    if (strcmp(base != NULL ? base : name.data, unit) != 0 ||
        __builtin_mul_overflow(file->period, factor, &period))
        return 0;
    return period == 1 && strcmp(unit, MP_NANOSECONDS) == 0 ? 0 : MAX(period, 0);
}

static gboolean add_metric(MpProfile *profile, const MpPprofFile *file, const MpMessage *type,
                           gint64 *out_factor, GError **error)
{
    MpText name, unit;

    if (!mp_pprof_string(file, type->at[MP_PPROF_TYPE_NAME], type->offset, &name, error) ||
        !mp_pprof_string(file, type->at[MP_PPROF_TYPE_UNIT], type->offset, &unit, error))
        return FALSE;

    g_autoptr(GString) own_name = g_string_new(name.len > 0 ? name.data : MP_COUNT);
    while (mp_profile_find_metric(profile, own_name->str) != NULL)
        g_string_append_printf(own_name, ".%u", profile->metrics->len + 1);

    guint decimals = take_decimals(&unit);
    const char *base = mp_unit_base(unit, out_factor);
    if (base == NULL)
        base = unit.len > 0 ? mp_profile_string(profile, unit) : MP_COUNT;
    mp_profile_add_metric(profile, &(MpMetric){ .name = own_name->str,
                                                .unit = { base, decimals },
                                                .kind = MP_KIND_SAMPLED,
                                                .evidence = MP_EVIDENCE_STACKS,
                                                .period = decimals ? 0 : period_in(file, base) });
    return TRUE;
}

gboolean mp_pprof_add_metrics(MpReading *reading, const MpPprofFile *file, gint64 *out_factors,
                              GError **error)
{
    const GArray *types = file->types;
    MpProfile *profile = reading->profile;
    MpText wanted;

    if (!check_strings(file, error))
        return FALSE;
    for (guint i = 0; i < types->len; i++) {
        if (!add_metric(profile, file, mp_pprof_message(types, i), &out_factors[i], error))
            return FALSE;
    }

    GError *damage = NULL;
    if (!mp_pprof_string(file, file->default_type, file->end, &wanted, &damage) &&
        !mp_reading_skip(reading, damage, error))
        return FALSE;
    if (!g_ptr_array_find(profile->metrics, mp_profile_find_metric(profile, wanted.data),
                          &profile->default_metric))
        profile->default_metric = types->len - 1;
    return TRUE;
}

static gint64 magnitude(const MpMetric *metric)
{
    return metric->columns[MP_COLUMN_NODE].magnitude;
}

static MpMetric *find_counter(const MpProfile *profile, const MpMetric *metric)
{
    g_autofree char *own = g_strconcat(metric->name, ".samples", NULL);
    const char *names[] = { g_str_has_suffix(metric->name, ".samples") ? metric->name : own,
                            "samples", "sample" };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        MpMetric *counter = mp_profile_find_metric(profile, names[i]);

        if (counter != NULL && strcmp(counter->unit.name, MP_COUNT) == 0 &&
            counter->unit.decimals == 0)
            return counter;
    }
    return NULL;
}

/* Whether the common divisor of the costs can be a period, and not just the clock's last digit. */
static gboolean shows_period(const MpMetric *metric)
{
    return strcmp(metric->unit.name, MP_COUNT) == 0 ||
           (strcmp(metric->unit.name, MP_NANOSECONDS) == 0 && mp_metric_period(metric) > 1000);
}

/*
 * A heap is sampled by bytes, so one sample of a small object stands for thousands, and one of a
 * large object for one. Returns the effective sample size: how many samples of equal weight would
 * have the same relative error as @objects.
 */
static gint64 effective_samples(const MpProfile *profile, const MpMetric *objects,
                                const MpMetric *bytes)
{
    long double variance = 0;

    for (MpNodeId node = 0; node < profile->stacks.count; node++) {
        long double count = (long double)mp_metric_get(objects, MP_COLUMN_NODE, node);
        long double samples = fabsl((long double)mp_metric_get(bytes, MP_COLUMN_NODE, node)) /
                              (long double)bytes->period;

        variance += count * count / MAX(samples, 1);
    }

    long double total = (long double)magnitude(objects);
    return variance > 0 ? (gint64)MIN(roundl(total * total / variance), (long double)G_MAXINT64)
                        : 0;
}

/*
 * A type may count the samples. Failing that, types come in pairs, such as alloc_objects and
 * alloc_space, of which one has the period and so the number of samples behind both. With neither,
 * and costs that are no multiples of anything, the file's own samples are all that is known.
 */
static void count_samples(MpProfile *profile)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);
        MpMetric *partner = mp_profile_metric(profile, MIN(i ^ 1, profile->metrics->len - 1));
        MpMetric *counter = find_counter(profile, metric);

        if (metric == counter)
            metric->period = 1;
        else if (counter != NULL)
            metric->samples_metric = counter->name;

        gboolean uses_partner = counter == NULL && metric->period == 0 && partner->period > 0;
        if (uses_partner && strcmp(partner->unit.name, MP_BYTES) == 0)
            metric->samples = effective_samples(profile, metric, partner);
        else if (uses_partner)
            metric->samples = MAX(metric->samples, magnitude(partner) / partner->period);
        else if (counter != NULL || metric->period > 0 || shows_period(metric))
            metric->samples = 0;
    }
}

static void choose_default_metric(const MpReading *reading)
{
    MpProfile *profile = reading->profile;
    const MpMetric *usual = mp_profile_metric(profile, profile->default_metric);

    if (magnitude(usual) != 0)
        return;
    for (guint i = 0; i < profile->metrics->len; i++) {
        if (magnitude(mp_profile_metric(profile, i)) == 0)
            continue;
        profile->default_metric = i;
        if (reading->options->metric == NULL)
            mp_warn(profile->warnings, "default-metric",
                    "the default sample type, %s, is all zeros, so %s is reported", usual->name,
                    mp_profile_metric(profile, i)->name);
        return;
    }
    mp_warn(profile->warnings, MP_WARNING_NO_COST,
            "the profile has no samples; the program was idle, or ended before the first one");
}

void mp_pprof_finish_metrics(const MpReading *reading)
{
    count_samples(reading->profile);
    choose_default_metric(reading);
}
