#include "read/stacks/mp-perf-events.h"

typedef struct {
    MpMetric *period, *samples;
    gboolean has_period;
    guint32 sum; /* the event that adds this one up over all kinds of core, or MP_NONE */
} Event;

MpPerfEvents mp_perf_events(MpReading *reading)
{
    return (MpPerfEvents){ .reading = reading, .events = g_array_new(FALSE, FALSE, sizeof(Event)) };
}

void mp_perf_events_clear(MpPerfEvents *events)
{
    mp_memo_clear(&events->names);
    g_array_unref(events->events);
}

static Event *event_at(const MpPerfEvents *events, guint32 index)
{
    return &g_array_index(events->events, Event, index);
}

/* One event has many names: cycles, cycles:P, cycles/freq=99/, cpu/cycles/P, cpu/cycles:P/. */
static gboolean is_event(const char *name, const char *event)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "/:,", -1);

    return g_strv_contains((const char *const *)parts, event);
}

static gboolean counts_time(const char *name)
{
    return is_event(name, "cpu-clock") || is_event(name, "task-clock");
}

/*
 * A hybrid processor has a PMU for each kind of core, and perf opens an event on each of them.
 * Returns: (transfer full) (nullable): "cycles:P" for "cpu_atom/cycles/P" or "cpu_core/cycles:P/".
 */
static char *name_on_all_cores(MpText name)
{
    static const char *const CORE_PMUS[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };
    MpText pmu = mp_text_take_field(&name, '/');
    MpText event = mp_text_take_field(&name, '/');

    for (gsize i = 0; i < G_N_ELEMENTS(CORE_PMUS) && event.len > 0; i++) {
        if (mp_text_has_prefix(pmu, CORE_PMUS[i])) {
            return g_strdup_printf("%.*s%s%.*s", (int)event.len, event.data,
                                   name.len > 0 && name.data[0] != ':' ? ":" : "", (int)name.len,
                                   name.data);
        }
    }
    return NULL;
}

static guint32 add_event(MpPerfEvents *events, MpText name, gboolean has_period, MpPosition at,
                         GError **error)
{
    MpProfile *profile = events->reading->profile;
    g_autofree char *own_name = mp_text_dup(name);
    g_autofree char *samples_name = g_strconcat(own_name, ".samples", NULL);

    if (profile->metrics->len + 2 > MP_MAX_METRICS) {
        mp_fail_at(error, MP_ERROR_TOO_LARGE, at, "expected at most %d events, found more",
                   MP_MAX_METRICS / 2);
        return MP_NONE;
    }
    if (mp_text_has_nul(name) || mp_profile_find_metric(profile, own_name) != NULL ||
        mp_profile_find_metric(profile, samples_name) != NULL) {
        mp_fail_expected(error, at, "an event with a name of its own", name);
        return MP_NONE;
    }

    MpMetric like = { .name = own_name,
                      .unit = { has_period && counts_time(own_name) ? MP_NANOSECONDS : MP_COUNT },
                      .kind = MP_KIND_SAMPLED,
                      .evidence = MP_EVIDENCE_STACKS,
                      .samples_metric = samples_name };
    Event event = { mp_profile_add_metric(profile, &like), NULL, has_period, MP_NONE };
    like.name = samples_name;
    like.unit.name = MP_COUNT;
    like.period = 1;
    like.samples_metric = NULL;
    event.samples = mp_profile_add_metric(profile, &like);
    g_array_append_val(events->events, event);
    return mp_memo_add(&events->names, name);
}

static guint32 find_or_add(MpPerfEvents *events, MpText name, gboolean has_period, MpPosition at,
                           GError **error)
{
    guint32 index = mp_memo_find(&events->names, name);

    if (index == MP_NONE)
        return add_event(events, name, has_period, at, error);
    if (event_at(events, index)->has_period == has_period)
        return index;
    mp_fail_at(error, MP_ERROR_MALFORMED, at,
               "expected %s period, as in this event's earlier samples, found %s",
               has_period ? "no" : "a", has_period ? "one" : "nothing");
    return MP_NONE;
}

guint32 mp_perf_events_find(MpPerfEvents *events, MpText name, gboolean has_period, MpPosition at,
                            GError **error)
{
    guint32 n_known = events->events->len;
    guint32 index = find_or_add(events, name, has_period, at, error);
    g_autofree char *sum_name = index == n_known ? name_on_all_cores(name) : NULL;

    if (sum_name == NULL)
        return index;

    guint32 sum = find_or_add(events, mp_text(sum_name), has_period, at, error);
    event_at(events, index)->sum = sum;
    return sum != MP_NONE ? index : MP_NONE;
}

gboolean mp_perf_events_add_sample(MpPerfEvents *events, guint32 event, MpSampleBuilder *builder,
                                   gint64 period)
{
    events->samples++;
    for (; event != MP_NONE; event = event_at(events, event)->sum) {
        if (!mp_sample_add_samples(builder, event_at(events, event)->period, period, 1) ||
            !mp_sample_add_cost(builder, event_at(events, event)->samples, 1))
            return FALSE;
    }
    return TRUE;
}

void mp_perf_events_add_lost(MpPerfEvents *events, gint64 count)
{
    events->has_loss |= count != 0;
    if (count > 0)
        events->lost += MIN(count, G_MAXINT64 - events->lost);
}

/* Lower is better. Events that measure time come first, since that is what most people ask. */
static gsize default_rank(const Event *event)
{
    static const char *const PREFERRED[] = { "cycles",     "cpu-cycles", "cpu-clock",
                                             "task-clock", "ref-cycles", "instructions" };
    gsize rank = 0;

    if (event->sum != MP_NONE ||
        (!mp_metric_has(event->samples, MP_COLUMN_NODE) && event->samples->filtered_out == 0))
        return G_N_ELEMENTS(PREFERRED) + (event->sum != MP_NONE ? 2 : 1);
    while (rank < G_N_ELEMENTS(PREFERRED) && !is_event(event->period->name, PREFERRED[rank]))
        rank++;
    return rank;
}

/* Ties go by name: the order and the number of samples change from run to run. */
static void choose_default(const MpPerfEvents *events)
{
    const Event *best = event_at(events, 0);

    for (guint32 i = 1; i < events->events->len; i++) {
        const Event *event = event_at(events, i);
        gsize rank = default_rank(event), best_rank = default_rank(best);

        if (rank != best_rank ? rank < best_rank
                              : strcmp(event->period->name, best->period->name) < 0)
            best = event;
    }
    mp_profile_prefer_metric(events->reading->profile, best->period->name);
}

static void warn_of_loss(const MpPerfEvents *events, const char *path)
{
    MpProfile *profile = events->reading->profile;
    MpNumberText lost, kept;

    if (events->lost == 0 || events->lost > events->samples / 100)
        profile->facts |= MP_FACT_LOST_SAMPLES;
    mp_warn(
        profile->warnings, "lost-samples",
        "%s: perf lost %s sample%s and kept %s, so costs are too low; %s", path,
        events->lost > 0 ? mp_format_grouped(&lost, events->lost).data : "some",
        mp_plural(events->lost), mp_format_grouped(&kept, events->samples).data,
        mp_reading_advice(
            events->reading, "record with a lower frequency (-F) or a larger buffer (-m)",
            "use a machine that is less busy, and --warmup 1, after which mprofc lowers the rate"));
}

void mp_perf_events_finish(MpPerfEvents *events)
{
    const MpReading *reading = events->reading;
    MpProfile *profile = reading->profile;

    profile->source = mp_profile_string(profile, mp_text("perf recording"));
    profile->facts |= MP_FACT_SKIPS_CALLERS;
    if (events->events->len == 0 && reading->damaged == 0)
        add_event(events, mp_text(MP_COUNT), FALSE, (MpPosition){ 0 }, NULL);
    if (events->events->len > 0)
        choose_default(events);
    if (events->has_loss)
        warn_of_loss(events, reading->input != NULL ? reading->input->path : reading->path);
    if (events->samples == 0)
        mp_warn(profile->warnings, MP_WARNING_NO_COST,
                "perf took no samples; the run was too short, or the event never happened");
    else
        mp_sample_warn_if_out_of_range(profile);
}
