/*
 * A first pass over the trees finds the functions and metrics, which the file must declare first.
 * It also fixes each tree's last node, so that what a running thread adds later is left out.
 */
#include "mprec-profile.h"

#include "mprec-identity.h"
#include "mprec-overhead.h"

#include <string.h>

enum {
    MAX_COLUMNS = N_METRICS + MAX_COUNTED_METRICS
};

typedef struct {
    const Recording *recording;
    Text *out;
    Arena arena;
    Identities identities;
    const char *columns[MAX_COLUMNS]; /* the metrics' names: first the clocks, then the counters */
    size_t n_clocks;
    size_t n_columns;
    uint64_t costs[MAX_COLUMNS];
    size_t n_costs; /* those after these are 0 */
    uint64_t calls[N_SCOPE_KINDS];
    bool has_lost[N_LOSSES];
    uint32_t n_ids;
    bool has_anything;
} Writer;

static Node *next_to_write(const Thread *thread, const Node *node)
{
    return node != thread->last_to_write ? node->next : NULL;
}

/* Returns n_columns if no counter has that name. */
static size_t find_column(const Writer *writer, const char *name)
{
    size_t column = writer->n_clocks;

    while (column < writer->n_columns && strcmp(writer->columns[column], name) != 0)
        column++;
    return column;
}

static void collect_counts(Writer *writer, const Node *node)
{
    for (const Count *count = node->counts; count != NULL; count = count->next) {
        const char *name = count->metric->name;

        writer->has_anything = true;
        if (find_column(writer, name) < writer->n_columns)
            continue;
        if (writer->n_columns == MAX_COLUMNS || strcmp(name, mprec_metric_names[WALL_CLOCK]) == 0 ||
            strcmp(name, mprec_metric_names[CPU_CLOCK]) == 0)
            writer->has_lost[LOST_COUNTS] = true;
        else
            writer->columns[writer->n_columns++] = name;
    }
}

static void collect_thread(Writer *writer, Thread *thread)
{
    Tree *tree = &thread->tree;

    thread->last_to_write = &tree->root;
    for (Node *node = tree->root.next; node != NULL; node = node->next) {
        node->function->identity = NULL;
        node->function->corrections = NULL;
        thread->last_to_write = node;
    }
    for (Node *node = &tree->root; (node = next_to_write(thread, node)) != NULL;) {
        if (node->function->identity == NULL)
            mprec_identities_add(&writer->identities, node->function);
        writer->calls[node->kind] += node->calls;
        writer->has_anything = true;
        collect_counts(writer, node);
    }
    collect_counts(writer, &tree->root);
    collect_counts(writer, &tree->unattributed);
    for (Loss loss = 0; loss < N_LOSSES; loss++)
        writer->has_lost[loss] |= tree->has_lost[loss];
}

static void collect(Writer *writer, Thread *threads)
{
    for (Metric metric = METRIC_TIME; metric < N_METRICS; metric++) {
        if (!mprec_settings.measures[metric])
            continue;
        writer->columns[writer->n_columns++] = mprec_metric_names[metric];
        writer->n_clocks += metric < METRIC_ALLOCATED_BYTES;
    }
    for (Thread *thread = threads; thread != NULL; thread = thread->next) {
        if (!thread->is_discarded)
            collect_thread(writer, thread);
    }
    mprec_identities_look_up(&writer->identities);
}

static void put_losses(const Writer *writer)
{
    static const char *const records[N_LOSSES] = {
        [LOST_TO_RECURSION] =
            "\nwarning\tmerged-recursion\tstacks inside recursion were merged, so trees, filters "
            "and the costs of arcs are approximate there; calls and each function's costs are not "
            "affected",
        [LOST_TO_MAX_CONTEXTS] =
            "\nwarning\ttoo-many-contexts\ta thread had more calling contexts than "
            "MPROFC_MAX_CONTEXTS allows, so trees, filters and the costs of arcs are approximate; "
            "calls and each function's costs are not affected",
        [LOST_TO_MEMORY] =
            "\nfact\tdamaged\nwarning\trecorder-out-of-memory\tthe recorder ran out of memory; "
            "some calls were not counted, and their cost went to the nearest recorded context",
        [LOST_COUNTS] = "\nwarning\tcounts-dropped\tsome counts were dropped: a program can have "
                        "256 metrics of its own, and none called time or cpu-time",
    };

    for (Loss loss = 0; loss < N_LOSSES; loss++) {
        if (writer->has_lost[loss])
            mprec_text_add(writer->out, records[loss]);
    }
}

static void put_warnings(const Writer *writer)
{
    const Identity *nameless = writer->identities.first;
    Text *out = writer->out;

    put_losses(writer);
    while (nameless != NULL && nameless->symbol != NULL)
        nameless = nameless->next;
    if (nameless != NULL)
        mprec_put(out, "\nwarning\tno-symbols\tsome functions are named by their address, since "
                       "their file was stripped, replaced or unreadable");
    if (mprec_settings.error[0] != '\0')
        mprec_put(out, "\nwarning\tbad-setting\t%s", mprec_settings.error);
    if (!writer->has_anything && !writer->recording->is_placeholder)
        mprec_put(out, "\nwarning\tno-cost\tno scope was opened while recording was on; use "
                       "MPROFC_SCOPE, or compile with -finstrument-functions");
}

static void put_picoseconds(Text *out, const char *key, uint64_t picoseconds)
{
    unsigned fraction = (unsigned)(picoseconds % 1000);

    mprec_put(out, "\t%s=%ju.%u%u%u", key, picoseconds / 1000, fraction / 100, fraction / 10 % 10,
              fraction % 10);
}

static void put_metrics(const Writer *writer)
{
    Overhead overhead = mprec_overhead_measure(writer->calls);
    Text *out = writer->out;

    for (size_t column = 0; column < writer->n_columns; column++) {
        const char *name = writer->columns[column];

        mprec_put(out, "\nmetric\t%s", name);
        if (column < writer->n_clocks) {
            Clock clock = name == mprec_metric_names[WALL_CLOCK] ? WALL_CLOCK : CPU_CLOCK;

            mprec_put(out, "\tnanoseconds\ttimed\tstacks");
            put_picoseconds(out, "overhead", overhead.own[clock]);
            put_picoseconds(out, "caller-overhead", overhead.caller[clock]);
        } else {
            bool is_bytes = strcmp(name, mprec_metric_names[METRIC_ALLOCATED_BYTES]) == 0;

            mprec_put(out, "\t%s\texact\tstacks", is_bytes ? "bytes" : "count");
        }
        if (name == mprec_metric_names[mprec_settings.default_metric])
            mprec_put(out, "\tdefault=1");
    }
}

static void put_function(Text *out, const Identity *identity)
{
    const Function *function = identity->function;
    bool is_scope = function->address == NULL;

    if (identity->symbol != NULL)
        mprec_put(out, "\nfunction\t%u\t%s", identity->id, identity->symbol);
    else
        mprec_put(out, "\nfunction\t%u\t0x%jx", identity->id,
                  (uintmax_t)mprec_function_offset(function));
    if (identity->n_same_name > 0)
        mprec_put(out, "\t%u", identity->n_same_name + 1);
    else
        mprec_put(out, "\t%s", is_scope ? function->names.variant : "");
    mprec_put(out, "\t%s\t%s\t%s", identity->file, mprec_function_object(function),
              is_scope ? function->names.category : "");
}

static void put_number_or_unknown(Text *out, bool is_known, uint64_t number)
{
    mprec_put(out, is_known ? "\t%ju" : "\t-", number);
}

static void put_details(Text *out, const Function *function)
{
    const unsigned n_buckets = N_OCTAVES * BUCKETS_PER_OCTAVE;
    const Identity *identity = function->identity;
    const char *unit = function->work_unit;

    if (unit != NULL)
        mprec_put(out, "\nwork\t%u\t%ju\t%s", identity->id, function->work, unit);
    for (unsigned index = 0; index < n_buckets; index++) {
        const Bucket *octave = function->octaves[index / BUCKETS_PER_OCTAVE];
        const Bucket *bucket = octave != NULL ? &octave[index % BUCKETS_PER_OCTAVE] : NULL;

        if (bucket == NULL || bucket->calls == 0)
            continue;
        mprec_put(out, "\nbucket\t%u\t%ju", identity->id, mprec_bucket_low(index));
        put_number_or_unknown(out, index + 1 < n_buckets, mprec_bucket_low(index + 1));
        mprec_put(out, "\t%ju\t%ju", bucket->calls, bucket->time);
        /* Each thread numbers its own calls. */
        put_number_or_unknown(out, !identity->is_in_many_trees, bucket->last_call);
    }
}

/* Sets the writer's costs to @times, of which it takes the measured clocks, and @counts. */
static void gather_costs(Writer *writer, const uint64_t times[N_CLOCKS], const Count *counts)
{
    size_t column = 0;

    memset(writer->costs, 0, writer->n_columns * sizeof writer->costs[0]);
    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++) {
        if (mprec_settings.measures[clock])
            writer->costs[column++] = times[clock];
    }
    for (const Count *count = counts; count != NULL; count = count->next) {
        if ((column = find_column(writer, count->metric->name)) < writer->n_columns)
            writer->costs[column] = count->amount;
    }
    writer->n_costs = writer->n_columns;
    while (writer->n_costs > 0 && writer->costs[writer->n_costs - 1] == 0)
        writer->n_costs--;
}

static void put_node_costs(Writer *writer, const Thread *thread, const Node *node)
{
    uint64_t times[N_CLOCKS] = { 0 };

    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS && node != &thread->tree.root; clock++) {
        times[clock] = node->times[clock];
        times[clock] += mprec_thread_pending_time(thread, node, clock);
    }
    gather_costs(writer, times, node->counts);
    for (size_t column = 0; column < writer->n_costs; column++)
        mprec_put(writer->out, "\t%ju", writer->costs[column]);
}

/* A reader will give the writer's costs to each function on the path of @node. This notes that. */
static void subtract_from_path(Writer *writer, const Node *node)
{
    for (node = node->anchor; node->function != NULL; node = node->parent->anchor) {
        uint64_t **corrections = &node->function->corrections;

        if (*corrections == NULL)
            *corrections = mprec_arena_alloc(&writer->arena, writer->n_columns * sizeof(uint64_t));
        writer->out->failed |= *corrections == NULL;
        for (size_t column = 0; column < writer->n_costs && *corrections != NULL; column++)
            (*corrections)[column] -= writer->costs[column];
    }
}

/* What merged nodes really added to the inclusive cost of @function, less what their paths add. */
static void put_correction(Writer *writer, const Thread *thread, const Function *function)
{
    const MergedCost *merged = &function->merged;
    const Node *current = thread->current;
    uint64_t times[N_CLOCKS];
    bool is_needed = false;

    for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++) {
        times[clock] = merged->times[clock];
        if (merged->outermost == NULL)
            continue;
        times[clock] += mprec_clock_span(merged->at_entry[clock], thread->merged_time[clock]);
        times[clock] += current->is_merged ? mprec_thread_pending_time(thread, current, clock) : 0;
    }
    gather_costs(writer, times, merged->counts);
    for (size_t column = 0; column < writer->n_columns; column++) {
        writer->costs[column] += function->corrections != NULL ? function->corrections[column] : 0;
        is_needed |= writer->costs[column] != 0;
    }
    if (!is_needed)
        return;
    mprec_put(writer->out, "\ncorrection\t%u", function->identity->id);
    for (size_t column = 0; column < writer->n_columns; column++) {
        uint64_t cost = writer->costs[column];

        mprec_put(writer->out, cost > INT64_MAX ? "\t-%ju" : "\t%ju",
                  cost > INT64_MAX ? -cost : cost);
    }
}

static void put_frameless(Writer *writer, const Thread *thread, const Node *node)
{
    mprec_put(writer->out, "\nframeless\t%u", thread->tree.root.id);
    put_node_costs(writer, thread, node);
}

static void put_thread(Writer *writer, Thread *thread)
{
    Tree *tree = &thread->tree;
    Text *out = writer->out;

    tree->root.id = ++writer->n_ids;
    mprec_put(out, "\nroot\t%u\tthread\t%s", tree->root.id, thread->name);
    if (writer->recording->process != NULL)
        mprec_put(out, "\tprocess\t%s", writer->recording->process);
    if (tree->root.counts != NULL)
        put_frameless(writer, thread, &tree->root);
    if (tree->has_lost[LOST_TO_MEMORY])
        put_frameless(writer, thread, &tree->unattributed);
    for (Node *node = &tree->root; (node = next_to_write(thread, node)) != NULL;) {
        node->id = ++writer->n_ids;
        mprec_put(out, "\nnode\t%u\t%u\t%u\t%ju", node->id, node->parent->id,
                  node->function->identity->id, node->calls);
        put_node_costs(writer, thread, node);
        if (node->is_merged)
            subtract_from_path(writer, node);
    }

    /* Clearing a function's identity marks its details as written. */
    for (Node *node = &tree->root; (node = next_to_write(thread, node)) != NULL;) {
        if (node->function->identity != NULL) {
            put_details(out, node->function);
            put_correction(writer, thread, node->function);
        }
        node->function->identity = NULL;
    }
}

static void put_profile(Writer *writer, Thread *threads)
{
    Text *out = writer->out;

    mprec_put(out, "source\trecording\ncounts-calls");
    put_warnings(writer);
    put_metrics(writer);
    for (const Identity *identity = writer->identities.first; identity != NULL;
         identity = identity->next)
        put_function(out, identity);
    for (Thread *thread = threads; thread != NULL; thread = thread->next) {
        if (!thread->is_discarded)
            put_thread(writer, thread);
    }
    mprec_put(out, "\nend\n");
}

bool mprec_profile_format(const Recording *recording, Text *out)
{
    Writer *writer = mprec_pages_new(sizeof *writer);

    out->failed |= writer == NULL;
    if (writer == NULL)
        return true;
    writer->out = out;
    writer->recording = recording;
    writer->has_lost[LOST_TO_MEMORY] = recording->lost_a_thread;
    collect(writer, recording->threads);
    out->failed |= writer->identities.failed;
    if (!out->failed)
        put_profile(writer, recording->threads);

    bool has_anything = writer->has_anything;
    mprec_arena_clear(&writer->arena);
    mprec_identities_clear(&writer->identities);
    mprec_pages_free(writer, sizeof *writer);
    return has_anything;
}
