#include "read/perf-data/mp-perf-queue.h"

enum {
    BATCH_SAMPLES = 256,
    BATCH_BYTES = 1 << 20, /* a batch is sent off when the largest record would not fit */
    MAX_THREADS = 8,       /* the thread that reads cannot keep more busy */
};

typedef struct {
    MpQueuedSample samples[BATCH_SAMPLES];
    guint count;
    guint8 bytes[BATCH_BYTES];
    gsize used;
    GArray *addresses;
    gboolean is_running; /* guarded by the queue's lock */
} Batch;

struct MpPerfQueue {
    MpChainContext context;
    MpSampleFunc func;
    gpointer data;
    Batch *batches; /* a ring */
    guint n_batches;
    Batch *filling;
    GThreadPool *pool;      /* or NULL */
    GAsyncQueue *unwinders; /* those not in use: no more than threads, so their caches stay warm */
    GMutex lock;
    GCond finished;
};

static void build_chains(gpointer item, gpointer data)
{
    Batch *batch = item;
    MpPerfQueue *queue = data;
    MpUnwinder *unwinder = g_async_queue_try_pop(queue->unwinders);

    if (unwinder == NULL)
        unwinder = mp_unwinder_new();
    g_array_set_size(batch->addresses, 0);
    for (MpQueuedSample *queued = batch->samples; queued < batch->samples + batch->count;
         queued++) {
        if (queued->is_wanted)
            queued->chain = mp_perf_chain_build(&queue->context, &queued->sample, queued->task.user,
                                                unwinder, batch->addresses);
    }
    g_async_queue_push(queue->unwinders, unwinder);
    g_mutex_lock(&queue->lock);
    batch->is_running = FALSE;
    g_cond_signal(&queue->finished);
    g_mutex_unlock(&queue->lock);
}

MpPerfQueue *mp_perf_queue_new(const MpChainContext *context, guint threads, MpSampleFunc func,
                               gpointer data)
{
    MpPerfQueue *queue = g_new(MpPerfQueue, 1);

    *queue = (MpPerfQueue){ *context, func, data, .n_batches = 1 };
    queue->unwinders = g_async_queue_new_full((GDestroyNotify)mp_unwinder_free);
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->finished);
    if (threads > 0) {
        queue->pool =
            g_thread_pool_new(build_chains, queue, (int)MIN(threads, MAX_THREADS), TRUE, NULL);
        queue->n_batches += 2 * g_thread_pool_get_num_threads(queue->pool);
    }
    queue->filling = queue->batches = g_new0(Batch, queue->n_batches);
    for (guint i = 0; i < queue->n_batches; i++)
        queue->batches[i].addresses = g_array_new(FALSE, FALSE, sizeof(guint64));
    return queue;
}

void mp_perf_queue_free(MpPerfQueue *queue)
{
    if (queue->pool != NULL)
        g_thread_pool_free(queue->pool, TRUE, TRUE);
    for (guint i = 0; i < queue->n_batches; i++)
        g_array_unref(queue->batches[i].addresses);
    g_async_queue_unref(queue->unwinders);
    g_free(queue->batches);
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->finished);
    g_free(queue);
}

/* Sends off the batch that was being filled, and empties the oldest to take its place. */
static gboolean advance(MpPerfQueue *queue, GError **error)
{
    queue->filling->is_running = TRUE;
    if (queue->n_batches > 1)
        g_thread_pool_push(queue->pool, queue->filling, NULL);
    else
        build_chains(queue->filling, queue);

    Batch *batch = &queue->batches[(queue->filling - queue->batches + 1) % queue->n_batches];
    g_mutex_lock(&queue->lock);
    while (batch->is_running)
        g_cond_wait(&queue->finished, &queue->lock);
    g_mutex_unlock(&queue->lock);

    for (guint i = 0; i < batch->count; i++) {
        if (!queue->func(&batch->samples[i], (const guint64 *)batch->addresses->data, queue->data,
                         error))
            return FALSE;
    }
    batch->count = 0;
    batch->used = 0;
    queue->filling = batch;
    return TRUE;
}

static inline void keep(Batch *batch, MpText *bytes)
{
    if (bytes->len > 0)
        bytes->data = memcpy(batch->bytes + batch->used, bytes->data, bytes->len);
    batch->used += bytes->len;
}

gboolean mp_perf_queue_add(MpPerfQueue *queue, const MpQueuedSample *sample, GError **error)
{
    Batch *batch = queue->filling;
    MpPerfSample *copy = &batch->samples[batch->count].sample;

    batch->samples[batch->count++] = *sample;
    keep(batch, &copy->counters);
    keep(batch, &copy->chain);
    keep(batch, &copy->branches);
    keep(batch, &copy->registers);
    keep(batch, &copy->stack);
    return (batch->count < BATCH_SAMPLES && batch->used + G_MAXUINT16 <= BATCH_BYTES) ||
           advance(queue, error);
}

gboolean mp_perf_queue_finish(MpPerfQueue *queue, GError **error)
{
    for (guint i = 0; i < queue->n_batches; i++) {
        if (!advance(queue, error))
            return FALSE;
    }
    return TRUE;
}
