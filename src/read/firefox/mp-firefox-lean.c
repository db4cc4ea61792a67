/* Lean's trace.profiler.output. Its samples are weighted with self time, or with heartbeats. */
#include "read/firefox/mp-firefox.h"
#include "read/logs/mp-lean-trace.h"

#include <math.h>

/* The frame around all of the main thread. It is timed by the clock even among heartbeats. */
#define FRONTEND "runFrontend"

#define WEIGHT_PER_HEARTBEAT 1e3

/* Names are "CLASS", "CLASS: TAG" or "CLASS: MESSAGE". */
static void set_categories(MpProfile *profile)
{
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        MpText name = mp_pooled_text(profile->functions[id].symbol);
        const char *colon = mp_text_find(name, ": ");

        profile->functions[id].category =
            mp_profile_string(profile, colon != NULL ? mp_text_between(name.data, colon) : name);
    }
}

static gboolean is_frontend(MpFirefox *file, MpFirefoxThread *thread, guint sample)
{
    guint32 stack = mp_firefox_index(thread, MP_FIREFOX_SAMPLE_STACK, sample);

    return stack != MP_NONE &&
           g_strcmp0(file->builder.profile
                         ->functions[mp_firefox_tables(file, thread)->frames[stack].function]
                         .category,
                     FRONTEND) == 0;
}

/*
 * The file says "ms" for heartbeats too. They show in weights that are all whole heartbeats, and
 * in negative weights of the frontend, for which Lean subtracts heartbeats from a time.
 */
static gboolean is_in_heartbeats(MpFirefox *file)
{
    gboolean has_sign = FALSE;

    for (guint t = 0; t < file->threads->len; t++) {
        MpFirefoxThread *thread = mp_firefox_thread(file, t);

        for (guint i = 0; i < mp_firefox_length(thread, MP_FIREFOX_SAMPLE_STACK); i++) {
            double weight = mp_firefox_weight(thread, i);

            if (is_frontend(file, thread, i))
                has_sign |= weight < 0;
            else if (fmod(weight, WEIGHT_PER_HEARTBEAT) == 0)
                has_sign |= weight != 0;
            else
                return FALSE;
        }
    }
    return has_sign;
}

static void drop_frontend_weights(MpFirefox *file, MpFirefoxThread *thread)
{
    for (guint i = 0; i < mp_firefox_length(thread, MP_FIREFOX_SAMPLE_WEIGHT); i++) {
        if (is_frontend(file, thread, i))
            g_array_index(thread->columns[MP_FIREFOX_SAMPLE_WEIGHT], double, i) = 0;
    }
}

/*
 * The main thread is named after the module, and only names identify threads. Times are since the
 * machine started. Weights are required, so a missing column becomes one that is too short.
 */
static void apply_conventions(MpFirefox *file)
{
    for (guint t = file->threads->len; t-- > 0;) {
        MpFirefoxThread *thread = mp_firefox_thread(file, t);

        if (thread->is_main)
            file->module = thread->name;
        if (thread->columns[MP_FIREFOX_SAMPLE_WEIGHT] == NULL)
            thread->columns[MP_FIREFOX_SAMPLE_WEIGHT] = g_array_new(FALSE, FALSE, sizeof(double));
        thread->pid = thread->tid = NULL;
    }
    file->clock = MP_CLOCK_BOOT;
    file->start_time = 0;
}

gboolean mp_firefox_read_lean(MpFirefox *file, GError **error)
{
    MpProfile *profile = file->builder.profile;

    profile->source = mp_profile_string(profile, mp_text("Lean profile"));
    profile->facts |= MP_FACT_FILES_ARE_MODULES;
    profile->mangling = MP_MANGLING_NONE;
    apply_conventions(file);
    if (!mp_firefox_resolve(file, error))
        return FALSE;
    set_categories(profile);

    gboolean in_heartbeats = is_in_heartbeats(file);
    MpMetric like = mp_lean_trace_metric(in_heartbeats);
    for (guint t = 0; t < file->threads->len && in_heartbeats; t++)
        drop_frontend_weights(file, mp_firefox_thread(file, t));
    if (!mp_firefox_add_samples(
            file, &like, in_heartbeats ? 1 / WEIGHT_PER_HEARTBEAT : MP_NANOSECONDS_PER_MS, error))
        return FALSE;
    mp_sample_warn_if_no_cost(profile, "no sample has any weight; lower trace.profiler.threshold");
    if (profile->n_functions == 1 && mp_metric_has(mp_profile_metric(profile, 0), MP_COLUMN_NODE)) {
        mp_warn(profile->warnings, "no-trace",
                "nothing was traced: set trace.profiler=true, or lower trace.profiler.threshold");
    }
    return TRUE;
}
