/*
 * Cuts each small test file at many offsets, and flips bytes in it. The result must be an error
 * with a position, or a report that is true of what is left.
 */
#include "unit/support.h"

enum {
    MAX_FILE_BYTES = 32 << 10,
    TRIALS = 120
};

typedef struct {
    char *name;
    GBytes *bytes;
    char *executable;
    MpProfile *whole;
} Sample;

static MpProfile *read_sample(const Sample *sample, MpText bytes, GError **error)
{
    g_autoptr(MpInput) input = mp_input_new_bytes("input", bytes);

    return mp_read_input(input, NULL, sample->executable, &(MpReadOptions){ 0 }, error);
}

static MpText text_of(const Sample *sample)
{
    return (MpText){ g_bytes_get_data(sample->bytes, NULL), g_bytes_get_size(sample->bytes) };
}

static void free_sample(gpointer data)
{
    Sample *sample = data;

    g_free(sample->name);
    g_bytes_unref(sample->bytes);
    g_free(sample->executable);
    g_clear_pointer(&sample->whole, mp_profile_free);
    g_free(sample);
}

/* Returns NULL, and adds nothing, if @bytes are no profile. */
static const Sample *add_sample(GPtrArray *samples, const char *path, MpText bytes)
{
    g_autofree char *folder = g_path_get_dirname(path);
    Sample *sample = g_new0(Sample, 1);

    sample->name = g_strdup(path);
    sample->bytes = g_bytes_new(bytes.data, bytes.len);
    sample->executable = g_build_filename(folder, "workload", NULL);
    sample->whole = read_sample(sample, bytes, NULL);
    if (sample->whole == NULL) {
        free_sample(sample);
        return NULL;
    }
    g_ptr_array_add(samples, sample);
    return sample;
}

static void add_file(GPtrArray *samples, const char *path)
{
    const MpWriter *writers[] = { &mp_prof_writer, &mp_callgrind_writer, &mp_pprof_writer,
                                  &mp_folded_writer };
    g_autofree char *bytes = NULL;
    gsize len = 0;

    assert_true(g_file_get_contents(path, &bytes, &len, NULL));

    const Sample *sample =
        len <= MAX_FILE_BYTES ? add_sample(samples, path, (MpText){ bytes, len }) : NULL;
    for (gsize i = 0;
         sample != NULL && g_str_has_suffix(path, "/gmon.out") && i < G_N_ELEMENTS(writers); i++) {
        g_autoptr(GString) written = must_write(sample->whole, writers[i]);

        assert_non_null(add_sample(samples, writers[i]->name, mp_string_text(written)));
    }
}

static int find_samples(void **state)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *samples = g_ptr_array_new_with_free_func(free_sample);

    g_ptr_array_add(paths, g_build_filename(g_getenv("SOURCE_DIR"), "tests", "data", NULL));
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GDir) folder = g_dir_open(paths->pdata[i], 0, NULL);

        if (folder == NULL)
            add_file(samples, paths->pdata[i]);
        for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;)
            g_ptr_array_add(paths, g_build_filename(paths->pdata[i], name, NULL));
    }
    *state = samples;
    return samples->len > 30 ? 0 : -1;
}

static int free_samples(void **state)
{
    g_ptr_array_unref(*state);
    return 0;
}

static void assert_says_where(const Sample *sample, const GError *error)
{
    if (error->code == MP_ERROR_MALFORMED &&
        !g_regex_match_simple("^input:([0-9]+| byte [0-9]+): ", error->message, G_REGEX_RAW, 0))
        fail_msg("%s: no position in: %s", sample->name, error->message);
    if (strstr(error->message, "input") == NULL)
        fail_msg("%s: no file in: %s", sample->name, error->message);
}

static void assert_no_more_than_whole(const Sample *sample, const MpProfile *part, gsize len)
{
    for (guint i = 0; i < part->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(part, i);
        const MpMetric *whole = mp_profile_find_metric(sample->whole, metric->name);

        if (whole != NULL && whole->unit.decimals == metric->unit.decimals &&
            metric->total > whole->columns[MP_COLUMN_SELF].magnitude + whole->unattributed &&
            part->warnings->len == 0)
            fail_msg("%s: its first %zu bytes have more %s than all of it", sample->name, len,
                     metric->name);
    }
}

static void cut_files_claim_no_more_than_was_there(void **state)
{
    const GPtrArray *samples = *state;

    for (guint s = 0; s < samples->len; s++) {
        const Sample *sample = samples->pdata[s];
        MpText whole = text_of(sample);

        for (gsize len = 1; len < whole.len; len += 1 + whole.len / TRIALS) {
            g_autoptr(GError) error = NULL;
            g_autoptr(MpProfile) part = read_sample(sample, (MpText){ whole.data, len }, &error);

            if (part == NULL)
                assert_says_where(sample, error);
            else
                assert_no_more_than_whole(sample, part, len);
        }
    }
}

static void flipped_bytes_give_a_position_or_a_sound_report(void **state)
{
    const GPtrArray *samples = *state;

    for (guint s = 0; s < samples->len; s++) {
        const Sample *sample = samples->pdata[s];
        MpText whole = text_of(sample);
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)whole.len);

        for (int trial = 0; trial < TRIALS; trial++) {
            g_autofree guint8 *bytes = g_memdup2(whole.data, whole.len);
            g_autoptr(GError) error = NULL;

            bytes[g_rand_int_range(random, 0, (gint32)whole.len)] ^= (guint8)(1 << trial % 8);

            g_autoptr(MpProfile) profile =
                read_sample(sample, (MpText){ (char *)bytes, whole.len }, &error);
            if (profile == NULL) {
                assert_says_where(sample, error);
                continue;
            }

            g_autoptr(GString) saved = must_write(profile, &mp_prof_writer);
            g_autoptr(MpProfile) again = must_read(saved->str);
            assert_int_equal(mp_profile_metric(again, 0)->total,
                             mp_profile_metric(profile, 0)->total);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cut_files_claim_no_more_than_was_there),
        cmocka_unit_test(flipped_bytes_give_a_position_or_a_sound_report),
    };

    return cmocka_run_group_tests(tests, find_samples, free_samples);
}
