/* perf.data: a file, a pipe, or the folder that `perf record --threads` writes. */
#include "read/mp-readers.h"
#include "read/perf-data/mp-perf-chain.h"
#include "read/perf-data/mp-perf-origin.h"
#include "read/perf-data/mp-perf-samples.h"
#include "read/perf-data/mp-perf-script.h"

static gboolean has_magic(const char *path)
{
    g_autoptr(MpInput) input = mp_input_open_if_regular(path);

    return input != NULL && mp_recording_has_magic(mp_input_head(input));
}

/* Adds data.0 and on. A file of that name with a header of its own is another recording. */
static void add_parts(GPtrArray *parts, const char *header_path)
{
    for (guint i = 0;; i++) {
        g_autofree char *path = g_strdup_printf("%s.%u", header_path, i);

        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || has_magic(path))
            return;
        g_ptr_array_add(parts, g_steal_pointer(&path));
    }
}

static gboolean inspect(MpRunFile *file, MpText head, const MpReadOptions *options G_GNUC_UNUSED)
{
    g_autofree char *header_path =
        file->is_folder ? g_build_filename(file->path, "data", NULL) : g_strdup(file->path);

    if (!(file->is_folder ? has_magic(header_path) : mp_recording_has_magic(head)))
        return FALSE;
    if (mp_text_is(mp_path_tail(mp_text(header_path), 1), "data"))
        add_parts(file->companions, header_path);
    if (file->is_folder && file->companions->len == 0)
        return FALSE;
    g_free(file->path);
    file->path = g_steal_pointer(&header_path);
    file->is_folder = FALSE;
    return TRUE;
}

/* Returns: (nullable): why only perf can read the recording. */
static const char *reason_for_perf(const MpChainContext *context)
{
    if (context->scan->has_hardware_trace)
        return "it holds a hardware trace";
    if (context->scan->has_stacks && context->architecture == NULL)
        return "its DWARF stacks are not of x86 or AArch64";
    return NULL;
}

static MpDetail detail_wanted(const MpReadOptions *options, const MpPerfScan *scan)
{
    gboolean shows_inlines = options->inlining == MP_INLINE_SHOW ||
                             (options->inlining == MP_INLINE_DEFAULT && scan->has_stacks);

    return (shows_inlines ? MP_DETAIL_INLINES : 0) | (options->needs_lines ? MP_DETAIL_LINES : 0);
}

static gboolean read_perf_data(MpReading *reading, GError **error)
{
    g_autoptr(MpRecording) recording = mp_recording_open(reading, error);
    g_auto(MpPerfScan) scan = { 0 };

    if (recording == NULL)
        return FALSE;
    if (recording->is_first_version)
        return mp_perf_script_read(reading, recording, "it has perf's first format", error);
    if (!mp_perf_scan(recording, reading, &scan, error))
        return FALSE;
    mp_perf_set_origin(recording, &scan, reading->profile);

    MpChainContext context = mp_chain_context(recording, &scan);
    if (reason_for_perf(&context) != NULL)
        return mp_perf_script_read(reading, recording, reason_for_perf(&context), error);

    MpRecordedMachine machine = mp_perf_recorded_machine(recording, &scan, reading);
    g_autoptr(MpSymbolizer) symbolizer =
        mp_symbolizer_new(&machine, detail_wanted(reading->options, &scan));
    if (!mp_perf_read_samples(reading, &context, symbolizer, error))
        return FALSE;
    mp_symbolizer_warn(symbolizer, reading->input->path, reading->profile->warnings);
    return TRUE;
}

const MpReader mp_perf_data_reader = {
    .name = "perf-data",
    .recognise = mp_recording_has_magic,
    .read = read_perf_data,
    .inspect = inspect,
    .supports = MP_SUPPORTS_TIME | MP_SUPPORTS_INLINE | MP_SUPPORTS_NO_INLINE | MP_SUPPORTS_SYMFS,
};
