#include "base/mp-output.h"

#include "base/mp-error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FLUSH_BYTES = 64 << 10,
    MAX_LINKS = 40,
};

/* Whoever takes a path from here may use it. */
static _Atomic(char *) temporary_paths[MP_MAX_OPEN_FILES];

void mp_output_remove_temporary(void)
{
    for (gsize i = 0; i < MP_MAX_OPEN_FILES; i++) {
        const char *path = atomic_exchange(&temporary_paths[i], NULL);

        if (path != NULL)
            unlink(path);
    }
}

static gboolean replace_temporary(char *from, char *to)
{
    for (gsize i = 0; i < MP_MAX_OPEN_FILES; i++) {
        if (atomic_compare_exchange_strong(&temporary_paths[i], &(char *){ from }, to))
            return TRUE;
    }
    return FALSE;
}

static void forget_temporary(MpOutput *out)
{
    char *own = g_steal_pointer(&out->temporary_path);

    if (own != NULL && replace_temporary(own, NULL))
        g_free(own);
}

MpOutput *mp_output_new_fd(int fd, const char *name)
{
    MpOutput *out = g_new0(MpOutput, 1);

    out->buffer = g_string_sized_new(FLUSH_BYTES);
    out->fd = fd;
    out->name = g_strdup(name);
    return out;
}

MpOutput *mp_output_new_memory(void)
{
    return mp_output_new_fd(-1, "memory");
}

MpText mp_output_text(const MpOutput *out)
{
    out->buffer->str[out->buffer->len] = '\0';
    return mp_string_text(out->buffer);
}

/* The descriptor that @path names, as "/dev/fd/3" does; or -1. */
static int named_descriptor(const char *path)
{
    MpText rest = mp_text(path);
    gint64 fd;

    if (!mp_text_take_prefix(&rest, "/dev/fd/") && !mp_text_take_prefix(&rest, "/proc/self/fd/"))
        return -1;
    return mp_text_to_count(rest, &fd) && fd <= G_MAXINT ? (int)fd : -1;
}

/* Stops at a descriptor. realpath would also refuse a link to a file that is not there yet. */
static char *follow_links(const char *path)
{
    char *target = g_strdup(path);

    for (int i = 0; i < MAX_LINKS && named_descriptor(target) < 0; i++) {
        g_autofree char *link = g_file_read_link(target, NULL);
        if (link == NULL)
            break;

        g_autofree char *folder = g_path_get_dirname(target);
        g_free(target);
        target = g_build_filename(g_path_is_absolute(link) ? "" : folder, link, NULL);
    }
    return target;
}

static int open_temporary(MpOutput *out, const struct stat *existing)
{
    g_autofree char *folder = g_path_get_dirname(out->final_path);
    g_autofree char *temporary_path = g_build_filename(folder, ".mprofc-XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary_path, O_WRONLY | O_CLOEXEC, 0666);

    if (fd < 0)
        return -1;
    out->temporary_path = g_steal_pointer(&temporary_path);
    replace_temporary(NULL, out->temporary_path);
    if (existing != NULL)
        (void)fchmod(fd, existing->st_mode & 0777);
    return fd;
}

/* A descriptor, a device or a pipe is written in place: renaming over it would replace it. */
static int open_file(MpOutput *out, const char *path)
{
    int descriptor = named_descriptor(out->final_path);
    struct stat existing;

    if (descriptor >= 0)
        return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (stat(path, &existing) != 0)
        return errno == ENOENT ? open_temporary(out, NULL) : -1;
    if (!S_ISREG(existing.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    return access(path, W_OK) == 0 ? open_temporary(out, &existing) : -1;
}

MpOutput *mp_output_new_file(const char *path, GError **error)
{
    g_autoptr(MpOutput) out = mp_output_new_fd(-1, path);

    out->final_path = follow_links(path);
    out->fd = open_file(out, path);
    if (out->fd < 0) {
        mp_fail_errno(error, path, "write", errno);
        return NULL;
    }
    out->owns_fd = TRUE;
    return g_steal_pointer(&out);
}

static void flush(MpOutput *out)
{
    if (out->fd < 0)
        return;
    for (gsize done = 0; done < out->buffer->len && out->failure == 0;) {
        gssize count = write(out->fd, out->buffer->str + done, out->buffer->len - done);

        if (count >= 0)
            done += (gsize)count;
        else if (errno == EAGAIN) /* another process that shares it has made it non-blocking */
            (void)poll(&(struct pollfd){ .fd = out->fd, .events = POLLOUT }, 1, -1);
        else if (errno != EINTR)
            out->failure = errno;
    }
    g_string_truncate(out->buffer, 0);
}

static void note_failure(MpOutput *out, int result)
{
    if (result != 0 && out->failure == 0)
        out->failure = errno;
}

gboolean mp_output_sync(MpOutput *out, GError **error)
{
    flush(out);
    if (out->owns_fd) {
        if (out->temporary_path != NULL)
            note_failure(out, fsync(out->fd));
        note_failure(out, close(out->fd));
        out->owns_fd = FALSE;
    }
    /* A reader that stops early, as head does, has had all that it wants. */
    if (out->failure != 0 && out->failure != EPIPE)
        return mp_fail_errno(error, out->name, "write", out->failure);
    return TRUE;
}

gboolean mp_output_close(MpOutput *out, GError **error)
{
    if (!mp_output_sync(out, error))
        return FALSE;
    if (out->temporary_path != NULL && rename(out->temporary_path, out->final_path) != 0)
        return mp_fail_errno(error, out->name, "write", errno);
    forget_temporary(out);
    return TRUE;
}

void mp_output_free(MpOutput *out)
{
    if (out->owns_fd)
        close(out->fd);
    if (out->temporary_path != NULL)
        unlink(out->temporary_path);
    g_string_free(out->buffer, TRUE);
    g_free(out->name);
    forget_temporary(out);
    g_free(out->final_path);
    g_free(out);
}

void mp_output_set_colour(MpOutput *out, gboolean colour)
{
    out->colour = colour;
}

gboolean mp_output_has_colour(const MpOutput *out)
{
    return out->colour;
}

void mp_output_make_room(MpOutput *out, gsize count)
{
    flush(out);

    gsize len = out->buffer->len;
    g_string_truncate(g_string_set_size(out->buffer, len + count), len);
}

/* Returns @count more bytes of the buffer, to be filled. */
static char *extend(MpOutput *out, gsize count)
{
    char *room = mp_output_room(out, count);

    mp_output_advance(out, room + count);
    return room;
}

void mp_put_repeated(MpOutput *out, char c, gsize count)
{
    memset(extend(out, count), c, count);
}

void mp_put_format(MpOutput *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mp_put(out, text);
}

void mp_put_escaped(MpOutput *out, const char *string, MpEscape how)
{
    MpText text = mp_text(string);

    if (how == MP_ESCAPE_TERMINAL && mp_text_is_plain(text)) {
        mp_put_text(out, text);
        return;
    }
    if (out->buffer->len >= FLUSH_BYTES)
        flush(out);
    mp_escape(out->buffer, text, how);
}

void mp_put_integer(MpOutput *out, gint64 value)
{
    mp_put_padded_integer(out, value, 0);
}

void mp_put_padded(MpOutput *out, MpText text, int width)
{
    gsize size = MAX(text.len, (gsize)ABS(width));
    char *field = extend(out, size);

    memset(field, ' ', size);
    if (text.len > 0)
        memcpy(width < 0 ? field : field + size - text.len, text.data, text.len);
}

void mp_put_padded_integer(MpOutput *out, gint64 value, int width)
{
    MpNumberText room;

    mp_put_padded(out, mp_format_integer(&room, value), width);
}

void mp_put_padded_fixed(MpOutput *out, double value, int width, guint decimals)
{
    MpNumberText room;

    mp_put_padded(out, mp_format_fixed(&room, value, decimals), width);
}
