#include "base/mp-input.h"

#include "base/mp-decode.h"
#include "base/mp-read-ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static MpInput *new_input(MpSource *source)
{
    MpInput *input = g_new0(MpInput, 1);

    source->name = input->path = g_strdup(source->name);
    input->source = mp_decode(source);
    return input;
}

MpInput *mp_input_new_fd(const char *name, int fd, const MpProgress *progress)
{
    return new_input(mp_source_new_fd(name, fd, progress));
}

MpInput *mp_input_new_bytes(const char *name, MpText bytes)
{
    return new_input(mp_source_new_bytes(name, bytes));
}

MpInput *mp_input_open(const char *path, const MpProgress *progress, GError **error)
{
    if (strcmp(path, "-") == 0)
        return mp_input_new_fd("standard input", STDIN_FILENO, progress);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        mp_fail_errno(error, path, "open", errno);
        return NULL;
    }
    return mp_input_new_fd(path, fd, progress);
}

MpInput *mp_input_open_if_regular(const char *path)
{
    if (strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    return mp_input_open(path, NULL, NULL);
}

void mp_input_read_ahead(MpInput *input)
{
    if (input->source->upstream != NULL && g_file_test(input->path, G_FILE_TEST_IS_REGULAR))
        input->source = mp_read_ahead(input->source);
}

void mp_input_free(MpInput *input)
{
    mp_source_free(input->source);
    g_clear_error(&input->error);
    g_free(input->path);
    g_free(input);
}

MpText mp_input_head(MpInput *input)
{
    MpText head = mp_source_peek(input->source, MP_HEAD_BYTES);

    if (memchr(head.data, '\n', MIN(head.len, MP_HEAD_BYTES)) != NULL)
        return (MpText){ head.data, MIN(head.len, MP_HEAD_BYTES) };
    head = mp_source_peek(input->source, MP_MAX_HEAD_BYTES);
    head.len = MIN(head.len, MP_MAX_HEAD_BYTES);

    const char *newline = memchr(head.data, '\n', head.len);
    return newline != NULL ? mp_text_between(head.data, newline + 1) : head;
}

/* Buffers a line and returns its LF, which it adds if the last line has none. NULL at the end. */
static const char *next_newline(MpInput *input)
{
    MpSource *source = input->source;
    gsize len = 0;

    for (MpText text;
         len <= MP_MAX_LINE_BYTES && (text = mp_source_peek(source, len + 1)).len > len;) {
        gsize end = MIN(text.len, MP_MAX_LINE_BYTES + 1);
        const char *newline = memchr(text.data + len, '\n', end - len);

        if (newline != NULL)
            return newline;
        len = end;
    }
    if (len > MP_MAX_LINE_BYTES && input->error == NULL) {
        mp_fail_at(&input->error, MP_ERROR_TOO_LARGE,
                   (MpPosition){ input->path, input->line + 1, 0 },
                   "expected a line of at most 64 MiB, found a longer one");
    }
    if (len == 0 || input->error != NULL || source->error != NULL)
        return NULL;

    source->buffer = g_realloc(source->buffer, source->end + 1 + MP_SOURCE_PADDING);
    source->capacity = source->end + 1;
    source->buffer[source->end++] = '\n';
    memset(source->buffer + source->end, 0, MP_SOURCE_PADDING);
    input->lacked_newline = TRUE;
    return source->buffer + source->end - 1;
}

gboolean mp_input_next_line(MpInput *input, MpText *out_line)
{
    const char *newline = next_newline(input);

    if (newline == NULL)
        return FALSE;

    char *start = input->source->buffer + input->source->start;
    gsize len = (gsize)(newline - start);

    mp_source_consume(input->source, len + 1);
    while (len > 0 && start[len - 1] == '\r')
        len--;
    start[len] = '\0';
    input->line++;
    *out_line = (MpText){ start, len };
    return TRUE;
}

gboolean mp_input_next_block(MpInput *input, MpText *out_block)
{
    if (next_newline(input) == NULL)
        return FALSE;

    MpText text = mp_source_buffered(input->source);
    *out_block = mp_text_between(text.data, mp_text_find_last(text, '\n') + 1);
    mp_source_consume(input->source, out_block->len);
    return TRUE;
}

gboolean mp_input_read_whole(MpInput *input, MpText *out_bytes, GError **error)
{
    *out_bytes = mp_source_peek(input->source, MP_MAX_WHOLE_BYTES + 1);
    if (out_bytes->len > MP_MAX_WHOLE_BYTES) {
        return mp_fail_at(error, MP_ERROR_TOO_LARGE,
                          (MpPosition){ input->path, 0, MP_MAX_WHOLE_BYTES },
                          "expected at most 2 GiB in a format that is read whole, found more");
    }
    mp_source_consume(input->source, out_bytes->len);
    return mp_input_check(input, error);
}

gboolean mp_input_check(const MpInput *input, GError **error)
{
    if (input->error != NULL) {
        g_propagate_error(error, g_error_copy(input->error));
        return FALSE;
    }
    return mp_source_end(input->source, error) == 0;
}
