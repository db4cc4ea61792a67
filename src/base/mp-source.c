#include "base/mp-source.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Small enough to stay in the cache between the read and the parse. */
enum {
    BLOCK_BYTES = 128 << 10,
    MIN_PULL_BYTES = 4 << 10
};

typedef struct {
    int fd;
    const MpProgress *progress;
} File;

MpSource *mp_source_new(const char *name, MpPullFunc pull, gpointer state,
                        GDestroyNotify free_state, MpSource *upstream)
{
    MpSource *source = g_new(MpSource, 1);

    *source = (MpSource){ .name = name,
                          .pull = pull,
                          .state = state,
                          .free_state = free_state,
                          .upstream = upstream,
                          .buffer = g_malloc0(MP_SOURCE_PADDING) };
    return source;
}

void mp_source_free(MpSource *source)
{
    for (MpSource *upstream; source != NULL; source = upstream) {
        upstream = source->upstream;
        if (source->free_state != NULL)
            source->free_state(source->state);
        g_clear_error(&source->error);
        g_free(source->buffer);
        g_free(source);
    }
}

static void make_room(MpSource *source)
{
    if (source->start > 0) {
        memmove(source->buffer, source->buffer + source->start, source->end - source->start);
        source->end -= source->start;
        source->start = 0;
    }
    if (source->capacity - source->end < MIN_PULL_BYTES) {
        source->capacity = MAX(source->capacity + source->capacity / 2, BLOCK_BYTES);
        source->buffer = g_realloc(source->buffer, source->capacity + MP_SOURCE_PADDING);
    }
}

void mp_source_fill(MpSource *source, gsize count)
{
    while (source->end - source->start < count && !source->ended) {
        make_room(source);

        gssize pulled = source->pull(source, source->buffer + source->end,
                                     source->capacity - source->end, &source->error);
        source->ended = pulled <= 0;
        source->end += (gsize)MAX(pulled, 0);
        source->pulled += (gsize)MAX(pulled, 0);
        memset(source->buffer + source->end, 0, MP_SOURCE_PADDING);
    }
}

gssize mp_source_end(const MpSource *source, GError **error)
{
    if (source->error == NULL)
        return 0;
    g_propagate_error(error, g_error_copy(source->error));
    return -1;
}

static gssize pull_file(MpSource *source, char *out, gsize size, GError **error)
{
    const File *file = source->state;
    gssize count;

    /* A process that shares standard input may have made it non-blocking. */
    while ((count = read(file->fd, out, size)) < 0 && (errno == EINTR || errno == EAGAIN))
        (void)poll(&(struct pollfd){ .fd = file->fd, .events = POLLIN }, 1, -1);

    if (count < 0)
        mp_fail_errno(error, source->name, "read", errno);
    else if (file->progress != NULL)
        file->progress->advance((gsize)count, file->progress->data);
    return count;
}

static void close_file(gpointer state)
{
    File *file = state;

    if (file->fd != STDIN_FILENO)
        close(file->fd);
    g_free(file);
}

MpSource *mp_source_new_fd(const char *name, int fd, const MpProgress *progress)
{
    File *file = g_new(File, 1);

    *file = (File){ fd, progress };
    return mp_source_new(name, pull_file, file, close_file, NULL);
}

static gssize pull_bytes(MpSource *source, char *out, gsize size, GError **error G_GNUC_UNUSED)
{
    MpText *rest = source->state;
    gsize count = MIN(size, rest->len);

    if (count > 0) {
        memcpy(out, rest->data, count);
        *rest = mp_text_skip(*rest, count);
    }
    return (gssize)count;
}

MpSource *mp_source_new_bytes(const char *name, MpText bytes)
{
    return mp_source_new(name, pull_bytes, g_memdup2(&bytes, sizeof bytes), g_free, NULL);
}
