#include "mprec-text.h"

#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static void grow(Text *text, size_t size)
{
    char *grown = mprec_pages_new(size);

    text->failed = grown == NULL;
    if (text->failed)
        return;
    if (text->data != NULL)
        memcpy(grown, text->data, text->length);
    mprec_pages_free(text->data, text->size);
    text->data = grown;
    text->size = size;
}

void mprec_text_append(Text *text, const char *data, size_t length)
{
    bool fits = length < text->size - text->length;

    if (!fits && text->is_fixed)
        length = text->size - text->length - 1;
    else if (!fits && !text->failed)
        grow(text, 2 * text->size + length + 4000);
    if (text->failed)
        return;
    memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void mprec_text_add(Text *text, const char *string)
{
    mprec_text_append(text, string, strlen(string));
}

void mprec_text_clear(Text *text)
{
    mprec_pages_free(text->data, text->size);
    *text = (Text){ 0 };
}

static void add_number(Text *text, uintmax_t number, unsigned base)
{
    char digits[sizeof "18446744073709551615"];
    char *end = digits + sizeof digits, *start = end;

    do
        *--start = "0123456789abcdef"[number % base];
    while ((number /= base) > 0);
    mprec_text_append(text, start, (size_t)(end - start));
}

/* Returns the length of the printable UTF-8 character at @text, or 0 if there is none. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };

    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;

    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code >= least[length] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 ? length : 0;
}

static void add_escaped(Text *text, const char *string)
{
    while (*string != '\0') {
        const unsigned char *bytes = (const unsigned char *)string;
        size_t length = printable_length(bytes);

        /* A reader removes spaces from the end of a line. */
        if (length == 0 || strcmp(string, " ") == 0) {
            mprec_text_add(text, bytes[0] < 0x10 ? "\\x0" : "\\x");
            add_number(text, bytes[0], 16);
            length = 1;
        } else if (string[0] == '\\') {
            mprec_text_add(text, "\\\\");
        } else {
            mprec_text_append(text, string, length);
        }
        string += length;
    }
}

static void add_formatted(Text *text, const char *format, va_list arguments)
{
    for (const char *at; (at = strchr(format, '%')) != NULL; format = at + 1) {
        mprec_text_append(text, format, (size_t)(at - format));
        if (*++at == 's')
            add_escaped(text, va_arg(arguments, const char *));
        else if (*at == 'u')
            add_number(text, va_arg(arguments, unsigned), 10);
        else
            add_number(text, va_arg(arguments, uintmax_t), *++at == 'x' ? 16 : 10);
    }
    mprec_text_add(text, format);
}

void mprec_put(Text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void mprec_print_error(const char *format, ...)
{
    static atomic_flag has_printed = ATOMIC_FLAG_INIT;
    static char buffer[512];
    Text line = MPREC_TEXT_IN(buffer);
    va_list arguments;

    if (atomic_flag_test_and_set(&has_printed))
        return;
    mprec_text_add(&line, "mprofc-record: ");
    va_start(arguments, format);
    add_formatted(&line, format, arguments);
    va_end(arguments);
    buffer[line.length] = '\n';

    /* A process that is being ended by a signal must not wait for a full pipe. */
    if (poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, 1000) != 0)
        mprec_write_all(STDERR_FILENO, buffer, line.length + 1, 0);
}

bool mprec_take_prefix(const char **text, const char *prefix)
{
    bool matches = strncmp(*text, prefix, strlen(prefix)) == 0;

    *text += matches ? strlen(prefix) : 0;
    return matches;
}

uint64_t mprec_take_number(const char **text)
{
    uint64_t number = 0;

    for (; **text >= '0' && **text <= '9' && number < UINT64_MAX / 100; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}
