/* Slices of text, and the word and number scanning that every text reader needs. */
#pragma once
#include <glib.h>
#include <string.h>

/* Bytes that someone else owns. Not NUL-terminated unless their source says so. */
typedef struct {
    const char *data;
    gsize len;
} MpText;

/* @string may be NULL, which gives an empty text. */
static inline MpText mp_text(const char *string)
{
    return string != NULL ? (MpText){ string, strlen(string) } : (MpText){ "", 0 };
}

static inline MpText mp_string_text(const GString *string)
{
    return (MpText){ string->str, string->len };
}

static inline MpText mp_text_between(const char *start, const char *end)
{
    return (MpText){ start, (gsize)(end - start) };
}

static inline const char *mp_text_end(MpText text)
{
    return text.data + text.len;
}

/* @count must not exceed the length. */
static inline MpText mp_text_skip(MpText text, gsize count)
{
    return (MpText){ text.data + count, text.len - count };
}

static inline gboolean mp_text_equal(MpText a, MpText b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline gboolean mp_text_is(MpText text, const char *string)
{
    return mp_text_equal(text, mp_text(string));
}

static inline gboolean mp_text_has_prefix(MpText text, const char *prefix)
{
    gsize len = strlen(prefix);
    return text.len >= len && memcmp(text.data, prefix, len) == 0;
}

static inline gboolean mp_text_has_suffix(MpText text, const char *suffix)
{
    gsize len = strlen(suffix);
    return text.len >= len && memcmp(mp_text_end(text) - len, suffix, len) == 0;
}

/* Drops @prefix from @text if it is there. */
static inline gboolean mp_text_take_prefix(MpText *text, const char *prefix)
{
    if (!mp_text_has_prefix(*text, prefix))
        return FALSE;
    *text = mp_text_skip(*text, strlen(prefix));
    return TRUE;
}

/* Drops @suffix from @text if it is there. */
static inline gboolean mp_text_take_suffix(MpText *text, const char *suffix)
{
    if (!mp_text_has_suffix(*text, suffix))
        return FALSE;
    text->len -= strlen(suffix);
    return TRUE;
}

static inline gboolean mp_is_space(char c)
{
    return c == ' ' || (unsigned char)(c - '\t') <= '\r' - '\t';
}

static inline gboolean mp_is_digit(char c)
{
    return (unsigned char)(c - '0') <= 9;
}

/* The value of @count digits, from 1 to 8. Reads 8 bytes, and joins pairs, then fours, then all. */
static inline guint64 mp_digits_value(const char *at, guint count)
{
    guint64 word;

    memcpy(&word, at, sizeof word);
    word = (GUINT64_FROM_LE(word) << (64 - 8 * count) & 0x0f0f0f0f0f0f0f0f) * (10 * 0x100 + 1) >> 8;
    word = (word & 0x00ff00ff00ff00ff) * (100 * 0x10000 + 1) >> 16;
    return (word & 0x0000ffff0000ffff) * (10000 * G_GUINT64_CONSTANT(0x100000000) + 1) >> 32;
}

static inline MpText mp_text_trim_start(MpText text)
{
    while (text.len > 0 && mp_is_space(text.data[0]))
        text = mp_text_skip(text, 1);
    return text;
}

static inline MpText mp_text_trim(MpText text)
{
    text = mp_text_trim_start(text);
    while (text.len > 0 && mp_is_space(text.data[text.len - 1]))
        text.len--;
    return text;
}

/* Takes the next run of non-space bytes from @rest. Empty if there is none. */
static inline MpText mp_text_take_word(MpText *rest)
{
    MpText text = mp_text_trim_start(*rest);
    gsize len = 0;

    while (len < text.len && !mp_is_space(text.data[len]))
        len++;
    *rest = mp_text_skip(text, len);
    return (MpText){ text.data, len };
}

/* Takes the last run of non-space bytes off @rest, and the blanks before it. */
static inline MpText mp_text_take_last_word(MpText *rest)
{
    gsize end = rest->len;

    while (end > 0 && mp_is_space(rest->data[end - 1]))
        end--;

    gsize start = end;
    while (start > 0 && !mp_is_space(rest->data[start - 1]))
        start--;

    MpText word = { rest->data + start, end - start };
    while (start > 0 && mp_is_space(rest->data[start - 1]))
        start--;
    rest->len = start;
    return word;
}

/* A name that holds one would be cut there wherever it is shown. */
static inline gboolean mp_text_has_nul(MpText text)
{
    return text.len > 0 && memchr(text.data, '\0', text.len) != NULL;
}

/* Takes what is before the next @separator, or all of @rest, and drops the separator. */
static inline MpText mp_text_take_field(MpText *rest, char separator)
{
    const char *found = rest->len > 0 ? memchr(rest->data, separator, rest->len) : NULL;
    MpText field = found != NULL ? mp_text_between(rest->data, found) : *rest;

    *rest = mp_text_skip(*rest, field.len + (found != NULL ? 1 : 0));
    return field;
}

/* Takes the next line of @rest, without its LF or CRLF. */
static inline MpText mp_text_take_line(MpText *rest)
{
    MpText line = mp_text_take_field(rest, '\n');

    while (mp_text_take_suffix(&line, "\r")) {
    }
    return line;
}

/* As g_string_append_len, which GLib has inline only from 2.76 on. Returns @string. */
static inline GString *mp_append_text(GString *string, MpText text)
{
    if (string->len + text.len >= string->allocated_len)
        return g_string_append_len(string, text.data, (gssize)text.len);
    if (text.len > 0)
        memcpy(string->str + string->len, text.data, text.len);
    string->len += text.len;
    string->str[string->len] = '\0';
    return string;
}

/* Returns: (nullable): the first place in @text that holds @needle. */
const char *mp_text_find(MpText text, const char *needle);

/* Returns: (nullable): the last place in @text that holds @byte. */
const char *mp_text_find_last(MpText text, char byte);

/* The last @depth components of @path, with either kind of slash. */
MpText mp_path_tail(MpText path, guint depth);

/* Returns: (transfer full): a NUL-terminated copy. */
char *mp_text_dup(MpText text);

/*
 * Each parser wants the whole of @text to be the number, and fails on overflow. GLib's need a
 * terminator, and its generality makes them several times slower on short fields.
 */
gboolean mp_text_to_count(MpText text, gint64 *out_value);   /* 0 to 2^63-1 */
gboolean mp_text_to_integer(MpText text, gint64 *out_value); /* may start with "-" */
gboolean mp_text_to_hex(MpText text, guint64 *out_value);    /* may start with "0x" */
gboolean mp_text_to_double(MpText text, double *out_value);  /* finite, decimal */
