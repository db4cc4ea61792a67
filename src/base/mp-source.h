/* A stream of bytes with look-ahead. Decoders are sources that read from another source. */
#pragma once
#include "base/mp-error.h"

/* Bytes past the end of what a source has buffered that may be read, though they mean nothing. */
#define MP_SOURCE_PADDING 64

typedef struct MpSource MpSource;

/* Writes up to @size bytes, at least 64, to @out. Returns how many; 0 at the end; -1 on error. */
typedef gssize (*MpPullFunc)(MpSource *source, char *out, gsize size, GError **error);

struct MpSource {
    const char *name;
    MpPullFunc pull;
    gpointer state;
    GDestroyNotify free_state;
    MpSource *upstream; /* owned */
    char *buffer;
    gsize capacity, start, end;
    guint64 pulled; /* bytes so far */
    gboolean ended;
    GError *error; /* why it ended early */
};

/* Called after each read of @count bytes from a file, on the thread that read them. */
typedef struct {
    void (*advance)(gsize count, gpointer data);
    gpointer data;
} MpProgress;

/* @name must outlive the source. @upstream, if any, is taken. */
MpSource *mp_source_new(const char *name, MpPullFunc pull, gpointer state,
                        GDestroyNotify free_state, MpSource *upstream);

/* Takes @fd, and closes it unless it is standard input. @progress may be NULL. */
MpSource *mp_source_new_fd(const char *name, int fd, const MpProgress *progress);

/* @bytes must outlive the source. */
MpSource *mp_source_new_bytes(const char *name, MpText bytes);

void mp_source_free(MpSource *source);

static inline MpText mp_source_buffered(const MpSource *source)
{
    return (MpText){ source->buffer + source->start, source->end - source->start };
}

/* For mp_source_peek alone. */
void mp_source_fill(MpSource *source, gsize count);

/* Returns all that is buffered: @count bytes or more, unless the source has ended. */
static inline MpText mp_source_peek(MpSource *source, gsize count)
{
    if (source->end - source->start < count)
        mp_source_fill(source, count);
    return mp_source_buffered(source);
}

static inline void mp_source_consume(MpSource *source, gsize count)
{
    source->start += count;
}

/* For a decoder whose upstream has no more: 0, or -1 with the reason if it ended early. */
gssize mp_source_end(const MpSource *source, GError **error);
