#include "base/mp-read-ahead.h"

enum {
    BLOCKS = 4,
    BLOCK_BYTES = 256 << 10,
    MIN_BYTES_FOR_THREAD = 1 << 20,
};

/* One that is not full is the last. */
typedef struct {
    gsize len, taken;
    char bytes[BLOCK_BYTES];
} Block;

typedef struct {
    MpSource *upstream; /* the thread's alone, while it runs */
    GThread *thread;
    GAsyncQueue *empty, *filled;
    Block *blocks;
    Block *current;
    gint stopping;
} ReadAhead;

static gsize copy_from(MpSource *upstream, char *out, gsize size)
{
    MpText text = mp_source_peek(upstream, 1);
    gsize count = MIN(text.len, size);

    memcpy(out, text.data, count);
    mp_source_consume(upstream, count);
    return count;
}

static gpointer fill_blocks(gpointer data)
{
    ReadAhead *ahead = data;

    for (gsize count = 1; count > 0;) {
        Block *block = g_async_queue_pop(ahead->empty);

        if (g_atomic_int_get(&ahead->stopping))
            break;
        for (block->len = block->taken = 0; block->len < BLOCK_BYTES && count > 0;
             block->len += count)
            count = copy_from(ahead->upstream, block->bytes + block->len, BLOCK_BYTES - block->len);
        g_async_queue_push(ahead->filled, block);
    }
    return NULL;
}

static void start(ReadAhead *ahead)
{
    ahead->empty = g_async_queue_new();
    ahead->filled = g_async_queue_new();
    ahead->blocks = g_new(Block, BLOCKS);
    for (int i = 0; i < BLOCKS; i++)
        g_async_queue_push(ahead->empty, &ahead->blocks[i]);
    ahead->thread = g_thread_try_new("decode", fill_blocks, ahead, NULL);
    if (ahead->thread != NULL)
        ahead->current = g_async_queue_pop(ahead->filled);
}

static gsize take_from_blocks(ReadAhead *ahead, char *out, gsize size)
{
    if (ahead->current->taken == BLOCK_BYTES) {
        g_async_queue_push(ahead->empty, ahead->current);
        ahead->current = g_async_queue_pop(ahead->filled);
    }

    Block *block = ahead->current;
    gsize count = MIN(size, block->len - block->taken);
    memcpy(out, block->bytes + block->taken, count);
    block->taken += count;
    return count;
}

static gssize pull_ahead(MpSource *source, char *out, gsize size, GError **error)
{
    ReadAhead *ahead = source->state;

    if (ahead->blocks == NULL && source->pulled >= MIN_BYTES_FOR_THREAD)
        start(ahead);

    gsize count = ahead->thread != NULL ? take_from_blocks(ahead, out, size)
                                        : copy_from(ahead->upstream, out, size);
    return count > 0 ? (gssize)count : mp_source_end(ahead->upstream, error);
}

static void stop(gpointer state)
{
    ReadAhead *ahead = state;

    if (ahead->thread != NULL) {
        g_atomic_int_set(&ahead->stopping, TRUE);
        g_async_queue_push(ahead->empty, ahead->current);
        g_thread_join(ahead->thread);
    }
    g_clear_pointer(&ahead->empty, g_async_queue_unref);
    g_clear_pointer(&ahead->filled, g_async_queue_unref);
    g_free(ahead->blocks);
    g_free(ahead);
}

MpSource *mp_read_ahead(MpSource *source)
{
    ReadAhead *ahead = g_new0(ReadAhead, 1);

    ahead->upstream = source;
    return mp_source_new(source->name, pull_ahead, ahead, stop, source);
}
