/*
 * The log scanner: one pass over any text, which gives each line to each grammar in turn. It
 * removes terminal escape sequences and line prefixes, and ignores the lines that no grammar
 * accepts.
 */
#include "base/mp-line-prefix.h"
#include "read/logs/mp-lean-streams.h"
#include "read/logs/mp-log.h"
#include "read/mp-readers.h"

#define ESCAPE '\033'
#define NO_BREAK_SPACE "\u00A0"

static const MpLogGrammar *const GRAMMARS[] = { &mp_lean_grammar, &mp_polyml_grammar,
                                                &mp_jittor_grammar, &mp_cbqn_grammar };

enum {
    MAX_GRAMMARS = G_N_ELEMENTS(GRAMMARS),
    PREFIX_STRIDE = 2048,       /* after the first block, one line in this many bytes is tested */
    TEXT_BYTES_PER_CONTROL = 50 /* random bytes have a control character in every ten */
};

typedef struct {
    MpLog log;
    const MpLogGrammar *const *grammars;
    gsize n_grammars;
    gpointer states[MAX_GRAMMARS];
    gboolean has_prefixes; /* some lines so far had one */
    GString *plain;        /* the current block without its escape sequences */
    GString *previous;     /* holds log.previous from one block to the next */
} Scanner;

static gboolean recognise(MpText head)
{
    gsize controls = 0;

    for (gsize i = 0; i < head.len; i++) {
        char c = head.data[i];

        controls += (guchar)c < ' ' && (c < '\a' || c > '\r') && c != ESCAPE ? 1 : 0;
    }
    return controls <= head.len / TEXT_BYTES_PER_CONTROL;
}

static const char *skip_range(const char *at, char first, char last)
{
    while (*at >= first && *at <= last)
        at++;
    return at;
}

/* Returns the end of the ECMA-48 sequence whose ESC is before @at. None runs past a line's LF. */
static const char *skip_sequence(const char *at)
{
    if (*at == ']') { /* a title or a link, up to BEL or the next sequence */
        while (*at != '\a' && *at != ESCAPE && *at != '\n')
            at++;
        return *at == '\a' ? at + 1 : at;
    }
    at = *at == '[' ? skip_range(at + 1, ' ', '?') : skip_range(at, ' ', '/');
    return *at >= '0' && *at <= '~' ? at + 1 : at;
}

static MpText without_escapes(MpText block, GString *plain)
{
    const char *end = mp_text_end(block);
    const char *at = block.data;
    const char *escape = memchr(at, ESCAPE, block.len);

    if (escape == NULL)
        return block;

    char *out = g_string_set_size(plain, block.len)->str;
    for (; escape != NULL; escape = memchr(at, ESCAPE, (gsize)(end - at))) {
        out = mempcpy(out, at, (gsize)(escape - at));
        at = skip_sequence(escape + 1);
    }
    return mp_text_between(plain->str, mempcpy(out, at, (gsize)(end - at)));
}

/* A log that was copied from a web page may have no-break spaces. @block may be in @plain. */
static MpText with_plain_spaces(MpText block, GString *plain)
{
    const char *end = mp_text_end(block);
    const char *at = block.data;

    while ((at = memchr(at, NO_BREAK_SPACE[0], (gsize)(end - at))) != NULL &&
           at[1] != NO_BREAK_SPACE[1])
        at++;
    if (at == NULL)
        return block;

    char *out = block.data == plain->str ? plain->str : g_string_set_size(plain, block.len)->str;
    for (at = block.data; at < end; at++) {
        gboolean is_space = at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1];

        *out++ = (char)(is_space ? ' ' : *at);
        at += is_space ? 1 : 0;
    }
    return mp_text_between(plain->str, out);
}

static void dispatch_line(Scanner *scanner, MpText line)
{
    if (scanner->has_prefixes)
        line = mp_without_line_prefixes(line);
    while (line.len > 0 && mp_is_space(line.data[line.len - 1]))
        line.len--;
    if (line.len == 0)
        return;

    scanner->log.count++;
    for (gsize i = 0; i < scanner->n_grammars; i++) {
        if (scanner->grammars[i]->take(scanner->states[i], line))
            break;
    }
    scanner->log.previous = line;
}

static void scan_block(Scanner *scanner, MpText block)
{
    MpLog *log = &scanner->log;
    MpText rest = with_plain_spaces(without_escapes(block, scanner->plain), scanner->plain);
    gboolean has_returns = memchr(rest.data, '\r', rest.len) != NULL;

    if (!scanner->has_prefixes)
        scanner->has_prefixes = mp_has_line_prefix(rest, mp_log_line(log) > 0 ? PREFIX_STRIDE : 0);
    while (rest.len > 0 && log->error == NULL) {
        MpText line = mp_text_take_field(&rest, '\n');

        log->reading->input->line++;
        if (!has_returns)
            dispatch_line(scanner, line);

        /* What follows a CR is drawn over a progress bar, and so starts a line. */
        while (has_returns && line.len > 0)
            dispatch_line(scanner, mp_text_take_field(&line, '\r'));
    }
    if (log->previous.data != scanner->previous->str)
        log->previous = mp_log_copy(scanner->previous, log->previous);
}

static void scan_input(Scanner *scanner)
{
    MpText block;

    while (scanner->log.error == NULL && mp_input_next_block(scanner->log.reading->input, &block))
        scan_block(scanner, block);
}

/* Scans the standard output that was saved apart from the log, as if the log began with it. */
static void scan_companion(Scanner *scanner, const char *path)
{
    MpLog *log = &scanner->log;
    MpInput *own = log->reading->input;
    g_autoptr(MpInput) input = mp_open_for_reading(path, log->reading->options, &log->error);

    if (input == NULL)
        return;
    log->reading->input = input;
    scan_input(scanner);
    if (log->error == NULL)
        mp_input_check(input, &log->error);
    log->reading->input = own;
}

static void fail_unrecognised(Scanner *scanner)
{
    MpLog *log = &scanner->log;
    gsize lines = mp_log_line(log);

    if (log->hint != NULL) {
        mp_fail_at(&log->error, MP_ERROR_UNRECOGNISED, mp_log_position(log, log->hint_line), "%s",
                   log->hint);
        return;
    }
    mp_fail_at(&log->error, MP_ERROR_UNRECOGNISED, mp_log_position(log, 1),
               "expected %s, found none in %zu line%s of text; if this is a program's output, "
               "save standard error with it (2>&1)",
               scanner->n_grammars == 1
                   ? scanner->grammars[0]->expected
                   : "a profile, or a log that holds one by Lean, Poly/ML, Jittor or CBQN",
               lines, mp_plural((gint64)lines));
}

static void describe_profile(MpLog *log)
{
    MpProfile *profile = log->profile;
    const MpMetric *metric = mp_profile_metric(profile, profile->default_metric);
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < log->producers->len; i++) {
        g_string_append_printf(names, "%s%s", i > 0 ? " and " : "",
                               (const char *)log->producers->pdata[i]);
    }
    if (log->producers->len > 1) {
        mp_warn(profile->warnings, "mixed-log",
                "the log holds profiles by %s; --input-format reads one kind alone", names->str);
    }
    if (!mp_metric_has(metric, MP_COLUMN_SELF) && !mp_metric_has(metric, MP_COLUMN_NODE)) {
        mp_warn(profile->warnings, MP_WARNING_NO_COST,
                "every figure is zero: the profiled code did not run, or was too quick to measure");
    }
    profile->source = mp_profile_string(profile, mp_text(g_string_append(names, " profile")->str));
    profile->mangling = MP_MANGLING_NONE;
}

/* Scans for the one grammar that --input-format names, or else for all. */
static gboolean read_log(MpReading *reading, GError **error)
{
    g_autoptr(GPtrArray) producers = g_ptr_array_new();
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GString) previous = g_string_new(NULL);
    Scanner scanner = { .log = { .reading = reading,
                                 .profile = reading->profile,
                                 .previous = mp_text(previous->str),
                                 .producers = producers },
                        .grammars = GRAMMARS,
                        .n_grammars = MAX_GRAMMARS,
                        .plain = plain,
                        .previous = previous };
    MpLog *log = &scanner.log;

    for (gsize i = 0; i < MAX_GRAMMARS; i++) {
        if (g_strcmp0(reading->options->format, GRAMMARS[i]->name) == 0) {
            scanner.grammars = &GRAMMARS[i];
            scanner.n_grammars = 1;
        }
    }
    for (gsize i = 0; i < scanner.n_grammars; i++)
        scanner.states[i] = scanner.grammars[i]->start(log);
    if (reading->file->companions->len > 0)
        scan_companion(&scanner, reading->file->companions->pdata[0]);
    scan_input(&scanner);
    for (gsize i = 0; i < scanner.n_grammars; i++) {
        if (log->error == NULL)
            scanner.grammars[i]->finish(scanner.states[i]);
        scanner.grammars[i]->free(scanner.states[i]);
    }

    if (log->error == NULL && producers->len > 0)
        describe_profile(log);
    else if (log->error == NULL && !log->damaged)
        fail_unrecognised(&scanner);
    if (log->error == NULL)
        return TRUE;
    g_propagate_error(error, log->error);
    return FALSE;
}

#define LOG_READER .read = read_log, .supports = MP_SUPPORTS_NO_INLINE

const MpReader mp_log_reader = {
    .name = "log", .recognise = recognise, .group = mp_lean_join_streams, LOG_READER
};
const MpReader mp_lean_reader = { .name = "lean", LOG_READER };
const MpReader mp_polyml_reader = { .name = "polyml", LOG_READER };
const MpReader mp_jittor_reader = { .name = "jittor", LOG_READER };
const MpReader mp_cbqn_reader = { .name = "cbqn", LOG_READER };
