/* The Firefox Profiler's processed format, as samply and the Profiler itself write it. */
#include "read/firefox/mp-firefox.h"
#include "read/mp-readers.h"

#define MIN_DATE_MS 1e12 /* in 2001 */

static const struct {
    const char *weight_type;
    MpMetric metric;
    double factor;
} WEIGHTS[] = {
    { "samples",
      { "samples", { MP_COUNT }, MP_KIND_SAMPLED, .evidence = MP_EVIDENCE_STACKS, .period = 1 },
      1 },
    { "tracing-ms",
      { "trace", { MP_NANOSECONDS }, MP_KIND_TIMED, .evidence = MP_EVIDENCE_STACKS },
      MP_NANOSECONDS_PER_MS },
    { "bytes", { "bytes", { MP_BYTES }, MP_KIND_SAMPLED, .evidence = MP_EVIDENCE_STACKS }, 1 },
};

/* The keys that tell the format may be cut off. */
static gboolean recognise(MpText head)
{
    return mp_text_has_prefix(head, "{\"libs\":[],\"meta\"");
}

/* Finds the row of WEIGHTS that all threads with samples agree on. */
static gboolean find_weights(const MpFirefox *file, gsize *out_row, GError **error)
{
    gboolean is_known = FALSE;

    for (guint t = 0; t < file->threads->len; t++) {
        const MpFirefoxThread *thread = mp_firefox_thread(file, t);
        const char *type = thread->weight_type != NULL ? thread->weight_type : "samples";
        gsize row = 0;

        if (mp_firefox_length(thread, MP_FIREFOX_SAMPLE_STACK) == 0)
            continue;
        while (row < G_N_ELEMENTS(WEIGHTS) && strcmp(WEIGHTS[row].weight_type, type) != 0)
            row++;
        if (row == G_N_ELEMENTS(WEIGHTS))
            return mp_fail_expected(error, thread->end,
                                    "a weightType of samples, tracing-ms or bytes", mp_text(type));
        if (is_known && row != *out_row)
            return mp_fail_expected(error, thread->end,
                                    "the same weightType as in the first thread", mp_text(type));
        *out_row = row;
        is_known = TRUE;
    }
    return TRUE;
}

static gboolean read_general(MpFirefox *file, GError **error)
{
    MpProfile *profile = file->builder.profile;
    gsize row = 0;

    profile->source = mp_profile_string(profile, mp_text("Firefox Profiler profile"));
    file->clock = file->start_time > MIN_DATE_MS ? MP_CLOCK_WALL : MP_CLOCK_NONE;
    if (!mp_firefox_resolve(file, error) || !find_weights(file, &row, error) ||
        !mp_firefox_add_samples(file, &WEIGHTS[row].metric, WEIGHTS[row].factor, error))
        return FALSE;
    mp_sample_warn_if_no_cost(profile, "no sample has any weight");
    return TRUE;
}

static gboolean read_firefox(MpReading *reading, GError **error)
{
    g_autoptr(GArray) libraries = g_array_new(FALSE, FALSE, sizeof(MpFirefoxLibrary));
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(MpFirefoxThread));
    MpFirefox file = { reading, mp_sample_builder(reading), .libraries = libraries,
                       .threads = threads };

    g_array_set_clear_func(threads, mp_firefox_thread_clear);

    gboolean done =
        mp_firefox_parse(&file, error) &&
        (g_strcmp0(file.product, "lean") == 0 ? mp_firefox_read_lean : read_general)(&file, error);
    mp_firefox_thread_clear(&file.shared);
    g_clear_pointer(&file.symbolizer, mp_symbolizer_free);
    mp_sample_builder_clear(&file.builder);
    return done;
}

const MpReader mp_firefox_reader = {
    "firefox", recognise, read_firefox, .supports = MP_SUPPORTS_TIME | MP_SUPPORTS_SYMFS,
    MP_JSON_PATHS("meta.preprocessedProfileVersion", "meta.markerSchema", "shared.stackTable",
                  "threads[].frameTable", "threads[].stackTable", "threads[].stringArray")
};
