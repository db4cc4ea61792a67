// What --with node has each process and each worker thread load. NODE_OPTIONS does not allow
// --cpu-prof before Node 22. A file that stays empty tells of a thread that was killed.
const fs = require("fs");
const { Worker, isMainThread, threadId } = require("worker_threads");

const SAVE = "mprofc-save";
const MAX_WAIT_MS = 10000;
const folder = process.env.MPROFC_FOLDER;
const session = new (require("inspector").Session)();
/** @type {Map<number, string>} */
const workerSessions = new Map();

// Node's own form of name, from which the reader takes the process and the thread.
const pathOf = (/** @type {number} */ thread) =>
  `${folder}/CPU.0.0.${process.pid}.${thread}.001.cpuprofile`;
const isUnsaved = (/** @type {number} */ thread) =>
  fs.existsSync(pathOf(thread)) && fs.statSync(pathOf(thread)).size === 0;

function save() {
  session.post("Profiler.stop", (error, result) => {
    const temporary = `${folder}/.${process.pid}.${threadId}`;

    if (error) return;
    fs.writeFileSync(temporary, JSON.stringify(result.profile));
    fs.renameSync(temporary, pathOf(threadId));
  });
}

/**
 * A worker that is stopped from outside gets no exit event. The inspector reaches even a busy one.
 * @param {number} thread
 */
function saveWorker(thread) {
  const sessionId = workerSessions.get(thread);
  const params = { expression: `process.emit('${SAVE}')` };
  const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params });
  const pause = new Int32Array(new SharedArrayBuffer(4));

  if (sessionId === undefined || !isUnsaved(thread)) return;
  session.post("NodeWorker.sendMessageToWorker", { sessionId, message });
  for (let waited = 0; waited < MAX_WAIT_MS && isUnsaved(thread); waited++)
    Atomics.wait(pause, 0, 0, 1);
}

function watchWorkers() {
  const terminate = Worker.prototype.terminate;

  session.on("NodeWorker.attachedToWorker", ({ params }) =>
    workerSessions.set(Number(/\d+/.exec(params.workerInfo.title)), params.sessionId),
  );
  session.post("NodeWorker.enable", { waitForDebuggerOnStart: false });
  process.on("exit", () => [...workerSessions.keys()].forEach(saveWorker));
  Worker.prototype.terminate = function (/** @type {[]} */ ...rest) {
    saveWorker(this.threadId);
    return terminate.apply(this, rest);
  };
}

if (folder !== undefined) {
  fs.writeFileSync(pathOf(threadId), "");
  session.connect();
  process.on("exit", save).on(SAVE, save);
  if (isMainThread) watchWorkers();
  session.post("Profiler.enable");
  session.post("Profiler.start");
}
