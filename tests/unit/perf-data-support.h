/* Writes perf.data in either byte order, with the numbers of the kernel's own header. */
#pragma once
#include "unit/stacks-support.h"

#include <linux/perf_event.h>

typedef struct {
    const char *name;
    guint64 fields, read_fields, branch_fields, registers;
} Event;

/* Event number i has the id 100 + i. */
typedef struct {
    gboolean big_endian;
    const Event *events;
    guint n_events;
    GString *records;
    GString *features[32]; /* by number, or NULL */
    gsize record_start;
} Writer;

#define USUAL_FIELDS                                                                               \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |                    \
     PERF_SAMPLE_CALLCHAIN)

static inline void set_number(const Writer *writer, char *out, guint64 value, guint size)
{
    for (guint i = 0; i < size; i++)
        out[writer->big_endian ? size - 1 - i : i] = (char)(value >> 8 * i);
}

static inline void append_number(const Writer *writer, GString *out, guint64 value, guint size)
{
    g_string_set_size(out, out->len + size);
    set_number(writer, out->str + out->len - size, value, size);
}

static inline void append_padded(GString *out, const char *text)
{
    g_string_append(out, text);
    g_string_append_len(out, "\0\0\0\0\0\0\0\0", 8 - (gssize)strlen(text) % 8);
}

static inline void append_counted(const Writer *writer, GString *out, const char *text)
{
    append_number(writer, out, strlen(text) / 8 * 8 + 8, 4);
    append_padded(out, text);
}

static inline void put(Writer *writer, guint64 value, guint size)
{
    append_number(writer, writer->records, value, size);
}

static inline void put_words(Writer *writer, const guint64 *words, gsize count)
{
    for (gsize i = 0; i < count; i++)
        put(writer, words[i], 8);
}

#define WORDS(...) (const guint64[]){ __VA_ARGS__ }, sizeof((guint64[]){ __VA_ARGS__ }) / 8

static inline void begin_record(Writer *writer, guint type, guint misc)
{
    writer->record_start = writer->records->len;
    put(writer, type, 4);
    put(writer, misc, 2);
    put(writer, 0, 2);
}

static inline void end_record(Writer *writer)
{
    set_number(writer, writer->records->str + writer->record_start + 6,
               writer->records->len - writer->record_start, 2);
}

static inline void put_if(Writer *writer, guint64 is_present, guint64 value, guint size)
{
    if (is_present != 0)
        put(writer, value, size);
}

/* Ends a record of the kernel that is not a sample. It goes with the last event. */
static inline void end_record_at(Writer *writer, guint64 time)
{
    guint64 fields = writer->events[writer->n_events - 1].fields, id = 99 + writer->n_events;

    put_if(writer, fields & PERF_SAMPLE_TID, 0, 8);
    put_if(writer, fields & PERF_SAMPLE_TIME, time, 8);
    put_if(writer, fields & PERF_SAMPLE_ID, id, 8);
    put_if(writer, fields & PERF_SAMPLE_STREAM_ID, 0, 8);
    put_if(writer, fields & PERF_SAMPLE_CPU, 0, 8);
    put_if(writer, fields & PERF_SAMPLE_IDENTIFIER, id, 8);
    end_record(writer);
}

static inline void write_name(Writer *writer, guint64 time, guint32 tid, const char *name)
{
    begin_record(writer, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
    put(writer, tid, 4);
    put(writer, tid, 4);
    append_padded(writer->records, name);
    end_record_at(writer, time);
}

static inline void write_fork(Writer *writer, guint64 time, guint32 parent, guint32 pid,
                              guint32 tid)
{
    begin_record(writer, PERF_RECORD_FORK, 0);
    put(writer, pid, 4);
    put(writer, parent, 4);
    put(writer, tid, 4);
    put(writer, parent, 4);
    put(writer, time, 8);
    end_record_at(writer, time);
}

/* Maps 0x1000 bytes. The pid -1 is the kernel's. */
static inline void write_map(Writer *writer, guint64 time, gint32 pid, guint64 start,
                             guint64 offset, const char *name)
{
    begin_record(writer, PERF_RECORD_MMAP,
                 pid == -1 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    put(writer, (guint32)pid, 4);
    put(writer, (guint32)pid, 4);
    put_words(writer, WORDS(start, 0x1000, offset));
    append_padded(writer->records, name);
    end_record_at(writer, time);
}

typedef struct {
    guint event;
    guint64 time, period, ip;
    guint32 pid, tid, cpu;
} Sample;

/* Writes the fields up to the period. Addresses with the top bit set are the kernel's. */
static inline void begin_sample(Writer *writer, Sample sample)
{
    guint64 fields = writer->events[sample.event].fields;

    begin_record(writer, PERF_RECORD_SAMPLE,
                 sample.ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    put_if(writer, fields & PERF_SAMPLE_IDENTIFIER, 100 + sample.event, 8);
    put_if(writer, fields & PERF_SAMPLE_IP, sample.ip, 8);
    put_if(writer, fields & PERF_SAMPLE_TID, sample.pid, 4);
    put_if(writer, fields & PERF_SAMPLE_TID, sample.tid != 0 ? sample.tid : sample.pid, 4);
    put_if(writer, fields & PERF_SAMPLE_TIME, sample.time, 8);
    put_if(writer, fields & PERF_SAMPLE_ADDR, 0xdead, 8);
    put_if(writer, fields & PERF_SAMPLE_ID, 100 + sample.event, 8);
    put_if(writer, fields & PERF_SAMPLE_STREAM_ID, 0xbeef, 8);
    put_if(writer, fields & PERF_SAMPLE_CPU, sample.cpu, 4);
    put_if(writer, fields & PERF_SAMPLE_CPU, 0, 4);
    put_if(writer, fields & PERF_SAMPLE_PERIOD, sample.period, 8);
}

static inline void write_chain_sample(Writer *writer, Sample sample, const guint64 *chain,
                                      gsize count)
{
    begin_sample(writer, sample);
    put(writer, count, 8);
    put_words(writer, chain, count);
    end_record(writer);
}

static inline void write_sample(Writer *writer, Sample sample)
{
    write_chain_sample(writer, sample, WORDS(PERF_CONTEXT_USER, sample.ip));
}

/* Its period is 7, and of its flags only sample_id_all is set. */
static inline void append_attr(const Writer *writer, GString *out, const Event *event)
{
    const guint64 words[] = { 0,
                              7,
                              event->fields,
                              event->read_fields,
                              (guint64)1 << (writer->big_endian ? 63 - 18 : 18),
                              0,
                              0,
                              0,
                              event->branch_fields,
                              event->registers,
                              0 };

    append_number(writer, out, PERF_TYPE_SOFTWARE, 4);
    append_number(writer, out, PERF_ATTR_SIZE_VER3, 4);
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        append_number(writer, out, words[i], 8);
}

static inline GString *add_feature(Writer *writer, guint number)
{
    return writer->features[number] = g_string_new(NULL);
}

static inline Writer writer_new(gboolean big_endian, const Event *events, guint n_events)
{
    Writer writer = { big_endian, events, n_events, g_string_new(NULL) };
    GString *names = add_feature(&writer, 12);

    append_number(&writer, names, n_events, 4);
    append_number(&writer, names, PERF_ATTR_SIZE_VER3, 4);
    for (guint i = 0; i < n_events; i++) {
        append_attr(&writer, names, &events[i]);
        append_number(&writer, names, 1, 4);
        append_counted(&writer, names, events[i].name);
        append_number(&writer, names, 100 + i, 8);
    }
    return writer;
}

static inline void writer_clear(Writer *writer)
{
    g_string_free(writer->records, TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(writer->features); i++) {
        if (writer->features[i] != NULL)
            g_string_free(writer->features[i], TRUE);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

#define PERF_MAGIC 0x32454c4946524550

/* Returns: (transfer full): the recording as `perf record -o -` writes it. */
static inline GString *as_pipe(const Writer *source)
{
    Writer writer = { source->big_endian, .records = g_string_new(NULL) };

    put_words(&writer, WORDS(PERF_MAGIC, 16));
    for (guint i = 0; i < source->n_events; i++) {
        begin_record(&writer, 64, 0);
        append_attr(&writer, writer.records, &source->events[i]);
        put(&writer, 100 + i, 8);
        end_record(&writer);
    }
    for (guint i = 0; i < G_N_ELEMENTS(source->features); i++) {
        if (source->features[i] == NULL)
            continue;
        begin_record(&writer, 80, 0);
        put(&writer, i, 8);
        g_string_append_len(writer.records, source->features[i]->str,
                            (gssize)source->features[i]->len);
        end_record(&writer);
    }
    return g_string_append_len(writer.records, source->records->str, (gssize)source->records->len);
}

/* Returns: (transfer full): the recording as a file: header, ids, events, records, features. */
static inline GString *as_file(const Writer *source)
{
    Writer writer = { source->big_endian, .records = g_string_new(NULL) };
    g_autoptr(GString) contents = g_string_new(NULL);
    guint64 entry = PERF_ATTR_SIZE_VER3 + 16, n = source->n_events, bits = 0;
    guint64 attrs = 104 + 8 * n, data = attrs + n * entry, end = data + source->records->len;

    for (guint i = 0; i < G_N_ELEMENTS(source->features); i++) {
        bits |= (guint64)(source->features[i] != NULL) << i;
        end += source->features[i] != NULL ? 16 : 0;
    }
    put_words(&writer, WORDS(PERF_MAGIC, 104, entry, attrs, n * entry, data, source->records->len,
                             0, 0, bits, 0, 0, 0));
    for (guint i = 0; i < n; i++)
        put(&writer, 100 + i, 8);
    for (guint i = 0; i < n; i++) {
        append_attr(&writer, writer.records, &source->events[i]);
        put_words(&writer, WORDS(104 + 8 * i, 8));
    }
    g_string_append_len(writer.records, source->records->str, (gssize)source->records->len);
    for (guint i = 0; i < G_N_ELEMENTS(source->features); i++) {
        if (source->features[i] == NULL)
            continue;
        put_words(&writer, WORDS(end + contents->len, source->features[i]->len));
        g_string_append_len(contents, source->features[i]->str, (gssize)source->features[i]->len);
    }
    return g_string_append_len(writer.records, contents->str, (gssize)contents->len);
}
