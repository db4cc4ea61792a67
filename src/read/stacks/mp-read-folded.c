/*
 * Folded stacks: "main;parse;lex 42", root first. Neighbouring lines mostly start alike, so the
 * frames that a line shares with the one before are found by comparing bytes, and not looked up.
 */
#include "base/mp-decode.h"
#include "model/mp-prof-format.h"
#include "read/mp-memo.h"
#include "read/mp-readers.h"
#include "read/mp-sample.h"

/* @value / 10^@decimals. */
typedef struct {
    gint64 value;
    guint decimals;
} Weight;

/* A frame of the previous stack that a semicolon follows. */
typedef struct {
    guint32 end; /* the offset after that semicolon */
    MpNodeId node;
} Step;

typedef struct {
    MpReading *reading;
    MpMetric *count;
    MpMetric *before; /* NULL unless lines have two weights */
    gboolean has_marker;
    double mean_weight; /* of a sample: the largest that a marker gives, or 0 */
    MpSampleBuilder builder;
    MpNodeId root;
    MpMemo frames; /* numbered as the profile's functions are */
    GString *previous;
    Step *steps;
    gsize n_steps, step_capacity;
} Folded;

static gboolean ends_in_number(MpText line)
{
    MpText word = mp_text_take_last_word(&line);
    double value;

    return mp_text_to_double(word, &value);
}

/* Ruby's frames may start with "#", as in "#<Class:File>". */
static gboolean is_blank_or_comment(MpText line)
{
    return line.len == 0 || (line.data[0] == '#' &&
                             (line.len == 1 || mp_is_space(line.data[1]) || !ends_in_number(line)));
}

/* The last line of a full head may be cut. */
static MpText whole_lines(MpText head)
{
    const char *newline = mp_text_find_last(head, '\n');

    return head.len >= MP_HEAD_BYTES && newline != NULL ? mp_text_between(head.data, newline)
                                                        : head;
}

/* Takes the next line of @head that should be a stack. */
static gboolean take_head_line(MpText *head, MpText *out_line)
{
    while (head->len > 0) {
        *out_line = mp_text_trim(mp_text_take_line(head));
        if (!is_blank_or_comment(*out_line))
            return TRUE;
    }
    return FALSE;
}

/* Prose and program text have a space after a semicolon, and colour codes are not frames. */
static gboolean has_joined_frames(MpText line)
{
    if (memchr(line.data, '\033', line.len) != NULL)
        return FALSE;
    for (mp_text_take_field(&line, ';'); line.len > 0; mp_text_take_field(&line, ';')) {
        if (!mp_is_space(line.data[0]))
            return TRUE;
    }
    return FALSE;
}

/* "parse 1000": a stack of one frame. A log may have such lines too, but repeats their word. */
static gboolean is_single_frame(MpText line, MpMemo *seen)
{
    MpText rest = line;
    MpText name = mp_text_take_word(&rest);

    mp_text_take_word(&rest);
    if (name.data != line.data || ends_in_number(name) || mp_text_trim(rest).len > 0 ||
        mp_memo_find(seen, name) != MP_NONE)
        return FALSE;
    mp_memo_add(seen, name);
    return TRUE;
}

/* If most lines are stacks, the others are damage. Otherwise the file is a log. */
static gboolean recognise_folded(MpText head)
{
    g_auto(MpMemo) seen = { 0 };
    gsize stacks = 0, broken_stacks = 0, others = 0, semicolons = 0, phrases = 0, lines = 0;
    MpText line;

    /* The first stack may be too long for the head. So is the first line of much JSON. */
    if (head.len >= MP_MAX_HEAD_BYTES && memchr(head.data, '\n', head.len) == NULL)
        return has_joined_frames(head) && !mp_text_has_nul(head) && !mp_text_find(head, "\":");
    for (head = whole_lines(head); take_head_line(&head, &line);) {
        gboolean joined = has_joined_frames(line);

        if (!ends_in_number(line))
            *(joined ? &broken_stacks : &others) += 1;
        else if (joined)
            stacks++;
        else if (memchr(line.data, ';', line.len) != NULL)
            semicolons++;
        else if (!is_single_frame(line, &seen))
            phrases++;
        lines++;
    }
    if (broken_stacks + others == 0)
        return stacks + semicolons > 0 || (lines > 0 && phrases == 0);
    return others <= stacks && broken_stacks <= 4 * stacks;
}

/*
 * difffolded.pl gives each stack once, with two weights. Frames that merely end in a number, as
 * "worker 7" does, are not on every line, or else differ only in that number.
 */
static gboolean is_differential(MpText head)
{
    g_auto(MpMemo) seen = { 0 };
    MpText line;

    for (head = whole_lines(head); take_head_line(&head, &line);) {
        mp_text_take_last_word(&line);
        if (!ends_in_number(line))
            return FALSE;
        mp_text_take_last_word(&line);
        if (line.len == 0 || mp_memo_find(&seen, line) != MP_NONE)
            return FALSE;
        mp_memo_add(&seen, line);
    }
    return seen.count > 2;
}

/* Digits past the most decimals that a metric holds are rounded off. */
static gboolean parse_decimal(MpText text, Weight *out)
{
    MpText whole = mp_text_take_field(&text, '.');
    gboolean rounds_up = text.len > MP_PROF_MAX_DECIMALS && text.data[MP_PROF_MAX_DECIMALS] >= '5';
    gint64 fraction = 0;

    *out = (Weight){ 0, (guint)MIN(text.len, MP_PROF_MAX_DECIMALS) };
    if ((whole.len > 0 || text.len == 0) && !mp_text_to_count(whole, &out->value))
        return FALSE;
    for (gsize i = 0; i < text.len; i++) {
        if (!mp_is_digit(text.data[i]))
            return FALSE;
        if (i < out->decimals)
            fraction = fraction * 10 + (text.data[i] - '0');
    }
    for (fraction += rounds_up; out->decimals > 0 && fraction % 10 == 0; out->decimals--)
        fraction /= 10;
    return !__builtin_mul_overflow(out->value, mp_power_of_ten(out->decimals), &out->value) &&
           !__builtin_add_overflow(out->value, fraction, &out->value);
}

/* awk and Python print large and small figures with an exponent. */
static gboolean parse_weight(MpText text, Weight *out)
{
    MpNumberText room;
    double value;

    out->decimals = 0;
    if (mp_text_to_count(text, &out->value) || parse_decimal(text, out))
        return TRUE;
    return mp_text_to_double(text, &value) && mp_is_digit(text.data[0]) && value < 0x1p63 &&
           parse_decimal(mp_format_fixed(&room, value, MP_PROF_MAX_DECIMALS), out);
}

static gboolean take_weight(const Folded *folded, MpText *line, Weight *out, GError **error)
{
    MpText word = mp_text_take_last_word(line);

    return parse_weight(word, out) ||
           mp_fail_expected(error, mp_input_position(folded->reading->input),
                            "a cost from 0 to 2^63-1 at the end of the line", word);
}

/* Gives @metric as many decimals as @weight needs. FALSE on overflow. */
static gboolean to_cost(MpMetric *metric, Weight weight, gint64 *out_cost)
{
    if (weight.decimals > metric->unit.decimals && !mp_metric_set_decimals(metric, weight.decimals))
        return FALSE;
    return !__builtin_mul_overflow(
        weight.value, mp_power_of_ten(metric->unit.decimals - weight.decimals), out_cost);
}

static gboolean add_weight(Folded *folded, MpMetric *metric, Weight weight)
{
    gint64 cost;

    return to_cost(metric, weight, &cost) && mp_sample_add_cost(&folded->builder, metric, cost);
}

/* Takes "KIND;metric=cpu;unit=nanoseconds;period=1000". Fields that are not known are skipped. */
static gboolean parse_marker(Folded *folded, MpText fields, MpMetric *out)
{
    MpProfile *profile = folded->reading->profile;
    MpText kind = mp_text_take_field(&fields, ';');
    Weight period;
    double mean = 0;

    *out = (MpMetric){ MP_COUNT, { MP_COUNT }, .kind_is_guessed = mp_text_take_suffix(&kind, "?") };
    while (fields.len > 0) {
        MpText value = mp_text_take_field(&fields, ';');
        MpText key = mp_text_take_field(&value, '=');

        if (value.len == 0 || mp_text_has_nul(value) ||
            ((mp_text_is(key, "mean") || mp_text_is(key, "period")) &&
             !mp_text_to_double(value, &mean)) ||
            (mp_text_is(key, "period") &&
             !(parse_weight(value, &period) && to_cost(folded->count, period, &out->period))))
            return FALSE;
        if (mp_text_is(key, "metric"))
            out->name = mp_profile_string(profile, value);
        else if (mp_text_is(key, "unit"))
            out->unit.name = mp_profile_string(profile, value);
    }
    folded->mean_weight = MAX(folded->mean_weight, mean);
    return mp_kind_parse(kind, &out->kind);
}

/* mprofc's own stack of weight 0, which describes the metric. Files may have been joined. */
static gboolean read_marker(Folded *folded, MpText fields, GError **error)
{
    MpPosition at = mp_input_position(folded->reading->input);
    MpMetric *metric = folded->count, stated;

    if (!parse_marker(folded, fields, &stated))
        return mp_fail_expected(error, at, "the description of a metric after [mprofc]", fields);
    if (folded->has_marker && (strcmp(stated.name, metric->name) != 0 ||
                               strcmp(stated.unit.name, metric->unit.name) != 0))
        return mp_fail_expected(error, at, "the same metric and unit as in earlier lines", fields);
    metric->name = stated.name;
    metric->unit.name = stated.unit.name;
    metric->kind = stated.kind;
    metric->kind_is_guessed = stated.kind_is_guessed;
    metric->period = !folded->has_marker || metric->period == stated.period ? stated.period : 0;
    folded->has_marker = TRUE;
    return TRUE;
}

static gsize common_prefix(MpText a, MpText b)
{
    gsize shorter = MIN(a.len, b.len);
    gsize len = 0;

    while (len + 16 <= shorter && memcmp(a.data + len, b.data + len, 16) == 0)
        len += 16;
    while (len < shorter && a.data[len] == b.data[len])
        len++;
    return len;
}

/*
 * Keeps the steps that @stack shares with the previous one, and returns the last of them. The byte
 * after a semicolon has to be shared too, since it decides whether that ends a frame.
 */
static Step keep_shared_steps(Folded *folded, MpText stack)
{
    gsize shared = common_prefix(stack, mp_string_text(folded->previous));

    while (folded->n_steps > 0 && folded->steps[folded->n_steps - 1].end >= shared)
        folded->n_steps--;
    g_string_truncate(folded->previous, shared);
    g_string_append_len(folded->previous, stack.data + shared, (gssize)(stack.len - shared));
    return folded->n_steps > 0 ? folded->steps[folded->n_steps - 1] : (Step){ 0, folded->root };
}

/* The semicolon in a Rust array type, as in "hash<[u8; 32]>", does not end a frame. */
static MpText take_frame(MpText *rest)
{
    MpText frame = mp_text_take_field(rest, ';');
    gssize open_brackets = 0;

    for (gsize counted = 0; rest->len > 0 && rest->data[0] == ' ';) {
        for (; counted < frame.len; counted++)
            open_brackets += (frame.data[counted] == '[') - (frame.data[counted] == ']');
        if (open_brackets <= 0)
            break;
        frame.len += 1 + mp_text_take_field(rest, ';').len;
    }
    return frame;
}

static MpFunctionId find_function(Folded *folded, MpText frame)
{
    MpFunctionId id = mp_memo_find(&folded->frames, frame);

    if (id != MP_NONE)
        return id;
    mp_memo_add(&folded->frames, frame);
    return mp_profile_intern(folded->reading->profile, &(MpFunctionKey){ .symbol = frame });
}

static gboolean place_stack(Folded *folded, MpText stack, GError **error)
{
    MpPosition at = mp_input_position(folded->reading->input);
    Step step = keep_shared_steps(folded, stack);
    MpText rest = mp_text_skip(stack, step.end);

    if (mp_text_has_nul(rest) || memchr(rest.data, '\r', rest.len) != NULL)
        return mp_fail_expected(error, at, "frames without NUL or CR bytes", rest);
    while (rest.len > 0) {
        MpText frame = take_frame(&rest);

        if (frame.len == 0)
            continue;
        step.node = mp_sample_child(&folded->builder, step.node, find_function(folded, frame));
        step.end = (guint32)(mp_text_end(frame) + 1 - stack.data);
        if (step.node == MP_NONE)
            return mp_fail_too_deep(error, at);
        if (folded->n_steps == folded->step_capacity) {
            folded->step_capacity = folded->step_capacity * 2 + 64;
            folded->steps = g_renew(Step, folded->steps, folded->step_capacity);
        }
        folded->steps[folded->n_steps++] = step;
    }
    mp_sample_place_at(&folded->builder, step.node);
    return TRUE;
}

static gboolean read_line(Folded *folded, MpText line, GError **error)
{
    Weight weight, before = { 0 };
    MpText marker = line;

    if (mp_text_take_prefix(&marker, "[mprofc];") && mp_text_take_suffix(&marker, " 0"))
        return read_marker(folded, marker, error);
    if (!take_weight(folded, &line, &weight, error) ||
        (folded->before != NULL && !take_weight(folded, &line, &before, error)) ||
        !place_stack(folded, line, error))
        return FALSE;
    if (!add_weight(folded, folded->count, weight) ||
        (folded->before != NULL && !add_weight(folded, folded->before, before)))
        return mp_fail_overflow(error, mp_input_position(folded->reading->input));
    return TRUE;
}

static gboolean read_lines(Folded *folded, GError **error)
{
    MpText line;

    while (mp_input_next_line(folded->reading->input, &line)) {
        GError *damage = NULL;

        line = mp_text_trim(line);
        if (!is_blank_or_comment(line) && !read_line(folded, line, &damage) &&
            !mp_reading_skip(folded->reading, damage, error))
            return FALSE;
    }
    return TRUE;
}

static MpMetric *add_metric(MpProfile *profile, const char *name)
{
    return mp_profile_add_metric(profile, &(MpMetric){ .name = name,
                                                       .unit = { MP_COUNT, 0 },
                                                       .kind = MP_KIND_SAMPLED,
                                                       .evidence = MP_EVIDENCE_STACKS });
}

static void finish_metric(const Folded *folded)
{
    MpMetric *metric = folded->count;
    double total = (double)metric->columns[MP_COLUMN_NODE].magnitude /
                   (double)mp_power_of_ten(metric->unit.decimals);

    if (!folded->has_marker)
        metric->kind_is_guessed = metric->unit.decimals > 0;
    else if (metric->period == 0 && folded->mean_weight > 0)
        metric->samples = (gint64)MIN(total / folded->mean_weight + 0.5, 0x1p62);
}

static gboolean read_folded(MpReading *reading, GError **error)
{
    MpProfile *profile = reading->profile;
    Folded folded = { .reading = reading,
                      .count = add_metric(profile, MP_COUNT),
                      .builder = mp_sample_builder(reading),
                      .previous = g_string_new(NULL) };

    folded.root = mp_sample_root(&folded.builder, NULL, 0);
    profile->source = mp_profile_string(profile, mp_text("folded stacks"));
    if (reading->options->format == NULL && is_differential(mp_input_head(reading->input))) {
        folded.before = add_metric(profile, "before");
        mp_warn(profile->warnings, "two-weights",
                "%s: lines end in two figures, read as the metrics before and count; "
                "with --input-format folded the first is part of the frame",
                reading->input->path);
    }

    gboolean done = read_lines(&folded, error);
    g_string_free(folded.previous, TRUE);
    g_free(folded.steps);
    mp_sample_builder_clear(&folded.builder);
    mp_memo_clear(&folded.frames);
    mp_reading_warn_if_cut(reading);
    finish_metric(&folded);
    mp_sample_warn_if_no_cost(
        profile, "no stack has any weight; the run may have ended before the first sample");
    return done;
}

const MpReader mp_folded_reader = { "folded", recognise_folded, read_folded };
