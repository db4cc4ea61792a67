#include "mprec-fields.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void mprec_put(Text *out, const char *plain)
{
    mprec_text_append(out, plain, strlen(plain));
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

void mprec_put_text(Text *out, const char *text)
{
    mprec_put(out, "\t");
    while (*text != '\0') {
        const unsigned char *bytes = (const unsigned char *)text;
        size_t length = printable_length(bytes);

        /* A reader takes spaces off the end of a line. */
        if (length == 0 || (text[0] == ' ' && text[1] == '\0')) {
            char escape[sizeof "\\xHH"];

            (void)snprintf(escape, sizeof escape, "\\x%02x", bytes[0]);
            mprec_put(out, escape);
            length = 1;
        } else if (text[0] == '\\') {
            mprec_put(out, "\\\\");
        } else {
            mprec_text_append(out, text, length);
        }
        text += length;
    }
}

void mprec_put_number(Text *out, uint64_t number)
{
    char field[sizeof "\t18446744073709551615"];
    char *end = field + sizeof field, *start = end;

    do
        *--start = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    *--start = '\t';
    mprec_text_append(out, start, (size_t)(end - start));
}

void mprec_put_number_if(Text *out, bool known, uint64_t number)
{
    if (known)
        mprec_put_number(out, number);
    else
        mprec_put(out, "\t-");
}

void mprec_put_format(Text *out, const char *format, ...)
{
    char field[256] = "\t";
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(field + 1, sizeof field - 1, format, arguments);
    va_end(arguments);
    mprec_put(out, field);
}
