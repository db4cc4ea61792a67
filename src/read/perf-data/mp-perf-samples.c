#include "read/perf-data/mp-perf-samples.h"

#include "read/perf-data/mp-perf-locations.h"
#include "read/perf-data/mp-perf-queue.h"
#include "read/stacks/mp-perf-events.h"
#include "read/stacks/mp-perf-quality.h"

/* What a counter had counted at its last sample. */
typedef struct {
    guint64 id;
    guint32 tid; /* 0 unless each thread counts for itself */
    guint64 value;
} Count;

typedef struct {
    MpReading *reading;
    const MpRecording *recording;
    const MpPerfScan *scan;
    MpPerfTasks *tasks;
    MpPerfQueue *queue;
    MpPerfLocations *locations;
    MpSampleBuilder builder;
    MpPerfEvents events;
    guint32 *event_of_attr; /* MP_NONE until it has a sample */
    MpPerfQuality quality;
    GArray *counts;
    MpIndex count_index;
    guint64 ordinal;
} Samples;

static gboolean add_weight(Samples *samples, const MpPerfAttr *attr, guint64 period, MpPosition at,
                           GError **error)
{
    guint32 *event = &samples->event_of_attr[attr->index];

    if (*event == MP_NONE)
        *event = mp_perf_events_find(&samples->events, mp_text(attr->name), TRUE, at, error);
    if (*event == MP_NONE)
        return FALSE;
    return (period <= G_MAXINT64 && mp_perf_events_add_sample(&samples->events, *event,
                                                              &samples->builder, (gint64)period)) ||
           mp_fail_overflow(error, at);
}

/* How much @counter has grown since its last sample. */
static guint64 take_growth(Samples *samples, MpPerfCounter counter, guint32 tid)
{
    guint32 hash = mp_hash_pair(counter.id, tid);
    MpProbe probe = mp_index_probe(&samples->count_index, hash);

    for (guint32 index; mp_index_next(&samples->count_index, &probe, &index);) {
        Count *count = &g_array_index(samples->counts, Count, index);
        guint64 before = count->value;

        if (count->id == counter.id && count->tid == tid) {
            count->value = counter.value;
            return counter.value - (before <= counter.value ? before : 0);
        }
    }
    mp_index_insert(&samples->count_index, hash, samples->counts->len);
    g_array_append_vals(samples->counts, &(Count){ counter.id, tid, counter.value }, 1);
    return counter.value;
}

/* With `-e '{a,b}:S'`, a sample of the first event reads the counters of all. */
static gboolean add_counters(Samples *samples, const MpQueuedSample *queued, GError **error)
{
    const MpPerfSample *sample = &queued->sample;
    MpCursor counters = mp_perf_cursor(samples->recording, sample->counters);

    while (mp_cursor_left(&counters) > 0) {
        MpPerfCounter counter = mp_perf_take_counter(sample->attr, &counters);
        const MpPerfAttr *attr = mp_recording_find_attr(samples->recording, counter.id);
        guint64 growth =
            take_growth(samples, counter, sample->attr->is_inherited ? sample->tid : 0);

        if (attr != NULL && growth > 0 && !add_weight(samples, attr, growth, queued->at, error))
            return FALSE;
    }
    return TRUE;
}

/* An unwinder that is lost may be in start-up code that has no rules, so the names decide. */
static MpStackState state_of(const MpQueuedSample *queued)
{
    const MpPerfChain *chain = &queued->chain;

    if (chain->is_unwound && chain->unwound == MP_UNWOUND_WHOLE)
        return MP_STACK_WHOLE;
    if (chain->is_unwound && chain->unwound == MP_UNWOUND_STACK_END && queued->sample.is_stack_full)
        return MP_STACK_COPY_TOO_SMALL;
    return (queued->sample.attr->fields & MP_PERF_HAS_CALLCHAIN) != 0 ? MP_STACK_UNCHECKED
                                                                      : MP_STACK_NO_CHAIN;
}

static gboolean place(Samples *samples, const MpQueuedSample *queued, const guint64 *addresses,
                      GError **error)
{
    const MpPerfChain *chain = &queued->chain;
    MpSampleBuilder *builder = &samples->builder;

    addresses += chain->first;
    mp_sample_begin(builder);
    if (!mp_perf_locations_push(samples->locations, queued->task.kernel, addresses, chain->n_kernel,
                                builder) ||
        !mp_perf_locations_push(samples->locations, queued->task.user, addresses + chain->n_kernel,
                                chain->count - chain->n_kernel, builder))
        return mp_fail_too_deep(error, queued->at);
    mp_sample_place(builder, queued->task.root);
    mp_perf_quality_count(&samples->quality, builder->node, state_of(queued));
    return TRUE;
}

static gboolean add_sample(const MpQueuedSample *queued, const guint64 *addresses, gpointer data,
                           GError **error)
{
    Samples *samples = data;
    const MpPerfSample *sample = &queued->sample;

    if (!queued->is_wanted)
        mp_sample_leave_out(&samples->builder);
    else if (!place(samples, queued, addresses, error))
        return FALSE;
    if (sample->counters.len > 0 && (sample->attr->read_fields & MP_PERF_READ_ID) != 0)
        return add_counters(samples, queued, error);
    return add_weight(samples, sample->attr, sample->period, queued->at, error);
}

static gboolean set_time(Samples *samples, guint64 time)
{
    const MpRecording *recording = samples->recording;
    guint64 real_time = CLAMP(time, samples->scan->first_time, samples->scan->last_time);

    return samples->scan->first_time == 0 ||
           mp_sample_set_time(&samples->builder,
                              recording->has_wall_clock ? MP_CLOCK_WALL : MP_CLOCK_BOOT,
                              (gint64)MIN(real_time + recording->to_wall_clock, G_MAXINT64));
}

static gboolean queue_sample(Samples *samples, MpPerfRecord *record, GError **error)
{
    MpQueuedSample queued;
    GError *damage = NULL;

    if (!mp_perf_sample_parse(samples->recording, record, &queued.sample, &damage))
        return mp_reading_skip(samples->reading, damage, error);
    queued.at = record->at;
    queued.is_wanted = set_time(samples, queued.sample.time);
    if (queued.is_wanted) {
        queued.task = mp_perf_tasks_find(
            samples->tasks, &queued.sample,
            samples->scan->is_timed ? queued.sample.time : samples->ordinal, &samples->builder);
    }
    return mp_perf_queue_add(samples->queue, &queued, error);
}

/* The first pass has reported any damage that hides the next record. */
static gboolean read_part(Samples *samples, const MpRecordingPart *part, GError **error)
{
    g_autoptr(MpPerfRecords) records = mp_perf_records_new(part, samples->recording->big_endian,
                                                           samples->reading->options->progress);
    g_autoptr(GError) failure = NULL;

    for (MpPerfRecord record; mp_perf_records_next(records, &record, &failure);
         samples->ordinal++) {
        if (record.type == MP_PERF_SAMPLE && !queue_sample(samples, &record, error))
            return FALSE;
    }
    if (failure == NULL || (samples->reading->profile->facts & MP_FACT_CUT) != 0)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

static gboolean read_parts(Samples *samples, GError **error)
{
    const GArray *parts = samples->recording->parts;
    const char *path = samples->reading->input->path;

    if (samples->reading->options->time.text != NULL && samples->scan->first_time == 0) {
        return mp_fail(error, MP_ERROR_USAGE,
                       "%s: --time needs samples with times, and these have none; record with -T",
                       path);
    }
    set_time(samples, samples->scan->first_time);
    for (guint i = 0; i < parts->len; i++) {
        if (!read_part(samples, &g_array_index(parts, MpRecordingPart, i), error))
            return FALSE;
    }
    if (!mp_perf_queue_finish(samples->queue, error))
        return FALSE;
    mp_perf_events_add_lost(&samples->events, (gint64)samples->scan->lost);
    mp_perf_events_finish(&samples->events);
    mp_perf_quality_warn(&samples->quality, path, samples->reading);
    return TRUE;
}

gboolean mp_perf_read_samples(MpReading *reading, const MpChainContext *context,
                              MpSymbolizer *symbolizer, GError **error)
{
    guint jobs = mp_read_jobs(reading->options);
    guint n_attrs = context->recording->attrs->len;
    Samples samples = {
        .reading = reading,
        .recording = context->recording,
        .scan = context->scan,
        .tasks = mp_perf_tasks_new(context->scan->changes, symbolizer),
        .locations = mp_perf_locations_new(reading->profile),
        .builder = mp_sample_builder(reading),
        .events = mp_perf_events(reading),
        .event_of_attr = g_new(guint32, n_attrs),
        .quality.is_perf_data = TRUE,
        .counts = g_array_new(FALSE, FALSE, sizeof(Count)),
    };

    for (guint i = 0; i < n_attrs; i++)
        samples.event_of_attr[i] = MP_NONE;
    samples.queue =
        mp_perf_queue_new(context, context->scan->has_stacks ? jobs - 1 : 0, add_sample, &samples);

    gboolean done = read_parts(&samples, error);
    mp_perf_queue_free(samples.queue);
    mp_perf_tasks_free(samples.tasks);
    mp_perf_locations_free(samples.locations);
    mp_sample_builder_clear(&samples.builder);
    mp_perf_events_clear(&samples.events);
    g_free(samples.event_of_attr);
    mp_perf_quality_clear(&samples.quality);
    g_array_unref(samples.counts);
    mp_index_clear(&samples.count_index);
    return done;
}
