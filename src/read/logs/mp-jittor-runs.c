/*
 * A scope is printed at each report() and at exit. Within a run, a block that can be a running
 * total of the one before replaces it. Any other block follows a reset(), and is added.
 *
 * Blocks are taken a report at a time; a report ends where a scope comes again. A new run starts:
 *
 *   - after Jittor's start-up message;
 *   - after the log's first line comes again, if all scopes of the next report start from zero, or
 *     all are as before;
 *   - at equal distances, if each scope has the same number of calls in every report but the times
 *     differ. A program that uses reset() would have fewer calls in its last report.
 */
#include "read/logs/mp-jittor-runs.h"

enum {
    BITS_PER_BUCKET = 5,
    SMALLEST_SHARE = 1000000000 /* shares of the time are kept to one part in this */
};

/* How a block follows the one before it. */
typedef enum {
    CHANGE_FROM_ZERO = 1 << 0, /* no evidence either way */
    CHANGE_NONE = 1 << 1,
    CHANGE_GREW = 1 << 2,
    CHANGE_RESTARTED = 1 << 3,
} Change;

typedef struct {
    MpJittorBlock latest;   /* not in the profile yet; its scope is MP_NONE if there is none */
    MpJittorBlock repeated; /* the last block that was the same as the one before */
    gint64 first_calls;
    gint64 n_blocks, n_added;
    gboolean has_calls, in_report;
} Scope;

struct MpJittorRuns {
    MpLog *log;
    MpMetric *metric;
    GHashTable *scopes;                     /* by MpFunctionId */
    GPtrArray *open;                        /* the scopes that the current run has printed */
    GArray *report;                         /* the blocks of the current report */
    gboolean may_have_started, has_started; /* since the report before that */
    gint64 n_runs;
    gboolean calls_vary, is_ambiguous;
};

MpJittorRuns *mp_jittor_runs_new(MpLog *log)
{
    MpJittorRuns *runs = g_new0(MpJittorRuns, 1);

    runs->log = log;
    runs->scopes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    runs->open = g_ptr_array_new();
    runs->report = g_array_new(FALSE, FALSE, sizeof(MpJittorBlock));
    return runs;
}

void mp_jittor_runs_free(MpJittorRuns *runs)
{
    g_hash_table_unref(runs->scopes);
    g_ptr_array_unref(runs->open);
    g_array_unref(runs->report);
    g_free(runs);
}

static Scope *find_scope(const MpJittorRuns *runs, MpFunctionId id)
{
    return g_hash_table_lookup(runs->scopes, GUINT_TO_POINTER(id));
}

static Change compare_blocks(const MpJittorBlock *earlier, const MpJittorBlock *later)
{
    if (earlier->calls == 0)
        return CHANGE_FROM_ZERO;
    if (later->time < earlier->time || later->work < earlier->work ||
        (later->calls == earlier->calls && later->time != earlier->time))
        return CHANGE_RESTARTED;
    for (int i = 0; i < MP_JITTOR_BUCKETS; i++) {
        gint64 more_calls = later->bucket_calls[i] - earlier->bucket_calls[i];
        gint64 time = earlier->bucket_times[i];
        gboolean last_fits = more_calls > 0 ? later->last_calls[i] > earlier->calls
                                            : later->last_calls[i] == earlier->last_calls[i];
        gint64 tolerance = time / MP_JITTOR_ROUNDING_PARTS + later->time / SMALLEST_SHARE + 2;

        if (more_calls < 0 || !last_fits || later->bucket_times[i] < time - tolerance)
            return CHANGE_RESTARTED;
    }
    return later->calls > earlier->calls ? CHANGE_GREW : CHANGE_NONE;
}

static void add_to_profile(MpJittorRuns *runs, Scope *scope, const MpJittorBlock *block)
{
    MpProfile *profile = runs->log->profile;
    MpFunctionId id = block->scope;
    gboolean fits = mp_metric_add(runs->metric, MP_COLUMN_SELF, id, block->time) &&
                    mp_profile_add_entries(profile, id, block->calls) &&
                    (block->work < 0 || mp_profile_add_work(profile, id, block->work, mp_text("")));

    for (int i = 0; i < MP_JITTOR_BUCKETS && block->calls > 0 && fits; i++) {
        MpBucket bucket = {
            .low = i > 0 ? (gint64)1 << (BITS_PER_BUCKET * i) : 0,
            .high =
                i + 1 < MP_JITTOR_BUCKETS ? (gint64)1 << (BITS_PER_BUCKET * (i + 1)) : MP_UNKNOWN,
            .calls = block->bucket_calls[i],
            .time = block->bucket_times[i],
            .last_call = block->last_calls[i] > 0 ? block->last_calls[i] : MP_UNKNOWN,
        };

        fits = mp_histogram_add(mp_function_details(&profile->functions[id])->latency, bucket);
    }
    scope->n_added++;
    mp_log_check_overflow(runs->log, fits);
}

static void end_run(MpJittorRuns *runs)
{
    runs->n_runs += runs->open->len > 0 ? 1 : 0;
    for (guint i = 0; i < runs->open->len; i++) {
        Scope *scope = runs->open->pdata[i];

        add_to_profile(runs, scope, &scope->latest);
        scope->latest = (MpJittorBlock){ .scope = MP_NONE };
    }
    g_ptr_array_set_size(runs->open, 0);
}

static void end_report(MpJittorRuns *runs)
{
    const MpJittorBlock *blocks = (const MpJittorBlock *)runs->report->data;
    Change changes = 0;

    if (runs->report->len == 0)
        return;
    for (guint i = 0; i < runs->report->len && runs->may_have_started; i++)
        changes |= compare_blocks(&find_scope(runs, blocks[i].scope)->latest, &blocks[i]);
    changes &= ~(Change)CHANGE_FROM_ZERO;
    if (runs->has_started || changes == CHANGE_NONE || changes == CHANGE_RESTARTED)
        end_run(runs);

    for (guint i = 0; i < runs->report->len; i++) {
        Scope *scope = find_scope(runs, blocks[i].scope);
        Change change = compare_blocks(&scope->latest, &blocks[i]);

        if (scope->latest.scope == MP_NONE)
            g_ptr_array_add(runs->open, scope);
        else
            runs->is_ambiguous = TRUE;
        if (change == CHANGE_RESTARTED)
            add_to_profile(runs, scope, &scope->latest);
        if (change == CHANGE_NONE)
            scope->repeated = blocks[i];
        scope->latest = blocks[i];
        scope->in_report = FALSE;
    }
    g_array_set_size(runs->report, 0);
    runs->may_have_started = runs->has_started = FALSE;
}

void mp_jittor_runs_add_block(MpJittorRuns *runs, const MpJittorBlock *block)
{
    Scope *scope = find_scope(runs, block->scope);

    if (scope == NULL) {
        runs->metric = mp_log_time_metric(runs->log, "Jittor");
        scope = g_new(Scope, 1);
        *scope = (Scope){ .latest.scope = MP_NONE, .first_calls = block->calls };
        g_hash_table_insert(runs->scopes, GUINT_TO_POINTER(block->scope), scope);
    }
    if (scope->in_report)
        end_report(runs);
    scope->in_report = TRUE;
    scope->has_calls |= block->calls > 0;
    scope->n_blocks++;
    runs->calls_vary |= block->calls != scope->first_calls;
    g_array_append_val(runs->report, *block);
}

void mp_jittor_runs_note_start(MpJittorRuns *runs, gboolean is_certain)
{
    end_report(runs);
    runs->may_have_started = TRUE;
    runs->has_started |= is_certain;
}

/* The last rule above. A scope whose printed time was the same in two runs has been added once. */
static void count_equal_runs(MpJittorRuns *runs, const GList *scopes)
{
    gint64 n_blocks = ((const Scope *)scopes->data)->n_blocks;
    gint64 n_runs = 1;

    for (const GList *item = scopes; item != NULL; item = item->next) {
        const Scope *scope = item->data;

        if (scope->n_blocks != n_blocks)
            return;
        n_runs = MAX(n_runs, scope->n_added);
    }
    while (n_blocks % n_runs != 0)
        n_runs++;
    for (const GList *item = scopes; item != NULL; item = item->next) {
        Scope *scope = item->data;

        while (scope->n_added < n_runs && scope->repeated.calls > 0)
            add_to_profile(runs, scope, &scope->repeated);
    }
    runs->n_runs = n_runs;
    runs->is_ambiguous &= n_runs < n_blocks;
}

void mp_jittor_runs_finish(MpJittorRuns *runs)
{
    MpProfile *profile = runs->log->profile;
    g_autoptr(GList) scopes = g_hash_table_get_values(runs->scopes);
    guint used = 0;

    end_report(runs);
    end_run(runs);
    if (scopes != NULL && !runs->calls_vary)
        count_equal_runs(runs, scopes);
    profile->runs = MAX(profile->runs, runs->n_runs);

    for (const GList *item = scopes; item != NULL; item = item->next)
        used += ((const Scope *)item->data)->has_calls ? 1 : 0;
    if (used > 1) {
        mp_warn(profile->warnings, "nested-scopes",
                "a scope's time includes any scope inside it, and the log does not show which "
                "nest, so the total may exceed the run");
    }
    if (runs->is_ambiguous) {
        mp_warn(profile->warnings, "repeated-scopes",
                "a scope is printed more than once in a run: a block that can be a running total "
                "replaces the one before, and any other is added");
    }
}
