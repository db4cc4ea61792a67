/*
 * The profilers that are part of Node, Python and Java. Each is turned on through the environment,
 * which also reaches child processes and programs behind a wrapper script.
 */
#include "mp-node-script.h"   /* the text of mp-preload.cjs */
#include "mp-python-script.h" /* the text of mp-sitecustomize.py */
#include "run/mp-profiler.h"

/* Only what the reader uses: the samples, the setting that gives their period, and losses. */
static const char JAVA_SETTINGS[] =
    "<?xml version='1.0' encoding='UTF-8'?>\n"
    "<configuration version='2.0'>\n"
    "  <event name='jdk.ExecutionSample'>\n"
    "    <setting name='enabled'>true</setting><setting name='period'>1 ms</setting>\n"
    "  </event>\n"
    "  <event name='jdk.ActiveSetting'><setting name='enabled'>true</setting></event>\n"
    "  <event name='jdk.DataLoss'><setting name='enabled'>true</setting></event>\n"
    "</configuration>\n";

/* Returns: (transfer full): the path of the file @name, which is made if it is not there. */
static char *provide(const MpLaunch *launch, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(launch->setup->folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_set_contents(path, text, -1, error)
               ? g_steal_pointer(&path)
               : NULL;
}

static gboolean prepare_node(MpLaunch *launch, GError **error)
{
    g_autofree char *script = provide(launch, "mprofc.cjs", (const char *)mp_node_script, error);

    if (script == NULL)
        return FALSE;
    mp_launch_set(launch, "MPROFC_FOLDER", NULL, "%s", launch->setup->output);
    mp_launch_set(launch, "NODE_OPTIONS", " ", "--require \"%s\"", script);
    return TRUE;
}

const MpProfiler mp_node_profiler = {
    .name = "node",
    .chosen_by = MP_TRAIT_NODE,
    .advice = "the command must start Node, and keep NODE_OPTIONS",
    .prepare = prepare_node,
};

/*
 * Where Python may not write bytecode, a tree with an old __pycache__ would skip the compiling that
 * a fresh checkout does in every run. So both get a cache outside the trees, which the warm-up
 * fills.
 */
static void equalise_bytecode_caches(MpLaunch *launch)
{
    const char *forbidden = g_environ_getenv(launch->environment, "PYTHONDONTWRITEBYTECODE");

    if (!launch->setup->compares || forbidden == NULL || forbidden[0] == '\0')
        return;
    launch->environment = g_environ_unsetenv(launch->environment, "PYTHONDONTWRITEBYTECODE");
    mp_launch_set(launch, "PYTHONPYCACHEPREFIX", NULL, "%s/bytecode", launch->setup->folder);
}

static gboolean prepare_python(MpLaunch *launch, GError **error)
{
    g_autofree char *script =
        provide(launch, "sitecustomize.py", (const char *)mp_python_script, error);

    mp_launch_set(launch, "MPROFC_FOLDER", NULL, "%s", launch->setup->output);
    mp_launch_set(launch, "PYTHONPATH", ":", "%s", launch->setup->folder);
    equalise_bytecode_caches(launch);
    return script != NULL;
}

const MpProfiler mp_python_profiler = {
    .name = "python",
    .chosen_by = MP_TRAIT_PYTHON,
    .advice = "the command must start Python 3 without -E, -I or -S, and keep PYTHONPATH",
    .prepare = prepare_python,
};

/*
 * Given a folder as its file, each JVM chooses a name of its own there. The recorder's log would go
 * to the program's standard output.
 */
static gboolean prepare_java(MpLaunch *launch, GError **error)
{
    g_autofree char *settings = provide(launch, "mprofc.jfc", JAVA_SETTINGS, error);

    if (settings == NULL)
        return FALSE;
    mp_launch_set(launch, "JAVA_TOOL_OPTIONS", " ",
                  "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "
                  "\"-XX:FlightRecorderOptions=stackdepth=2048,repository=%s\" "
                  "\"-XX:StartFlightRecording=settings=%s,filename=%s,maxsize=0,dumponexit=true\" "
                  "-Xlog:jfr*=error",
                  launch->setup->output, settings, launch->setup->output);
    return TRUE;
}

/* Each JVM has a folder in the repository, which it removes once it has written its recording. */
static gboolean check_java(const MpSetup *setup, const MpCommand *command,
                           const MpReadOptions *read G_GNUC_UNUSED, MpRun *run G_GNUC_UNUSED,
                           GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(setup->output, 0, NULL);

    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        if (!g_str_has_suffix(name, ".jfr"))
            return mp_fail(error, MP_ERROR_EMPTY,
                           "%s: a JVM was killed or halted before it wrote its recording; have it "
                           "exit, or end it with SIGTERM",
                           command->text);
    }
    return TRUE;
}

const MpProfiler mp_java_profiler = {
    .name = "java",
    .chosen_by = MP_TRAIT_JAVA,
    .advice = "the command must start Java 11 or later, keep JAVA_TOOL_OPTIONS, and not call "
              "Runtime.halt",
    .prepare = prepare_java,
    .complete = check_java,
};
