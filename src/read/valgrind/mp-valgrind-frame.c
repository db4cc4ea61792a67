#include "read/valgrind/mp-valgrind-frame.h"

/* Returns: (nullable): the " (" that the last byte closes. Names and paths hold brackets too. */
static const char *find_location(MpText text)
{
    gsize depth = 0;

    for (gsize i = mp_text_has_suffix(text, ")") ? text.len : 0; i-- > 1;) {
        depth += text.data[i] == ')';
        if (text.data[i] == '(' && --depth == 0)
            return text.data[i - 1] == ' ' ? &text.data[i - 1] : NULL;
    }
    return NULL;
}

static gboolean parse_location(MpText location, MpValgrindFrame *frame)
{
    const char *colon = mp_text_find_last(location, ':');
    gint64 line;

    if (mp_text_take_prefix(&location, "in ")) {
        frame->object = location;
        return TRUE;
    }
    if (colon == NULL ||
        !mp_text_to_count(mp_text_between(colon + 1, mp_text_end(location)), &line) ||
        line > G_MAXUINT32)
        return FALSE;
    frame->file = mp_text_between(location.data, colon);
    frame->line = (guint32)line;
    return TRUE;
}

gboolean mp_valgrind_frame_parse(MpText text, MpValgrindFrame *out_frame)
{
    MpText address = mp_text_take_field(&text, ':');
    guint64 value;

    if (!mp_text_has_prefix(address, "0x") || !mp_text_to_hex(address, &value) ||
        mp_text_has_nul(text))
        return FALSE;
    text = mp_text_trim(text);
    *out_frame = (MpValgrindFrame){ text, mp_text(NULL), mp_text(NULL) };

    const char *open = find_location(text);
    if (open != NULL && parse_location(mp_text_between(open + 2, mp_text_end(text) - 1), out_frame))
        out_frame->name = mp_text_between(text.data, open);
    if (mp_text_is(out_frame->name, "???"))
        out_frame->name.len = 0;
    return TRUE;
}

MpFrame mp_valgrind_frame_intern(MpProfile *profile, const MpValgrindFrame *frame)
{
    MpFunctionKey key = { .symbol = frame->name.len > 0 ? frame->name : mp_text(MP_UNKNOWN_SYMBOL),
                          .object = frame->object };
    MpFunctionId function = mp_profile_intern(profile, &key);
    const char *file = mp_profile_string(profile, frame->file);

    return (MpFrame){ function, file != NULL ? mp_profile_line(profile, function, file, frame->line)
                                             : MP_NONE };
}

/* The C++ library's headers may have no suffix. */
static gboolean is_header(const char *file)
{
    const char *suffix = strrchr(mp_path_tail(mp_pooled_text(file), 1).data, '.');

    return suffix == NULL || suffix[1] == 'h' || strcmp(suffix, ".tcc") == 0;
}

void mp_valgrind_frames_finish(MpProfile *profile)
{
    for (guint i = 0; i < profile->lines->len; i++) {
        MpLine line = g_array_index(profile->lines, MpLine, i);
        const MpFunction *function = &profile->functions[line.function];

        if (function->file == NULL || (is_header(function->file) && !is_header(line.file)))
            mp_profile_relocate_function(profile, line.function, line.file, function->object);
    }
}
