/*
 * Where a writer writes. The first failure is kept and later writes are dropped, so writers need
 * no checks of their own: mp_output_close reports it.
 */
#pragma once
#include "base/mp-escape.h"
#include "base/mp-number.h"

/* How many files may be open for writing at once. */
#define MP_MAX_OPEN_FILES 16

/* All private. Not g_file_set_contents, which would need the whole of a long listing in memory. */
typedef struct {
    GString *buffer; /* not always NUL-terminated */
    int fd;          /* -1 keeps everything in the buffer */
    gboolean owns_fd;
    char *name;
    char *temporary_path; /* while it exists */
    char *final_path;
    int failure; /* an errno */
    gboolean colour;
} MpOutput;

/* @fd stays open. @name is for messages. */
MpOutput *mp_output_new_fd(int fd, const char *name);

/* A file that takes the place of @path, whole, when it is closed, and otherwise leaves no trace. */
MpOutput *mp_output_new_file(const char *path, GError **error);

/* Removes the temporary files for a process that must end now. Signal-safe. */
void mp_output_remove_temporary(void);

/* Keeps all that is written, for mp_output_text. */
MpOutput *mp_output_new_memory(void);
MpText mp_output_text(const MpOutput *out);

/* Ends the writing, and reports any failure. A file takes its place only in mp_output_close. */
gboolean mp_output_sync(MpOutput *out, GError **error);

gboolean mp_output_close(MpOutput *out, GError **error);
void mp_output_free(MpOutput *out);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpOutput, mp_output_free)

/* Whether terminal colour codes may be written. Off at first. */
void mp_output_set_colour(MpOutput *out, gboolean colour);
gboolean mp_output_has_colour(const MpOutput *out);

/* For mp_output_room alone. */
void mp_output_make_room(MpOutput *out, gsize count);

/* Returns a place for up to @count bytes. Give mp_output_advance the end of those that are used. */
static inline char *mp_output_room(MpOutput *out, gsize count)
{
    if (out->buffer->len + count >= out->buffer->allocated_len)
        mp_output_make_room(out, count);
    return out->buffer->str + out->buffer->len;
}

static inline void mp_output_advance(MpOutput *out, const char *end)
{
    out->buffer->len = (gsize)(end - out->buffer->str);
}

static inline void mp_put_text(MpOutput *out, MpText text)
{
    if (text.len > 0)
        mp_output_advance(out, mempcpy(mp_output_room(out, text.len), text.data, text.len));
}

static inline void mp_put_char(MpOutput *out, char c)
{
    mp_put_text(out, (MpText){ &c, 1 });
}

void mp_put_repeated(MpOutput *out, char c, gsize count);
void mp_put_format(MpOutput *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
void mp_put_escaped(MpOutput *out, const char *string, MpEscape how);
void mp_put_integer(MpOutput *out, gint64 value);

static inline void mp_put(MpOutput *out, const char *string)
{
    mp_put_text(out, mp_text(string));
}

/* As printf's "%*s", "%*d" and "%*.*f": padded on the left, or for a negative @width the right. */
void mp_put_padded(MpOutput *out, MpText text, int width);
void mp_put_padded_integer(MpOutput *out, gint64 value, int width);
void mp_put_padded_fixed(MpOutput *out, double value, int width, guint decimals);
