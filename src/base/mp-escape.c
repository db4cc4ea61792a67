#include "base/mp-escape.h"

static gboolean is_plain(char c)
{
    return (unsigned char)(c - ' ') <= '~' - ' ';
}

/* Eight bytes at a time: adding 1 sets the top bit from DEL on, and taking 32 off below a space. */
gboolean mp_text_is_plain(MpText text)
{
    const guint64 ones = G_MAXUINT64 / 255;
    guint64 tops = 0;
    guint64 word;

    if (text.len > 0 &&
        (strchr(": ", text.data[0]) != NULL || memchr(text.data, '#', text.len) != NULL))
        return FALSE;
    if (text.len < sizeof word) {
        for (gsize i = 0; i < text.len; i++)
            tops |= !is_plain(text.data[i]);
        return tops == 0;
    }
    for (gsize i = 0; i < text.len; i += sizeof word) {
        memcpy(&word, text.data + MIN(i, text.len - sizeof word), sizeof word);
        tops |= word | (word + ones) | (word - ' ' * ones);
    }
    return (tops & 0x80 * ones) == 0;
}

static gboolean moves_text(gunichar c)
{
    return c < ' ' || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

static gboolean is_special(char c, MpEscape how)
{
    switch (how) {
    case MP_ESCAPE_JSON:
        return c == '"' || c == '\\' || c == '<';
    case MP_ESCAPE_CSV:
        return c == '"';
    case MP_ESCAPE_MARKDOWN:
        return strchr("\\`*_[]<>|&~$@#", c) != NULL;
    case MP_ESCAPE_XML:
        return c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    case MP_ESCAPE_DOT:
        return c == '"' || c == '\\' || c == '&';
    case MP_ESCAPE_FIELD:
        return c == '\\';
    default:
        return FALSE;
    }
}

/* An underscore between two letters or digits is never emphasis, and most C names have one. */
static gboolean is_inner_underscore(MpText text, gsize i)
{
    return text.data[i] == '_' && i > 0 && i + 1 < text.len && g_ascii_isalnum(text.data[i - 1]) &&
           g_ascii_isalnum(text.data[i + 1]);
}

static void append_special(GString *out, MpText text, gsize i, MpEscape how)
{
    char c = text.data[i];

    if (how == MP_ESCAPE_XML || (how == MP_ESCAPE_DOT && c == '&')) {
        g_string_append_printf(out, "&#%d;", c);
    } else if (how == MP_ESCAPE_JSON && c == '<') {
        /* Only "</" and "<!" can end or confuse a script element. */
        gboolean opens_tag = i + 1 == text.len || strchr("/!", text.data[i + 1]) != NULL;
        g_string_append(out, opens_tag ? "\\u003c" : "<");
    } else {
        if (how != MP_ESCAPE_MARKDOWN || !is_inner_underscore(text, i))
            g_string_append_c(out, how == MP_ESCAPE_CSV ? '"' : '\\');
        g_string_append_c(out, c);
    }
}

/* Appends the character that starts @text, which is not printable ASCII. Returns its bytes. */
static gsize append_unusual(GString *out, MpText text, MpEscape how)
{
    guchar byte = (guchar)text.data[0];
    gunichar c = byte < 0x80 ? byte : g_utf8_get_char_validated(text.data, (gssize)text.len);
    gboolean valid = c <= 0x10ffff;
    gsize len = valid ? (gsize)g_utf8_skip[byte] : 1;
    gboolean doubled = how == MP_ESCAPE_JSON || how == MP_ESCAPE_DOT || how == MP_ESCAPE_MARKDOWN;

    if (valid && !moves_text(c)) {
        g_string_append_len(out, text.data, (gssize)len);
    } else if (valid && how == MP_ESCAPE_JSON) {
        g_string_append_printf(out, "\\u%04x", c);
    } else if (len == 1 || how == MP_ESCAPE_FIELD) {
        g_string_append_printf(out, "%s\\x%02x", doubled ? "\\" : "", byte);
        return 1;
    } else {
        g_string_append_printf(out, "%s\\u%04x", doubled ? "\\" : "", c);
    }
    return len;
}

/* The index of the "::" that would start a line after blanks of any script, or else the length. */
static gsize find_leading_colons(MpText text)
{
    for (MpText rest = text; rest.len > 0;
         rest = mp_text_skip(rest, (gsize)g_utf8_skip[(guchar)rest.data[0]])) {
        if (mp_text_has_prefix(rest, "::"))
            return text.len - rest.len;

        gunichar c = g_utf8_get_char_validated(rest.data, (gssize)rest.len);
        if (c > 0x10ffff || !g_unichar_isspace(c))
            break;
    }
    return text.len;
}

static gboolean opens_command(MpText text, gsize i)
{
    return text.data[i] == '[' && i >= 2 && text.data[i - 1] == '#' && text.data[i - 2] == '#';
}

static void append_command_character(GString *out, char c, MpEscape how)
{
    if (how == MP_ESCAPE_XML || how == MP_ESCAPE_DOT)
        g_string_append_printf(out, "&#%d;", c);
    else if (how == MP_ESCAPE_MARKDOWN)
        g_string_append_printf(out, "\\%c", c);
    else
        g_string_append_printf(out, how == MP_ESCAPE_JSON ? "\\u%04x" : "\\x%02x", c);
}

static void append_escaped(GString *out, MpText text, MpEscape how)
{
    gboolean may_start_line =
        how == MP_ESCAPE_TERMINAL || how == MP_ESCAPE_MARKDOWN || how == MP_ESCAPE_XML;
    gsize colons = may_start_line ? find_leading_colons(text) : text.len;

    for (gsize i = 0; i < text.len;) {
        gsize start = i;

        while (i < text.len && is_plain(text.data[i]) && !is_special(text.data[i], how) &&
               i != colons && !opens_command(text, i))
            i++;
        g_string_append_len(out, text.data + start, (gssize)(i - start));
        if (i == text.len)
            break;
        if (i == colons || opens_command(text, i))
            append_command_character(out, text.data[i++], how);
        else if (is_plain(text.data[i]))
            append_special(out, text, i++, how);
        else
            i += append_unusual(out, mp_text_skip(text, i), how);
    }
}

static void append_csv_cell(GString *out, MpText text)
{
    MpText content = mp_text_trim_start(text);
    gboolean formula = content.len > 0 && strchr("=+-@", content.data[0]) != NULL;
    gboolean quoted = find_leading_colons(text) < text.len;

    for (gsize i = 0; i < text.len; i++)
        quoted |= text.data[i] == ',' || text.data[i] == '"' || text.data[i] == ';';
    g_string_append(out, quoted ? "\"" : "");
    g_string_append(out, formula ? "'" : "");
    append_escaped(out, text, MP_ESCAPE_CSV);
    g_string_append(out, quoted ? "\"" : "");
}

void mp_escape(GString *out, MpText text, MpEscape how)
{
    if (how == MP_ESCAPE_CSV)
        append_csv_cell(out, text);
    else
        append_escaped(out, text, how);
}

char *mp_escaped(const char *text, MpEscape how)
{
    GString *out = g_string_new(NULL);

    mp_escape(out, mp_text(text), how);
    return g_string_free(out, FALSE);
}

char *mp_shell_word(const char *text)
{
    gboolean is_plain =
        text[0] != '\0' &&
        text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./=:")] == '\0';

    return is_plain ? g_strdup(text) : g_shell_quote(text);
}

gboolean mp_unescape_field(GString *out, MpText text)
{
    for (gsize i = 0; i < text.len; i++) {
        MpText rest = mp_text_skip(text, i);
        char c = text.data[i];

        if (mp_text_has_prefix(rest, "\\\\")) {
            i++;
        } else if (c == '\\') {
            if (rest.len < 4 || rest.data[1] != 'x' || !g_ascii_isxdigit(rest.data[2]) ||
                !g_ascii_isxdigit(rest.data[3]))
                return FALSE;
            c = (char)(g_ascii_xdigit_value(rest.data[2]) * 16 +
                       g_ascii_xdigit_value(rest.data[3]));
            i += 3;
        }
        if (c == '\0')
            return FALSE;
        g_string_append_c(out, c);
    }
    return TRUE;
}

gsize mp_display_width(MpText text)
{
    gsize width = 0;

    if (mp_text_is_plain(text))
        return text.len;
    for (const char *at = text.data; at < mp_text_end(text); at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (c < 0x80)
            width++;
        else if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

void mp_append_option(GString *command, const char *option, const char *value)
{
    g_autofree char *word = value != NULL ? mp_shell_word(value) : NULL;

    g_string_append_printf(command, " %s", option);
    if (word != NULL)
        g_string_append_printf(command, " %s", word);
}
