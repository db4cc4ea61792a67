#include "read/stacks/mp-pprof-metrics.h"

#include "analyze/mp-unroll.h"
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

/* As mp_unit_base, by pprof's rules: case does not matter, and a kilobyte has 1,024 bytes. */
static const char *base_unit(MpText name, gint64 *out_factor)
{
    static const char *const SIZES[][3] = {
        { "b", "byte", "byte" },       { "kb", "kbyte", "kilobyte" }, { "mb", "mbyte", "megabyte" },
        { "gb", "gbyte", "gigabyte" }, { "tb", "tbyte", "terabyte" }, { "pb", "pbyte", "petabyte" },
    };
    g_autofree char *lower = g_ascii_strdown(name.data, (gssize)name.len);
    MpText singular = mp_text(lower);

    mp_text_take_suffix(&singular, "s");
    for (gsize i = 0; i < G_N_ELEMENTS(SIZES) * 3; i++) {
        *out_factor = (gint64)1 << (10 * (i / 3));
        if (mp_text_is(singular, SIZES[i / 3][i % 3]))
            return MP_BYTES;
    }

    const char *base = mp_unit_base(name, out_factor);
    return base != NULL ? base : mp_unit_base(mp_text(lower), out_factor);
}

/* Returns 0 if the period is not for @unit, or is the 1 ns that some profilers put for none. */
static gint64 period_in(const MpPprofFile *file, const char *unit)
{
    gint64 period, factor;
    MpText name;

    if (!mp_pprof_string(file, file->period_type.at[MP_PPROF_TYPE_UNIT], 0, &name, NULL))
        return 0;

    const char *base = base_unit(name, &factor);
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
    const char *base = base_unit(unit, out_factor);
    if (base == NULL)
        base = unit.len > 0 ? mp_profile_string(profile, unit) : MP_COUNT;
    mp_profile_add_metric(profile, &(MpMetric){ .name = own_name->str,
                                                .unit = { base, decimals },
                                                .kind = MP_KIND_SAMPLED,
                                                .kind_is_guessed = TRUE,
                                                .evidence = MP_EVIDENCE_STACKS,
                                                .period = decimals ? 0 : period_in(file, base) });
    return TRUE;
}

/* Returns the index of the metric that counts the samples of @metric, or MP_NONE. */
static guint32 find_counter(const MpProfile *profile, const MpMetric *metric)
{
    g_autofree char *own = g_strconcat(metric->name, ".samples", NULL);
    const char *names[] = { g_str_has_suffix(metric->name, ".samples") ? metric->name : own,
                            "samples", "sample" };
    guint index;

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        MpMetric *counter = mp_profile_find_metric(profile, names[i]);

        if (counter != NULL && strcmp(counter->unit.name, MP_COUNT) == 0 &&
            counter->unit.decimals == 0 && g_ptr_array_find(profile->metrics, counter, &index))
            return index;
    }
    return MP_NONE;
}

/*
 * A type may count the samples. Failing that, types come in pairs, such as alloc_objects and
 * alloc_space, of which one has the period and so the number of samples behind both. With neither,
 * nothing says that the values were sampled at all.
 */
static void find_counters(MpProfile *profile, MpPprofType *types)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);
        guint partner = MIN(i ^ 1, profile->metrics->len - 1);
        guint32 counter = metric->kind == MP_KIND_SAMPLED ? find_counter(profile, metric) : MP_NONE;

        if (counter != MP_NONE)
            mp_profile_metric(profile, counter)->period = 1;
        if (counter != MP_NONE && counter != i)
            metric->samples_metric = mp_profile_metric(profile, counter)->name;
        if (counter == MP_NONE && metric->kind == MP_KIND_SAMPLED && metric->period == 0 &&
            mp_profile_metric(profile, partner)->period > 0 &&
            mp_profile_metric(profile, partner)->samples_metric == NULL)
            counter = partner;
        types[i].counter = counter != i ? counter : MP_NONE;
        metric->kind_is_guessed &= counter == MP_NONE && metric->period == 0;
    }
}

static void apply_comment(MpProfile *profile, MpPprofType *types, MpText comment)
{
    if (mp_text_is(comment, MP_PPROF_INFERRED_COMMENT))
        mp_warn(profile->warnings, MP_WARNING_INFERRED_STACKS, MP_INFERRED_STACKS_MESSAGE);
    if (mp_text_take_prefix(&comment, MP_PPROF_FACT_COMMENT))
        profile->facts |= mp_fact_parse(comment);
    if (!mp_text_take_prefix(&comment, MP_PPROF_METRIC_COMMENT))
        return;

    MpText kind_name = mp_text_take_field(&comment, ' ');
    MpText period = mp_text_take_field(&comment, ' ');
    MpMetric *metric = mp_profile_find_metric(profile, comment.data);
    gboolean is_guessed = mp_text_take_suffix(&kind_name, "?");
    MpKind kind;
    guint index;
    if (!g_ptr_array_find(profile->metrics, metric, &index) || !mp_kind_parse(kind_name, &kind))
        return;
    metric->kind = kind;
    metric->kind_is_guessed = is_guessed;
    if (!mp_text_take_prefix(&period, "~"))
        mp_text_to_count(period, &metric->period);
    else if (mp_text_to_double(period, &types[index].mean_weight))
        metric->period = 0;
}

gboolean mp_pprof_add_metrics(MpReading *reading, const MpPprofFile *file, MpPprofType *out_types,
                              GError **error)
{
    const GArray *types = file->types;
    MpProfile *profile = reading->profile;
    MpText text;

    if (!check_strings(file, error))
        return FALSE;
    for (guint i = 0; i < types->len; i++) {
        if (!add_metric(profile, file, mp_pprof_message(types, i), &out_types[i].factor, error))
            return FALSE;
    }
    for (guint i = 0; i < file->comments->len; i++) {
        if (mp_pprof_string(file, g_array_index(file->comments, guint64, i), 0, &text, NULL))
            apply_comment(profile, out_types, text);
    }
    find_counters(profile, out_types);

    GError *damage = NULL;
    if (!mp_pprof_string(file, file->default_type, file->end, &text, &damage) &&
        !mp_reading_skip(reading, damage, error))
        return FALSE;
    profile->default_metric = types->len - 1;
    mp_profile_prefer_metric(profile, text.data);
    return TRUE;
}

/* How many periods of @metric make up @cost, to the nearest. */
static gint64 count_periods(const MpMetric *metric, double cost)
{
    return (gint64)MIN(ABS(cost) / (double)MAX(metric->period, 1) + 0.5, 0x1p62);
}

gboolean mp_pprof_add_values(MpSampleBuilder *builder, MpPprofType *types, const gint64 *values,
                             gint64 count)
{
    for (guint i = 0; i < builder->profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(builder->profile, i);
        guint32 counter = types[i].counter;
        gint64 cost, samples = count;

        if (counter != MP_NONE) {
            samples =
                MAX(1, count_periods(mp_profile_metric(builder->profile, counter),
                                     (double)values[counter] * (double)types[counter].factor));
        }
        types[i].has_negatives |= values[i] < 0;
        if (__builtin_mul_overflow(values[i], types[i].factor, &cost) ||
            __builtin_add_overflow(metric->samples, cost != 0 ? samples : 0, &metric->samples) ||
            !(counter != MP_NONE ? mp_sample_add_samples(builder, metric, cost, samples)
                                 : mp_sample_add_cost(builder, metric, cost)))
            return FALSE;
    }
    return TRUE;
}

static gint64 magnitude(const MpMetric *metric)
{
    return metric->columns[MP_COLUMN_NODE].magnitude;
}

/*
 * The number so far is that of the file's records, which serves only where no period does. In a
 * difference of two profiles the costs cancel, but the samples of both add to the error.
 */
static void count_samples(const MpProfile *profile, MpMetric *metric, MpPprofType type)
{
    gint64 period = mp_metric_period(metric);
    gboolean is_time = strcmp(metric->unit.name, MP_NANOSECONDS) == 0;

    /* A common divisor of times may be no more than the clock's last digit. */
    if (type.counter == MP_NONE && (metric->period > 0 || (is_time && period > 1000) ||
                                    strcmp(metric->unit.name, MP_COUNT) == 0))
        metric->samples = type.has_negatives ? MAX(magnitude(metric) / period, 1) : 0;
    if (type.mean_weight > 0 && !type.has_negatives)
        metric->samples = (gint64)MIN((double)magnitude(metric) / type.mean_weight + 0.5, 0x1p62);
    if (type.has_negatives)
        metric->samples_metric = NULL;
    if (metric->samples_metric != NULL || metric->kind != MP_KIND_SAMPLED)
        metric->samples = 0;
    if (!type.has_negatives || metric->samples == 0 || metric->squares != NULL ||
        metric->period > 0)
        return;

    double weight = (double)magnitude(metric) / (double)metric->samples;
    for (MpNodeId node = 0; node < profile->stacks.count; node++)
        mp_metric_add_squares(metric, node,
                              weight * (double)ABS(mp_metric_get(metric, MP_COLUMN_NODE, node)));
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

void mp_pprof_finish_metrics(const MpReading *reading, const MpPprofType *types)
{
    MpProfile *profile = reading->profile;

    for (guint i = 0; i < profile->metrics->len; i++) {
        count_samples(profile, mp_profile_metric(profile, i), types[i]);
        if (types[i].has_negatives)
            mp_warn(profile->warnings, "negative-costs",
                    "some costs are negative, as in a difference of two profiles; shares are of "
                    "their signed sum, where pprof's are of their absolute values");
    }
    choose_default_metric(reading);
}
