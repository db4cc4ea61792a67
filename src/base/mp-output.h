/*
 * Where a writer writes. The first failure is kept and later writes are dropped, so writers need
 * no checks of their own: mp_output_close reports it.
 */
#pragma once
#include "base/mp-escape.h"
#include "base/mp-number.h"

typedef struct MpOutput MpOutput;

/* @fd stays open. @name is for messages. */
MpOutput *mp_output_new_fd(int fd, const char *name);

/* A file that takes the place of @path, whole, when it is closed, and otherwise leaves no trace. */
MpOutput *mp_output_new_file(const char *path, GError **error);

/* Keeps all that is written, for mp_output_text. */
MpOutput *mp_output_new_memory(void);
MpText mp_output_text(const MpOutput *out);

gboolean mp_output_close(MpOutput *out, GError **error);
void mp_output_free(MpOutput *out);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpOutput, mp_output_free)

/* Whether terminal colour codes may be written. Off at first. */
void mp_output_set_colour(MpOutput *out, gboolean colour);
gboolean mp_output_has_colour(const MpOutput *out);

void mp_put_text(MpOutput *out, MpText text);
void mp_put_char(MpOutput *out, char c);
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
