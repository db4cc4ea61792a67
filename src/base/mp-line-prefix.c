#include "base/mp-line-prefix.h"

#include "base/mp-decode.h"

/*
 * The patterns are matched by hand, as GRegex would take longer than parsing the line does.
 *
 *   0   a digit            N   a name, such as "db" or "web.1"      {ab}   one of these bytes
 *   9   digits             R   a name that ends in "-1" or "_1"     (ab)   an optional part
 *   A   a letter           *   any text, up to the next byte of the pattern
 *   _   any spaces         J   a job's name: text with none of ] . ; "
 *
 * Any other byte stands for itself. A space also matches the end of the line.
 */
#define CLOCK "00:00:00({.,}9)"
#define DATE_TIME "0000{-/}00{-/}00{T }" CLOCK "(Z)({+-}00:00)({+-}0000)({+-}00)"
#define BOM "(\xef\xbb\xbf)" /* logs that were joined keep that of each part */
#define COLOUR "(\033[9m)(\033[9;9m)"
#define GITLAB_STREAM "{0123456789abcdef}{0123456789abcdef}{OE}"

static const char *const PREFIXES[] = {
    BOM DATE_TIME " (" GITLAB_STREAM "{ +})", /* GitHub, GitLab, Azure, docker logs -t, loggers */
    "[" DATE_TIME "] ",                       /* Jenkins */
    CLOCK " ",                                /* Jenkins */
    "[" CLOCK "] ",
    "AAA _9 " CLOCK " ",              /* ts, journalctl, syslog */
    "N N[9]: ",                       /* the host and the process, which follow that */
    "0000000000.9 ",                  /* ts %.s */
    "[_9.9] ",                        /* seconds since the start */
    "\033{_}bk;t=9\a",                /* Buildkite */
    "#9 9.9 ",                        /* BuildKit */
    COLOUR "N  _|" COLOUR " " COLOUR, /* Compose */
    COLOUR "R |" COLOUR " " COLOUR,
    "*\t*\t" BOM DATE_TIME " ", /* gh run view --log: the job and the step */
    "[rank9]: ",                /* torchrun */
    "[9,9]<N>:",                /* mpirun --tag-output */
};

/* Jenkins's parallel stages, act, kubectl --prefix. Frames and Lean's trace nodes look like it. */
static const char JOB_PREFIX[] = "[J] (  | )";

enum {
    MAX_PREFIX_BYTES = 512,
    MAX_LAYERS = 4,           /* as where gh prints a job, whose Compose logs have times */
    LINES_PER_EXCEPTION = 10, /* one line in this many may lack the prefix */
    STREAM_BYTES = 3,
};

static gboolean is_in_class(char c, char class)
{
    switch (class) {
    case '9':
        return mp_is_digit(c);
    case '_':
        return c == ' ';
    case 'N':
    case 'R':
        return g_ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
    default:
        return c != ']' && c != '\n' && c != '.' && c != ';' && c != '"';
    }
}

static gboolean ends_in_replica_number(const char *start, const char *end)
{
    const char *number = end;

    while (number > start && mp_is_digit(number[-1]))
        number--;
    return number < end && number > start + 1 && (number[-1] == '-' || number[-1] == '_');
}

/* Returns: (nullable): the end of what the first item of @pattern matches at @at. */
static const char *match_item(const char *at, const char *end, const char *pattern)
{
    const char *start = at;
    char c = (char)(at < end ? *at : '\n');

    switch (*pattern) {
    case '0':
        return mp_is_digit(c) ? at + 1 : NULL;
    case 'A':
        return g_ascii_isalpha(c) ? at + 1 : NULL;
    case ' ':
        return c == ' ' ? at + 1 : c == '\n' || c == '\r' ? at : NULL;
    case '{':
        while (*++pattern != '}' && *pattern != c) {
        }
        return *pattern != '}' ? at + 1 : NULL;
    case '*':
        at = memchr(at, pattern[1], (gsize)(end - at));
        return at != NULL && at > start && memchr(start, '\n', (gsize)(at - start)) == NULL ? at
                                                                                            : NULL;
    case '9':
    case '_':
    case 'N':
    case 'R':
    case 'J':
        while (at < end && is_in_class(*at, *pattern))
            at++;
        if (*pattern == 'R' && !ends_in_replica_number(start, at))
            return NULL;
        return at > start || *pattern == '_' ? at : NULL;
    default:
        return c == *pattern ? at + 1 : NULL;
    }
}

/* The length of what @pattern matches at the start of @line, or 0. */
static gsize match(MpText line, const char *pattern)
{
    const char *end = line.data + MIN(line.len, MAX_PREFIX_BYTES);
    const char *at = line.data;
    const char *before_option = NULL;

    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '(' || *pattern == ')') {
            before_option = *pattern == '(' ? at : NULL;
        } else if ((at = match_item(at, end, pattern)) != NULL) {
            pattern = *pattern == '{' ? strchr(pattern, '}') : pattern;
        } else if (before_option != NULL) {
            at = g_steal_pointer(&before_option);
            pattern = strchr(pattern, ')');
        } else {
            return 0;
        }
    }
    return (gsize)(at - line.data);
}

static gsize prefix_length(MpText line, gboolean is_job)
{
    gsize length = 0;

    if (line.len == 0 || mp_is_space(line.data[0]))
        return 0;
    if (is_job)
        return match(line, JOB_PREFIX);
    for (gsize i = 0; i < G_N_ELEMENTS(PREFIXES) && length == 0; i++)
        length = match(line, PREFIXES[i]);
    return length;
}

MpText mp_without_line_prefixes(MpText line)
{
    gsize length = 1;

    for (int layer = 0; layer < MAX_LAYERS && length > 0; layer++)
        line = mp_text_skip(line, length = prefix_length(line, FALSE));
    return line;
}

gboolean mp_has_line_prefix(MpText block, gsize stride)
{
    const char *last = mp_text_find_last((MpText){ block.data, MAX(block.len, 1) - 1 }, '\n');

    if (last != NULL && prefix_length(mp_text_between(last + 1, mp_text_end(block)), FALSE) > 0)
        return TRUE;
    while (block.len > 0 && prefix_length(block, FALSE) == 0) {
        block = mp_text_skip(block, MIN(stride, block.len));
        mp_text_take_field(&block, '\n');
    }
    return block.len > 0;
}

/* A source that removes one prefix from each line. */
typedef struct {
    gboolean is_job;
    gboolean is_padded; /* a second space follows each prefix */
    gboolean in_line;
    gboolean newline_pending;     /* not yet written, in case the next line continues this one */
    char stream[STREAM_BYTES];    /* GitLab's, of the last line */
    char shape[MAX_PREFIX_BYTES]; /* the last prefix that the table matched */
    gsize shape_len;
} Layer;

/* Whether @rest is the cost of a folded stack of one frame, or the value of a Lean trace node. */
static gboolean is_value(MpText rest)
{
    return (rest.len > 0 && match(rest, "9(.9)") == rest.len) || match(rest, "[9.9(s)] ") > 0;
}

/* Whether nearly all lines of @head have a prefix for @layer. If so, sets its padding. */
static gboolean detect_layer(MpText head, Layer *layer)
{
    gsize prefixed = 0, others = 0, min_indent = G_MAXSIZE;
    MpText first = { 0 };

    while (head.len > 0 && others <= MAX(prefixed, LINES_PER_EXCEPTION)) {
        MpText line = mp_text_take_line(&head);
        MpText prefix = { line.data, prefix_length(line, layer->is_job) };
        MpText rest = mp_text_skip(line, prefix.len);

        /* Comments are no evidence. BuildKit's own messages are among them. */
        if (prefix.len == 0 ? line.len == 0 || line.data[0] == '#' : is_value(rest))
            continue;
        first = first.len > 0 ? first : prefix;

        /* Folded stacks end in a digit, and their first frames may differ as jobs' names do. */
        if (prefix.len == 0 || (layer->is_job && !mp_text_equal(prefix, first) &&
                                mp_is_digit(line.data[line.len - 1]))) {
            others++;
            continue;
        }
        prefixed++;
        if (mp_text_trim_start(rest).len > 0)
            min_indent = MIN(min_indent, strspn(rest.data, " "));
    }
    layer->is_padded = min_indent == 1;
    return prefixed > 0 && others * LINES_PER_EXCEPTION <= prefixed + others;
}

/* As prefix_length. Most prefixes differ from the last in their digits alone, which is quicker. */
static gsize next_prefix_length(Layer *layer, MpText in)
{
    gsize length = 0;

    for (gsize end = MIN(layer->shape_len, in.len); length < end; length++) {
        char a = in.data[length], b = layer->shape[length];

        if (a != b && !(mp_is_digit(a) && mp_is_digit(b)))
            break;
    }
    if (length > 0 && length == layer->shape_len)
        return length;
    length = prefix_length(in, layer->is_job);
    layer->shape_len = length > 0 && in.data[length - 1] == ' ' && !layer->is_job ? length : 0;
    memcpy(layer->shape, in.data, layer->shape_len);
    return length;
}

/*
 * Takes the prefix that @in starts with. Returns whether the line continues the one before: GitLab
 * breaks long lines, and writes "01O+" in place of "01O " before the rest.
 */
static gboolean take_prefix(MpSource *source, Layer *layer, MpText in)
{
    gsize length = next_prefix_length(layer, in);
    const char *stream = length > STREAM_BYTES ? in.data + length - STREAM_BYTES - 1 : "    ";
    gboolean continues =
        stream[STREAM_BYTES] == '+' && memcmp(stream, layer->stream, STREAM_BYTES) == 0;

    memcpy(layer->stream, stream, STREAM_BYTES);
    if (layer->is_padded && length > 0 && length < in.len && in.data[length] == ' ')
        length++;
    mp_source_consume(source->upstream, length);
    return continues;
}

static gssize pull_without_prefixes(MpSource *source, char *out, gsize size, GError **error)
{
    Layer *layer = source->state;
    gsize written = 0;

    while (written < size) {
        MpText in = mp_source_peek(source->upstream, MAX_PREFIX_BYTES + 1);

        if (!layer->in_line) {
            if ((in.len == 0 || !take_prefix(source, layer, in)) && layer->newline_pending)
                out[written++] = '\n';
            layer->in_line = TRUE;
            continue;
        }
        if (in.len == 0)
            return written > 0 ? (gssize)written : mp_source_end(source->upstream, error);

        gsize count = MIN(in.len, size - written);
        const char *newline = memchr(in.data, '\n', count);

        count = newline != NULL ? (gsize)(newline - in.data) : count;
        memcpy(out + written, in.data, count);
        mp_source_consume(source->upstream, count + (newline != NULL ? 1 : 0));
        written += count;
        layer->in_line = newline == NULL;
        layer->newline_pending = newline != NULL;
    }
    return (gssize)written;
}

MpSource *mp_remove_line_prefixes(MpSource *source)
{
    for (int count = 0; count < MAX_LAYERS; count++) {
        MpText head = mp_source_peek(source, MP_HEAD_BYTES);
        Layer plain = { .is_job = FALSE }, job = { .is_job = TRUE };

        head.len = MIN(head.len, MP_HEAD_BYTES);
        if (mp_text_has_nul((MpText){ head.data, MIN(head.len, 1024) }))
            break;

        const Layer *layer = detect_layer(head, &plain) ? &plain
                             : detect_layer(head, &job) ? &job
                                                        : NULL;
        if (layer == NULL)
            break;
        source = mp_source_new(source->name, pull_without_prefixes, g_memdup2(layer, sizeof *layer),
                               g_free, source);
    }
    return source;
}
