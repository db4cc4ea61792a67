/*
 * Read backwards, the log has each call before those it made, so a stack as deep as the tree is
 * all that the walk needs. Until then, full chunks wait in a temporary file: such a profile grows
 * with the calls made, and memory should not.
 */
#include "read/callgrind/mp-call-log.h"

#include "base/mp-memory.h"

#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 20
};

struct MpCallLog {
    gsize call_bytes;
    gsize chunk_bytes; /* a whole number of calls */
    char *chunk;
    gsize used;
    int fd;
    off_t spilled;
    gboolean lost;
};

/* A call whose callees have not all been met. */
typedef struct {
    MpFunctionId function;
    guint32 callees_left;
    guint32 hash_left;
} Frame;

MpCallLog *mp_call_log_new(guint n_costs)
{
    MpCallLog *log = g_new0(MpCallLog, 1);

    log->call_bytes = sizeof(MpLoggedCall) + n_costs * sizeof(gint64);
    log->chunk_bytes = CHUNK_BYTES - CHUNK_BYTES % log->call_bytes;
    log->chunk = g_malloc(log->chunk_bytes);
    log->fd = -1;
    return log;
}

void mp_call_log_free(MpCallLog *log)
{
    if (log->fd >= 0)
        close(log->fd);
    g_free(log->chunk);
    g_free(log);
}

static gboolean flush_chunk(MpCallLog *log)
{
    if (log->fd < 0) {
        g_autofree char *path = NULL;

        log->fd = g_file_open_tmp("mprofc-XXXXXX", &path, NULL);
        if (log->fd < 0)
            return FALSE;
        unlink(path);
    }
    log->spilled += (off_t)log->used;
    return write(log->fd, log->chunk, log->used) == (gssize)log->used;
}

MpLoggedCall *mp_call_log_append(MpCallLog *log)
{
    if (log->used == log->chunk_bytes) {
        log->lost = log->lost || !flush_chunk(log);
        log->used = 0;
    }
    log->used += log->call_bytes;
    return (MpLoggedCall *)(void *)(log->chunk + log->used - log->call_bytes);
}

static const MpLoggedCall *take_last(MpCallLog *log)
{
    if (log->used == 0 && log->spilled > 0 && !log->lost) {
        log->used = log->chunk_bytes;
        log->spilled -= (off_t)log->used;
        log->lost = pread(log->fd, log->chunk, log->used, log->spilled) != (gssize)log->used;
    }
    if (log->used == 0 || log->lost)
        return NULL;
    log->used -= log->call_bytes;
    return (const MpLoggedCall *)(const void *)(log->chunk + log->used);
}

gboolean mp_call_log_visit_outermost(MpCallLog *log, guint32 n_functions, MpCallFunc visit,
                                     gpointer data)
{
    g_autofree guint32 *activations = MP_NEW_ARRAY(guint32, n_functions);
    g_autofree Frame *frames = NULL;
    gsize capacity = 0;
    gsize depth = 0;
    const MpLoggedCall *call;

    while ((call = take_last(log)) != NULL) {
        if (depth == capacity) {
            capacity = capacity * 2 + 64;
            frames = mp_array_reserve(frames, capacity, sizeof(Frame));
        }
        if (depth > 0) {
            frames[depth - 1].callees_left--;
            frames[depth - 1].hash_left -= call->name_hash;
        }
        if (activations[call->function]++ == 0 && !visit(call, data))
            return FALSE;
        frames[depth++] = (Frame){ call->function, call->n_callees, call->callees_hash };
        for (; depth > 0 && frames[depth - 1].callees_left == 0; depth--) {
            if (frames[depth - 1].hash_left != 0)
                return FALSE;
            activations[frames[depth - 1].function]--;
        }
    }
    return depth == 0 && !log->lost;
}
