#include "read/mercury/mp-records.h"

void mp_records_init(MpRecords *records, MpInput *input)
{
    *records = (MpRecords){ .input = input, .line = 1 };
    for (int i = 0; i < MP_MAX_RECORD_WORDS; i++)
        records->held[i] = g_string_new(NULL);
}

void mp_records_clear(MpRecords *records)
{
    records->input->line = records->line - 1;
    for (int i = 0; i < MP_MAX_RECORD_WORDS; i++)
        g_string_free(records->held[i], TRUE);
}

/* Skips white space to the next word on this line, or to the line's LF. */
static gboolean word_follows(MpRecords *records)
{
    while (*records->at != '\n' && mp_is_space(*records->at))
        records->at++;
    return *records->at != '\n';
}

static void end_line(MpRecords *records)
{
    records->at++;
    records->line++;
}

static gboolean find_word(MpRecords *records)
{
    for (;;) {
        MpText block;

        if (records->at == records->end) {
            records->input->line = records->line - 1;
            if (!mp_input_next_block(records->input, &block))
                return FALSE;
            records->at = block.data;
            records->end = mp_text_end(block);
        }
        if (word_follows(records))
            return TRUE;
        end_line(records);
    }
}

/* Spaces within brackets, as in a type specialization, do not end a word. */
static MpText take_word(MpRecords *records)
{
    const char *start = records->at;
    const char *at = start;
    gsize depth = 0;

    for (; !mp_is_space(*at) || (depth > 0 && *at == ' '); at++) {
        if (*at == '[')
            depth++;
        else if (*at == ']' && depth > 0)
            depth--;
    }
    records->at = at;
    return mp_text_between(start, at);
}

gboolean mp_records_next(MpRecords *records, guint count, const char *const *names,
                         MpRecord *out_record, GError **error)
{
    guint on_first_line = 0;
    const char *last_line = NULL;

    for (guint i = 0; i < count; i++) {
        gsize line = records->line;

        if (!find_word(records))
            return i > 0 && mp_fail_expected(error, out_record->at, names[i], mp_text(NULL));
        if (i == 0)
            out_record->at = (MpPosition){ .path = records->input->path, .line = records->line };
        else if (records->line != line)
            last_line = records->at;
        on_first_line += last_line == NULL ? 1 : 0;

        GString *word = g_string_truncate(records->held[i], 0);
        out_record->words[i] = mp_string_text(mp_append_text(word, take_word(records)));
    }
    if (!word_follows(records)) {
        end_line(records);
    } else if (last_line != NULL) {
        records->at = last_line;
        return mp_fail_expected(error, out_record->at, names[on_first_line], mp_text(NULL));
    }
    return TRUE;
}
