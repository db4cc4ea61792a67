#include "mprec-settings.h"

#include "mprec-alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    DEFAULT_MAX_CONTEXTS = 1000000
};

const char *const mprec_metric_names[N_METRICS] = { "time", "cpu-time", "allocated-bytes",
                                                    "allocations" };

Settings mprec_settings;

static void reject(const char *variable, const char *expected, const char *found)
{
    Settings *settings = &mprec_settings;

    if (settings->error[0] != '\0')
        return;
    (void)snprintf(settings->error, sizeof settings->error, "%s: expected %s, found \"%.60s\"",
                   variable, expected, found);
    mprec_print_error("%s", settings->error);
}

static const char *variable_or(const char *variable, const char *otherwise)
{
    const char *value = secure_getenv(variable);

    return value != NULL && value[0] != '\0' ? value : otherwise;
}

/* Returns the metric that the first @length bytes of @word name, or N_METRICS. */
static Metric find_metric(const char *word, size_t length)
{
    Metric metric = METRIC_TIME;

    while (metric < N_METRICS && (strlen(mprec_metric_names[metric]) != length ||
                                  strncmp(mprec_metric_names[metric], word, length) != 0))
        metric++;
    return metric;
}

static void read_metrics(Settings *settings)
{
    const char *list = variable_or("MPROFC_METRICS", "time");

    settings->default_metric = N_METRICS;
    for (const char *word = list; *(word += strspn(word, ", ")) != '\0';) {
        size_t length = strcspn(word, ", ");
        Metric metric = find_metric(word, length);

        word += length;
        if (metric == N_METRICS) {
            reject("MPROFC_METRICS", "some of time, cpu-time, allocated-bytes and allocations",
                   list);
        } else if (metric >= METRIC_ALLOCATED_BYTES && &mprofc_private_sees_malloc == NULL) {
            reject("MPROFC_METRICS", "only times, since mprofc-record-alloc is not linked in",
                   list);
        } else {
            settings->measures[metric] = true;
            if (settings->default_metric == N_METRICS)
                settings->default_metric = metric;
        }
    }
    if (settings->default_metric == N_METRICS)
        settings->default_metric = METRIC_TIME;
    settings->measures[settings->default_metric] = true;
    if (settings->measures[METRIC_ALLOCATED_BYTES] || settings->measures[METRIC_ALLOCATIONS])
        settings->measures[METRIC_ALLOCATED_BYTES] = settings->measures[METRIC_ALLOCATIONS] = true;
}

static size_t read_max_contexts(void)
{
    const char *text = variable_or("MPROFC_MAX_CONTEXTS", NULL);
    char *end;

    if (text == NULL)
        return DEFAULT_MAX_CONTEXTS;

    long count = strtol(text, &end, 10);
    if (count > 0 && *end == '\0')
        return (size_t)count;
    reject("MPROFC_MAX_CONTEXTS", "a number above 0", text);
    return DEFAULT_MAX_CONTEXTS;
}

static bool read_starts(void)
{
    const char *text = variable_or("MPROFC_START", "1");

    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        reject("MPROFC_START", "0 or 1", text);
    return strcmp(text, "0") != 0;
}

void mprec_settings_read(void)
{
    Settings *settings = &mprec_settings;
    const char *output = secure_getenv("MPROFC_OUTPUT");

    /* A set-user-ID program must not leave a file wherever its caller happens to stand. */
    if (output == NULL)
        output = getauxval(AT_SECURE) ? "" : "prog.prof";
    (void)snprintf(settings->output, sizeof settings->output, "%s", output);
    if (getcwd(settings->folder, sizeof settings->folder) == NULL)
        settings->folder[0] = '\0';
    read_metrics(settings);
    settings->max_contexts = read_max_contexts();
    settings->starts = read_starts();
}
