/*
 * A COMM may hold spaces, digits and colons, so a header is read outwards from its time or its
 * event. Where two fields look alike, the widths to which perf pads them decide.
 */
#include "read/stacks/mp-perf-line.h"

#include "base/mp-number.h"
#include "read/mp-sample.h"
#include "read/stacks/mp-perf-messages.h"

#define SIDEBAND_PREFIX "PERF_RECORD_"

enum {
    ADDRESS_COLUMNS = 17, /* " %16lx" */
    PERIOD_COLUMNS = 10,  /* "%10lu", where an id has at most "%7d" and a blank */
    MAX_COMM_BYTES = 15,
    LINES_TO_RECOGNISE = 32,
};

static gboolean is_number(MpText word)
{
    for (gsize i = 0; i < word.len; i++) {
        if (!mp_is_digit(word.data[i]))
            return FALSE;
    }
    return word.len > 0;
}

static gboolean parse_address(MpText word, guint64 *out_address)
{
    return word.len <= 16 && (word.len < 2 || word.data[1] != 'x') &&
           mp_text_to_hex(word, out_address);
}

/* Whether @word, with the blanks from @start, is an address as perf pads one. */
static gboolean is_padded_address(const char *start, MpText word)
{
    guint64 address;

    return mp_text_end(word) - start >= ADDRESS_COLUMNS && parse_address(word, &address);
}

/* "12.345678:", with a comma in some locales. */
static gboolean parse_time(MpText word, gint64 *out_nanoseconds)
{
    MpText seconds = mp_text_take_field(&word, memchr(word.data, ',', word.len) ? ',' : '.');
    gint64 whole, fraction;

    if (!mp_text_take_suffix(&word, ":") || !is_number(seconds) || !is_number(word))
        return FALSE;
    word.len = MIN(word.len, 9);
    *out_nanoseconds = G_MAXINT64;
    if (mp_text_to_count(seconds, &whole) && mp_text_to_count(word, &fraction) &&
        whole < G_MAXINT64 / mp_power_of_ten(9))
        *out_nanoseconds =
            whole * mp_power_of_ten(9) + fraction * mp_power_of_ten(9 - (guint)word.len);
    return TRUE;
}

static gboolean is_id(MpText word)
{
    return is_number(word) || mp_text_is(word, "-1");
}

static gboolean is_ids(MpText word)
{
    return is_id(mp_text_take_field(&word, '/')) && (word.len == 0 || is_id(word));
}

static gboolean is_cpu(MpText word)
{
    return mp_text_take_prefix(&word, "[") && mp_text_take_suffix(&word, "]") &&
           (is_id(word) || mp_text_is(word, "-01"));
}

static gboolean is_made_of(MpText word, const char *bytes)
{
    for (gsize i = 0; i < word.len; i++) {
        if (word.data[i] == '\0' || strchr(bytes, word.data[i]) == NULL)
            return FALSE;
    }
    return word.len > 0;
}

static gboolean is_event(MpText word)
{
    return word.len > 1 && word.data[word.len - 1] == ':';
}

/* Takes "2026-12-25 15:03:31.337599" off the end of @fields. */
static void drop_time_of_day(MpText *fields)
{
    MpText rest = *fields;
    MpText time = mp_text_take_last_word(&rest);

    if (time.len >= 8 && time.data[2] == ':' && is_made_of(time, "0123456789:.") &&
        is_made_of(mp_text_take_last_word(&rest), "0123456789-"))
        *fields = rest;
}

/* MISC is a few letters. So may a COMM's last word be, but that follows no id. */
static void drop_misc(MpText *fields)
{
    MpText rest = *fields;

    if (is_made_of(mp_text_take_last_word(&rest), "KUHGgMESp")) {
        MpText before = rest;
        MpText word = mp_text_take_last_word(&before);

        if (is_ids(word) || is_cpu(word))
            *fields = rest;
    }
}

/* @fields is all that comes before the time and the period. */
static void parse_task(MpText fields, MpPerfHeader *header)
{
    drop_time_of_day(&fields);
    drop_misc(&fields);

    MpText rest = fields;
    MpText cpu = mp_text_take_last_word(&rest);
    header->task = mp_text_trim(fields);
    if (is_cpu(cpu)) {
        fields = rest;
        header->cpu = (MpText){ cpu.data + 1, cpu.data[1] != '-' ? cpu.len - 2 : 0 };
        while (header->cpu.len > 1 && header->cpu.data[0] == '0')
            header->cpu = mp_text_skip(header->cpu, 1);
    }
    header->comm = rest = mp_text_trim(fields);

    MpText ids = mp_text_take_last_word(&rest);
    if (!is_ids(ids))
        return;
    header->comm = mp_text_trim(rest);
    header->tid = mp_text_take_field(&ids, '/');
    if (ids.len > 0) {
        header->pid = header->tid;
        header->tid = ids;
    }
}

/* With no time between them, only its width tells a period from an id. */
static void parse_untimed_task(MpText fields, MpPerfHeader *header)
{
    MpText rest = fields;
    MpText last = mp_text_take_last_word(&rest);
    MpText before = rest;
    MpText previous = mp_text_take_last_word(&before);
    gboolean follows_ids = is_cpu(previous) || (is_ids(previous) && !is_id(previous));
    const char *start = previous.len > 0 ? mp_text_end(previous) : fields.data;

    if (is_number(last) && (follows_ids || mp_text_end(last) - start >= PERIOD_COLUMNS)) {
        header->period = last;
        fields = rest;
    }
    parse_task(fields, header);
}

static void parse_after_time(MpText rest, MpPerfHeader *header)
{
    header->has_time = TRUE;
    header->rest = rest;

    MpText word = mp_text_take_word(&rest);
    if (is_number(word) && !is_padded_address(header->rest.data, word)) {
        header->period = word;
        header->rest = rest;
        word = mp_text_take_word(&rest);
    }
    if (is_event(word)) {
        header->event = (MpText){ word.data, word.len - 1 };
        header->rest = rest;
    }
}

/* A COMM such as "tmux: server" has a word with a colon too, but not in these places. */
static gboolean is_event_here(MpText previous, MpText rest)
{
    const char *start = rest.data;
    MpText next = mp_text_take_word(&rest);

    return is_ids(previous) || is_cpu(previous) || next.len == 0 || is_padded_address(start, next);
}

/* Reads @line outwards from the first time, event or address in @rest, and takes that off. */
static MpPerfHeader parse_around_anchor(MpText line, MpText *rest)
{
    MpPerfHeader header = { .rest = mp_text_skip(line, line.len) };
    MpText previous = { rest->data, 0 };

    while (rest->len > 0) {
        MpText from = *rest;
        MpText word = mp_text_take_word(rest);

        if (is_event(word) && parse_time(word, &header.time)) {
            parse_task(mp_text_between(line.data, from.data), &header);
            parse_after_time(*rest, &header);
            return header;
        }
        if (mp_text_has_prefix(word, SIDEBAND_PREFIX) || is_padded_address(from.data, word)) {
            header.rest = from;
            break;
        }
        if (is_event(word) && is_event_here(previous, *rest)) {
            header.event = (MpText){ word.data, word.len - 1 };
            header.rest = *rest;
            break;
        }
        previous = word.len > 0 ? word : previous;
    }
    parse_untimed_task(mp_text_between(line.data, mp_text_end(previous)), &header);
    return header;
}

/* What seems to be a time or an event may be a part of the COMM, as in "job 12 run: x". */
MpPerfHeader mp_perf_parse_header(MpText line)
{
    const char *start = mp_text_trim_start(line).data;
    MpText rest = line;
    MpPerfHeader header = parse_around_anchor(line, &rest);

    while (rest.len > 0 && rest.data - start <= MAX_COMM_BYTES) {
        MpPerfHeader later = parse_around_anchor(line, &rest);
        gboolean has_id = later.tid.len > 0;

        if (later.comm.len <= MAX_COMM_BYTES &&
            (header.has_time ? later.has_time && has_id
                             : later.has_time || (later.event.len > 0 && has_id)))
            header = later;
    }
    return header;
}

gboolean mp_perf_is_sideband(const MpPerfHeader *header)
{
    return mp_text_has_prefix(
        header->event.len > 0 ? header->event : mp_text_trim_start(header->rest), SIDEBAND_PREFIX);
}

static MpText drop_offset(MpText name)
{
    const char *plus = mp_text_find_last(name, '+');
    MpText offset = mp_text_between(plus != NULL ? plus : mp_text_end(name), mp_text_end(name));
    guint64 value;

    if (mp_text_take_prefix(&offset, "+0x") && mp_text_to_hex(offset, &value))
        name = mp_text_between(name.data, plus);
    return mp_text_is(name, MP_UNKNOWN_SYMBOL) ? (MpText){ name.data, 0 } : name;
}

/* Returns: (nullable): the bracket that opens the object, in @text that starts with a blank. */
static const char *find_object(MpText text)
{
    gsize depth = 0;

    if (!mp_text_has_suffix(text, ")"))
        return NULL;
    for (gsize i = text.len - 1; i > 0; i--) {
        depth += text.data[i] == ')';
        if (text.data[i] == '(' && --depth == 0) {
            if (mp_is_space(text.data[i - 1]))
                return text.data + i;
            break;
        }
    }

    /* The brackets in a path need not be balanced. */
    const char *path = mp_text_find(text, " (/");
    return path != NULL ? path + 1 : NULL;
}

gboolean mp_perf_parse_frame(MpText line, MpPerfFrame *out_frame)
{
    MpText rest = mp_text_trim(line);
    MpText address = mp_text_take_word(&rest);

    *out_frame = (MpPerfFrame){ .is_padded = mp_text_end(address) - line.data >= ADDRESS_COLUMNS };
    if (!parse_address(address, &out_frame->address))
        return FALSE;

    const char *bracket = find_object(rest);
    if (bracket != NULL) {
        MpText object = mp_text_between(bracket + 1, mp_text_end(rest) - 1);

        out_frame->has_brackets = TRUE;
        out_frame->is_inlined = mp_text_is(object, "inlined");
        if (!out_frame->is_inlined)
            out_frame->object = drop_offset(object);
        rest = mp_text_between(rest.data, bracket);
    }
    out_frame->symbol = drop_offset(mp_text_trim(rest));
    return TRUE;
}

static MpText drop_from(MpText text, const char *marker)
{
    const char *found = mp_text_find(text, marker);

    return found != NULL ? mp_text_between(text.data, found) : text;
}

static gboolean is_page_size(MpText word)
{
    return mp_text_is(word, "N/A") ||
           (word.len > 1 && is_number((MpText){ word.data, word.len - 1 }) &&
            strchr("BKMG", word.data[word.len - 1]) != NULL);
}

MpText mp_perf_drop_later_fields(MpText rest)
{
    static const char *const MARKERS[] = { " ABI:", " ilen: ", " insn: ", "\t IPC: " };
    gsize depth = 0;
    const char *object_end = NULL;

    for (const char *at = rest.data; at + 1 < mp_text_end(rest); at++) {
        if (*at == '(' && (depth > 0 || (at > rest.data && at[-1] == ' ' && strchr("/[", at[1]))))
            depth++;
        else if (*at == ')' && depth > 0 && --depth == 0 &&
                 (mp_is_space(at[1]) || g_ascii_isxdigit(at[1])))
            object_end = at + 1;
        else if (depth > 0)
            object_end = NULL;
    }
    if (object_end != NULL)
        return mp_text_between(rest.data, object_end);

    for (gsize i = 0; i < G_N_ELEMENTS(MARKERS); i++)
        rest = drop_from(rest, MARKERS[i]);
    for (MpText before = rest; is_page_size(mp_text_take_last_word(&before));)
        rest = before;

    /* Unlike the address of a frame, a physical one has no blank before its 16 columns. */
    MpText before = rest;
    guint64 address;
    gboolean is_address = parse_address(mp_text_take_last_word(&before), &address);
    return is_address && before.len > 0 && rest.len - before.len == ADDRESS_COLUMNS - 1 ? before
                                                                                        : rest;
}

/* The address of the data, if it was asked for, comes before that of the code. */
MpText mp_perf_find_frame(MpText rest)
{
    MpText found = { rest.data, 0 };
    MpPerfFrame frame;

    rest = rest.len > 0 ? mp_perf_drop_later_fields(rest) : rest;
    for (MpText words = rest; words.len > 0;) {
        MpText from = words;

        if (is_padded_address(from.data, mp_text_take_word(&words)))
            found = from;
    }
    if (found.len == 0 && mp_perf_parse_frame(rest, &frame) && frame.has_brackets)
        return rest;
    return found;
}

static gboolean is_certainly_frame(MpText line)
{
    MpPerfFrame frame;

    if (!mp_perf_parse_frame(line, &frame))
        return FALSE;
    return frame.is_padded ||
           (frame.has_brackets && (line.data[0] == '\t' || mp_text_has_prefix(frame.object, "/") ||
                                   mp_text_has_prefix(frame.object, "[")));
}

static gboolean is_certainly_perf(MpText line)
{
    MpPerfHeader header = mp_perf_parse_header(line);
    gboolean is_anchored = header.has_time || header.event.len > 0;

    if (is_certainly_frame(line) || mp_perf_is_sideband(&header))
        return TRUE;
    if (header.has_time && header.event.len > 0 && header.tid.len + header.period.len > 0)
        return TRUE;
    return (is_anchored || mp_text_has_prefix(header.rest, "  ")) &&
           is_certainly_frame(mp_perf_find_frame(header.rest));
}

/* A frame may come with a bare COMM and a source line, which could be any text. */
gboolean mp_perf_recognise(MpText head)
{
    guint lines = 0, sure = 0;

    if (mp_text_has_prefix(head, "# ========") && mp_text_find(head, "\n# captured on") != NULL)
        return TRUE;
    while (head.len > 0 && lines < LINES_TO_RECOGNISE) {
        MpText line = mp_text_take_line(&head);

        if (mp_text_trim(line).len > 0 && !mp_perf_has_message(line) &&
            (line.data[0] != '#' || is_certainly_perf(line))) {
            lines++;
            sure += is_certainly_perf(line) ? 1 : 0;
        }
    }
    return sure > 0 && 3 * sure >= lines;
}
