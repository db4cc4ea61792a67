/* The body of a Callgrind file: cost lines, and the "key=value" lines that say whose they are. */
#include "model/mp-callgrind-format.h"
#include "read/callgrind/mp-callgrind-parser.h"

enum {
    MAX_DIGITS = 18 /* that always fit a gint64 */
};

typedef enum {
    KEY_NONE,
    KEY_OBJECT,
    KEY_FILE,
    KEY_INLINED_FILE,
    KEY_FUNCTION,
    KEY_CALLEE_OBJECT,
    KEY_CALLEE_FILE,
    KEY_CALLEE,
    KEY_OTHER_FILE, /* of these two only the ids matter */
    KEY_OTHER_FUNCTION,
    KEY_CALLS,
    KEY_JUMP,
    KEY_BRANCH,
    KEY_IGNORED,
} Key;

/* The commonest first. */
static const struct {
    char text[8];
    Key key;
} KEYS[] = {
    { "cfn=", KEY_CALLEE },
    { "calls=", KEY_CALLS },
    { "fn=", KEY_FUNCTION },
    { "cfi=", KEY_CALLEE_FILE },
    { "fl=", KEY_FILE },
    { "cfl=", KEY_CALLEE_FILE },
    { "jcnd=", KEY_BRANCH },
    { "cob=", KEY_CALLEE_OBJECT },
    { "fi=", KEY_INLINED_FILE },
    { "fe=", KEY_INLINED_FILE },
    { "jump=", KEY_JUMP },
    { "ob=", KEY_OBJECT },
    { "jfi=", KEY_OTHER_FILE },
    { "jfn=", KEY_OTHER_FUNCTION },
    { "cfe=", KEY_CALLEE_FILE },
    { "rcalls=", KEY_CALLS },
    { "frfn=", KEY_OTHER_FUNCTION },
    { "rec=", KEY_IGNORED },
    { "bb=", KEY_IGNORED },
    { "ln=", KEY_IGNORED },
};

/* Unrolled, this compares with constants. It may look past the line, into the input's padding. */
static inline Key take_key(const char **at)
{
#pragma GCC unroll 32
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        gsize len = strlen(KEYS[i].text);

        if (memcmp(*at, KEYS[i].text, len) == 0) {
            *at += len;
            return KEYS[i].key;
        }
    }
    return KEY_NONE;
}

/*
 * Functions that read part of a line return where they stopped, or NULL with an error, as these
 * do. Those that read the rest of a line return its LF.
 */
G_GNUC_NO_INLINE
static const char *expected(const MpCallgrindParser *parser, const char *what, MpText found,
                            GError **error)
{
    mp_fail_expected(error, mp_callgrind_position(parser), what, found);
    return NULL;
}

G_GNUC_NO_INLINE
static const char *overflowed(const MpCallgrindParser *parser, GError **error)
{
    mp_fail_overflow(error, mp_callgrind_position(parser));
    return NULL;
}

static inline const char *read_positions(const MpCallgrindParser *parser, const char *at,
                                         guint64 *positions, GError **error)
{
    for (guint i = 0; i < parser->n_positions; i++) {
        if (!mp_field_take_position(&at, &positions[i]))
            return expected(parser, "a line number or an address", mp_field_at(at), error);
    }
    return at;
}

/* The index of the source line that the last cost line was about, if that is known and wanted. */
static guint32 source_line(const MpCallgrindParser *parser)
{
    if (!parser->needs_lines || parser->line_position == MP_MAX_POSITIONS ||
        parser->function == MP_NONE)
        return MP_NONE;

    guint64 number = parser->positions[parser->line_position];
    if (number == 0 || number > G_MAXINT32)
        return MP_NONE;
    return mp_profile_line(parser->reading->profile, parser->function, parser->file,
                           (guint32)number);
}

static inline gboolean add_self_costs(MpCallgrindParser *parser, guint count)
{
    gint64 *self = parser->graph.self;

    for (guint i = 0; i < count; i++) {
        if (__builtin_add_overflow(self[i], parser->costs[i], &self[i]))
            return FALSE;
    }
    if (G_LIKELY(!parser->needs_lines) || count == 0)
        return TRUE;

    guint32 line = source_line(parser);
    return line == MP_NONE ||
           mp_callgrind_graph_add(&parser->graph, MP_COLUMN_LINE, line, parser->costs, count);
}

/* A cost line that follows "calls=", or that is in no block. */
static const char *add_other_costs(MpCallgrindParser *parser, const char *line, const char *end,
                                   guint count, GError **error)
{
    MpNextCost kind = parser->next;

    parser->next = MP_NEXT_SELF;
    if (!parser->in_block && !parser->lost_block)
        return expected(parser, "\"fn=\" before any cost", mp_rest_of_line(line), error);
    if (parser->in_block && kind == MP_NEXT_CALL &&
        !mp_callgrind_graph_call(&parser->graph, &parser->callee, parser->calls,
                                 source_line(parser), parser->costs, count))
        return overflowed(parser, error);
    return end;
}

static inline const char *read_cost_line(MpCallgrindParser *parser, const char *line,
                                         GError **error)
{
    guint count = 0;

    if (G_UNLIKELY(parser->graph.events.n_columns == 0))
        return expected(parser, "\"events:\" before any cost", mp_rest_of_line(line), error);

    const char *at = parser->needs_lines ? NULL
                                         : mp_line_take_costs(line, parser->n_positions,
                                                              parser->graph.events.n_columns,
                                                              parser->costs, &count);
    if (at == NULL) {
        at = read_positions(parser, line, parser->positions, error);
        if (at == NULL || (at = mp_callgrind_read_costs(parser, at, &count, error)) == NULL)
            return NULL;
    }
    if (parser->next != MP_NEXT_SELF || !parser->in_block)
        return add_other_costs(parser, line, at, count, error);
    return add_self_costs(parser, count) ? at : overflowed(parser, error);
}

/* The target of a call or a jump. It is not kept, and Xdebug gives one field too many. */
static inline const char *read_target(const MpCallgrindParser *parser, const char *at,
                                      GError **error)
{
    const char *end = at;
    guint64 position = 0;

    /* Short decimal numbers cannot be wrong. */
    while (mp_is_digit(*end) || *end == ' ')
        end++;
    if (*end == '\n' && end - at <= MAX_DIGITS)
        return end;

    while (*at != '\n') {
        if (!mp_field_take_position(&at, &position))
            return expected(parser, "a line number or an address", mp_field_at(at), error);
    }
    return at;
}

static const char *read_calls(MpCallgrindParser *parser, const char *line, const char *at,
                              GError **error)
{
    if (!parser->has_callee_object)
        parser->callee.object = parser->object;
    if (!parser->has_callee_file)
        parser->callee.file = parser->file;
    parser->has_callee_object = parser->has_callee_file = FALSE;
    parser->next = MP_NEXT_LOST_CALL;

    const char *count = at = mp_skip_blanks(at);
    if (!mp_field_take_cost(&at, &parser->calls) || !mp_is_digit(*count))
        return expected(parser, "a number of calls", mp_field_at(count), error);
    if (parser->callee.name == NULL && !parser->lost_callee)
        return expected(parser, "\"cfn=\" before a call", mp_rest_of_line(line), error);
    if ((at = read_target(parser, at, error)) == NULL)
        return NULL;

    if (parser->counts_are_placeholders)
        parser->calls = 0;
    parser->reading->profile->counts_calls |= parser->calls > 0;
    if (!parser->lost_callee)
        parser->next = MP_NEXT_CALL;
    return at;
}

/* Jumps cost nothing. A branch has "TAKEN/EXECUTED", or in the format's manual two fields. */
static const char *read_jump(const MpCallgrindParser *parser, Key key, const char *at,
                             GError **error)
{
    guint64 count;
    const char *start = mp_skip_blanks(at);
    const char *end = mp_scan_decimal(start, &count);

    if (end == start)
        return expected(parser, "a number of jumps", mp_field_at(start), error);
    return read_target(parser, key == KEY_BRANCH && *end == '/' ? end + 1 : start, error);
}

/* "(12) name", "(12)" or "name". @out_name gets an interned string, never NULL. */
G_GNUC_NO_INLINE
static const char *read_any_name(MpCallgrindParser *parser, MpIdTable *ids, const char *at,
                                 const char **out_name, GError **error)
{
    const char *start = at = mp_skip_blanks(at);
    gboolean has_id = at[0] == '(' && mp_is_digit(at[1]);
    guint64 id = 0;

    if (has_id) {
        at = mp_scan_decimal(start + 1, &id);
        if (*at != ')' || at - start > 1 + MAX_DIGITS)
            return expected(parser, "an id such as \"(12)\"", mp_rest_of_line(start), error);
        at = mp_skip_blanks(at + 1);
    }
    parser->last_id = (guint32)id;
    if (has_id && *at == '\n') {
        *out_name = mp_id_table_get(ids, (gint64)id);
        if (*out_name == NULL)
            return expected(parser, "an id that has been given a name", mp_rest_of_line(start),
                            error);
        return at;
    }

    MpText name = mp_text_trim(mp_rest_of_line(at));
    if (mp_text_has_nul(name))
        return expected(parser, "a name with no NUL in it", name, error);
    *out_name = mp_strings_intern(ids == &parser->function_ids ? parser->names
                                                               : parser->reading->profile->strings,
                                  name.len > 0 ? name : mp_text(MP_CALLGRIND_UNKNOWN));
    if (has_id)
        mp_id_table_set(ids, (gint64)id, *out_name);
    return rawmemchr(at, '\n');
}

/* As read_any_name. Nearly every name in a large file is an id alone. */
static inline const char *read_name(MpCallgrindParser *parser, MpIdTable *ids, const char *at,
                                    const char **out_name, GError **error)
{
    guint64 id = 0;
    const char *end = at[0] == '(' ? mp_scan_decimal(at + 1, &id) : at + 1;

    if ((gsize)(end - at - 2) < MAX_DIGITS && memcmp(end, ")\n", 2) == 0) {
        parser->last_id = (guint32)id;
        *out_name = mp_id_table_get(ids, (gint64)id);
        if (*out_name != NULL)
            return end + 1;
    }
    return read_any_name(parser, ids, at, out_name, error);
}

/* The name of a file or an object, which is NULL if it is unknown or damaged. */
static inline const char *read_place(MpCallgrindParser *parser, MpIdTable *ids, const char *at,
                                     const char **out_name, GError **error)
{
    const char *end = read_name(parser, ids, at, out_name, error);

    if (end == NULL || *out_name == parser->unknown)
        *out_name = NULL;
    return end;
}

static const char *read_function(MpCallgrindParser *parser, const char *at, GError **error)
{
    /* lsprof writes no "fl=", but "fi=" before "fn=". */
    MpRawName raw = { .object = parser->object,
                      .file = parser->has_function_file ? parser->function_file : parser->file };

    if (!mp_callgrind_close_block(parser, error))
        return NULL;
    at = read_name(parser, &parser->function_ids, at, &raw.name, error);
    parser->n_blocks++;
    parser->lost_block = at == NULL || parser->skips_thread;
    if (parser->lost_block)
        return at;
    raw.id = parser->last_id;
    parser->file = raw.file;
    parser->function = mp_callgrind_graph_open(&parser->graph, &raw);
    parser->in_block = TRUE;
    return at;
}

/* A line of no known kind might have begun a block, so the costs after it are skipped too. */
static const char *read_other_line(MpCallgrindParser *parser, const char *line, GError **error)
{
    MpText text = mp_rest_of_line(line);

    if (mp_callgrind_read_header(parser, mp_text_trim(text), error))
        return rawmemchr(line, '\n');
    if (mp_text_has_prefix(text, "fn") || mp_text_has_prefix(text, "calls") ||
        memchr(text.data, '=', MIN(text.len, sizeof "calls")) != NULL) {
        parser->in_block = FALSE;
        parser->lost_block = TRUE;
    }
    return NULL;
}

static const char *read_keyed_line(MpCallgrindParser *parser, const char *line, GError **error)
{
    const char *at = line;
    const char *unused;
    Key key = take_key(&at);

    switch (key) {
    case KEY_OBJECT:
        return read_place(parser, &parser->object_ids, at, &parser->object, error);
    case KEY_FILE:
        at = read_place(parser, &parser->file_ids, at, &parser->file, error);
        parser->function_file = parser->file;
        parser->has_function_file = TRUE;
        return at;
    case KEY_INLINED_FILE:
        return read_place(parser, &parser->file_ids, at, &parser->file, error);
    case KEY_FUNCTION:
        return read_function(parser, at, error);
    case KEY_CALLEE_OBJECT:
        parser->has_callee_object = TRUE;
        return read_place(parser, &parser->object_ids, at, &parser->callee.object, error);
    case KEY_CALLEE_FILE:
        parser->has_callee_file = TRUE;
        return read_place(parser, &parser->file_ids, at, &parser->callee.file, error);
    case KEY_CALLEE:
        at = read_name(parser, &parser->function_ids, at, &parser->callee.name, error);
        parser->callee.id = parser->last_id;
        parser->lost_callee = at == NULL;
        return at;
    case KEY_OTHER_FILE:
        return read_name(parser, &parser->file_ids, at, &unused, error);
    case KEY_OTHER_FUNCTION:
        return read_name(parser, &parser->function_ids, at, &unused, error);
    case KEY_CALLS:
        return read_calls(parser, line, at, error);
    case KEY_JUMP:
    case KEY_BRANCH:
        return read_jump(parser, key, at, error);
    case KEY_IGNORED:
        return rawmemchr(at, '\n');
    case KEY_NONE:
        break;
    }
    return read_other_line(parser, line, error);
}

static inline gboolean starts_cost_line(char c)
{
    return mp_is_digit(c) || c == '+' || c == '-' || c == '*';
}

/* The line that shows a call to have no cost is intact, so it is still read under --keep-going. */
static gboolean drop_unfinished_call(MpCallgrindParser *parser, MpText found, GError **error)
{
    GError *damage = NULL;
    gboolean was_intact = parser->next == MP_NEXT_CALL;

    parser->next = MP_NEXT_SELF;
    if (!was_intact)
        return TRUE;
    expected(parser, "the cost of the call on the line before", found, &damage);
    return mp_reading_skip(parser->reading, damage, error);
}

static gboolean read_block(MpCallgrindParser *parser, MpText block, GError **error)
{
    MpInput *input = parser->reading->input;
    GError *damage = NULL;

    for (const char *line = block.data, *end; line < mp_text_end(block); line = end + 1) {
        input->line++;
        if (G_UNLIKELY(parser->in_command)) {
            end = read_other_line(parser, line, &damage);
        } else if (starts_cost_line(*line)) {
            end = read_cost_line(parser, line, &damage);
            if (end == NULL)
                parser->next = MP_NEXT_SELF;
        } else if (*(end = mp_skip_blanks(line)) != '\n') {
            if (parser->next != MP_NEXT_SELF && *line != '#' &&
                !drop_unfinished_call(parser, mp_rest_of_line(line), error))
                return FALSE;
            end = read_keyed_line(parser, line, &damage);
        }
        if (G_UNLIKELY(end == NULL)) {
            if (!mp_reading_skip(parser->reading, g_steal_pointer(&damage), error))
                return FALSE;
            end = rawmemchr(line, '\n');
        }
    }
    return TRUE;
}

gboolean mp_callgrind_read_lines(MpCallgrindParser *parser, GError **error)
{
    MpText block;

    while (mp_input_next_block(parser->reading->input, &block)) {
        if (!read_block(parser, block, error))
            return FALSE;
    }
    return drop_unfinished_call(parser, mp_text(NULL), error) &&
           mp_callgrind_close_block(parser, error);
}
