#include "read/stacks/mp-perf-messages.h"

/* One line of a message. Without a start, it is only found as a whole line. */
typedef struct {
    const char *start, *end;
    gboolean blank_follows;
    gboolean reports_loss;
} Message;

static const Message MESSAGES[] = {
    { "Failed to open ", ", continuing without symbols" },
    { "", ", continuing without symbols" },
    { "no symbols found in ", ", maybe install a debug package?" },
    { "Warning:", "Warning:" },
    { "Processed ", " chunks!", TRUE, TRUE },
    { "Processed ", "%!", TRUE, TRUE },
    { "", "Check IO/CPU overload!", TRUE },
    { "", " out of order events recorded." },
    { "", " samples with id not present in the header", FALSE, TRUE },
    { "", " unprocessable samples recorded.", FALSE, TRUE },
    { "", "not using 'perf kvm'?" },
    { "", "Found invalid callchains!", TRUE },
    { "", " events were discarded for this reason.", TRUE, TRUE },
    { "", " reporting to linux-kernel@vger.kernel.org.", TRUE },
};

/* Those that are known by their start alone. */
static gboolean is_plain_message(MpText line)
{
    return mp_text_has_prefix(line, "[ perf record: ") ||
           mp_text_has_prefix(line, "dso__load_sym") || mp_text_has_prefix(line, "addr2line: ") ||
           mp_text_has_prefix(line, "BFD: ");
}

/* Returns: (nullable): the message that @line ends in, which starts at @out_start. */
static const Message *find_message(MpText line, const char **out_start)
{
    static const Message PLAIN = { 0 };

    /* This runs on every header, and few of those end as a message does. */
    if (line.len > 0 && strchr("sr.:!?", mp_text_end(line)[-1]) != NULL) {
        for (const Message *message = MESSAGES; message < MESSAGES + G_N_ELEMENTS(MESSAGES);
             message++) {
            if (mp_text_has_suffix(line, message->end) &&
                (*out_start = mp_text_find(line, message->start)) != NULL)
                return message;
        }
    }
    *out_start = line.data;
    return is_plain_message(line) ? &PLAIN : NULL;
}

gboolean mp_perf_has_message(MpText line)
{
    const char *start;

    return find_message(line, &start) != NULL;
}

gboolean mp_perf_messages_filter(MpPerfMessages *messages, MpText *line)
{
    const char *start;
    const Message *message = find_message(*line, &start);
    gboolean is_blank_of_message = messages->expects_blank && line->len == 0;

    if (messages->is_joined)
        g_string_truncate(messages->held, 0);
    messages->is_joined = message == NULL && !is_blank_of_message && messages->held->len > 0;
    messages->expects_blank = message != NULL && message->blank_follows;
    if (message != NULL) {
        mp_append_text(messages->held, mp_text_between(line->data, start));
        messages->reports_loss |= message->reports_loss;
    } else if (messages->is_joined) {
        mp_append_text(messages->held, *line);
        *line = mp_string_text(messages->held);
    }
    return message == NULL && !is_blank_of_message;
}
