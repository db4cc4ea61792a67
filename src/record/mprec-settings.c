#include "mprec-settings.h"

#include "mprec-alloc.h"
#include "mprec-text.h"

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
    char start[60];

    if (settings->error[0] != '\0')
        return;
    mprec_text_add(&MPREC_TEXT_IN(start), found);
    mprec_put(&MPREC_TEXT_IN(settings->error), "%s: expected %s, found \"%s\"", variable, expected,
              start);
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

/* For a variable that is on by default. */
static bool read_switch(const char *variable)
{
    const char *text = variable_or(variable, "1");

    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        reject(variable, "0 or 1", text);
    return strcmp(text, "0") != 0;
}

static int read_write_signal(void)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = { { "USR1", SIGUSR1 },  { "USR2", SIGUSR2 }, { "HUP", SIGHUP },
                    { "QUIT", SIGQUIT },  { "PROF", SIGPROF }, { "URG", SIGURG },
                    { "WINCH", SIGWINCH } };
    const char *text = variable_or("MPROFC_WRITE_SIGNAL", NULL), *name = text, *rest = text;

    if (text == NULL)
        return 0;
    mprec_take_prefix(&name, "SIG");

    uint64_t number = mprec_take_number(&rest);
    number = *rest == '\0' ? number : 0;
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++) {
        if (strcasecmp(name, signals[i].name) == 0 || number == (uint64_t)signals[i].number)
            return signals[i].number;
    }
    if (number >= (uint64_t)SIGRTMIN && number <= (uint64_t)SIGRTMAX)
        return (int)number;
    reject("MPROFC_WRITE_SIGNAL",
           "USR1, USR2, HUP, QUIT, PROF, URG, WINCH or the number of a real-time signal", text);
    return 0;
}

/* In whole numbers, which leave the host's floating-point state alone. */
static int read_write_period(void)
{
    const char *text = variable_or("MPROFC_WRITE_PERIOD", NULL), *rest = text;

    if (text == NULL)
        return 0;

    uint64_t whole = mprec_take_number(&rest), thousandths = 0;
    if (mprec_take_prefix(&rest, ".")) {
        for (uint64_t weight = 100; *rest >= '0' && *rest <= '9'; weight /= 10)
            thousandths += weight * (uint64_t)(*rest++ - '0');
    }

    uint64_t unit = *rest == '\0' || strcmp(rest, "s") == 0 ? 1000
                    : strcmp(rest, "ms") == 0               ? 1
                    : strcmp(rest, "m") == 0                ? 60000
                                                            : 0;
    uint64_t period = whole <= INT_MAX ? (whole * 1000 + thousandths) * unit / 1000 : 0;
    if (period > 0 && period <= INT_MAX)
        return (int)period;
    reject("MPROFC_WRITE_PERIOD", "a time such as 500ms, 10s or 5m", text);
    return 0;
}

static void read_run_id(Settings *settings)
{
    const char *text = variable_or("MPROFC_RUN", "");
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");

    if (text[length] == '\0' && length < sizeof settings->run_id)
        memcpy(settings->run_id, text, length);
    else
        reject("MPROFC_RUN", "up to 64 letters, digits, dots, dashes and underscores", text);
}

void mprec_settings_read(void)
{
    Settings *settings = &mprec_settings;
    const char *output = secure_getenv("MPROFC_OUTPUT");

    /* A set-user-ID program must not leave a file wherever its caller happens to stand. */
    if (output == NULL)
        output = getauxval(AT_SECURE) ? "" : "prog.prof";
    mprec_text_add(&MPREC_TEXT_IN(settings->output), output);
    if (getcwd(settings->folder, sizeof settings->folder) == NULL)
        settings->folder[0] = '\0';
    read_metrics(settings);
    settings->max_contexts = read_max_contexts();
    settings->starts = read_switch("MPROFC_START");
    read_run_id(settings);
    if (output[0] == '\0')
        return;
    settings->handles_signals = read_switch("MPROFC_SIGNALS");
    settings->write_signal = read_write_signal();
    settings->write_period = read_write_period();
}
