/* While the reader parses one block, a thread fills the upstream source's buffer with the next. */
#include "base/mp-read-ahead.h"

enum {
    BLOCK_BYTES = 256 << 10,
    MIN_BYTES_FOR_THREAD = 1 << 20,
};

typedef struct {
    GThreadPool *pool; /* of one thread, or of none if that could not start */
    GAsyncQueue *done;
    gboolean is_busy; /* until it is done, only the thread may use the upstream source */
} ReadAhead;

static void decode_block(gpointer upstream, gpointer done)
{
    mp_source_peek(upstream, BLOCK_BYTES);
    g_async_queue_push(done, upstream);
}

static gssize pull_ahead(MpSource *source, char *out, gsize size, GError **error)
{
    ReadAhead *ahead = source->state;

    if (ahead->is_busy)
        g_async_queue_pop(ahead->done);

    MpText text = mp_source_peek(source->upstream, 1);
    gsize count = MIN(text.len, size);
    memcpy(out, text.data, count);
    mp_source_consume(source->upstream, count);

    if (ahead->pool == NULL && source->pulled >= MIN_BYTES_FOR_THREAD)
        ahead->pool = g_thread_pool_new(decode_block, ahead->done, 1, TRUE, NULL);
    ahead->is_busy = count > 0 && ahead->pool != NULL &&
                     g_thread_pool_get_num_threads(ahead->pool) > 0 &&
                     g_thread_pool_push(ahead->pool, source->upstream, NULL);
    return count > 0 ? (gssize)count : mp_source_end(source->upstream, error);
}

static void stop(gpointer state)
{
    ReadAhead *ahead = state;

    if (ahead->is_busy)
        g_async_queue_pop(ahead->done);
    if (ahead->pool != NULL)
        g_thread_pool_free(ahead->pool, TRUE, TRUE);
    g_async_queue_unref(ahead->done);
    g_free(ahead);
}

MpSource *mp_read_ahead(MpSource *source)
{
    ReadAhead *ahead = g_new0(ReadAhead, 1);

    ahead->done = g_async_queue_new();
    return mp_source_new(source->name, pull_ahead, ahead, stop, source);
}
