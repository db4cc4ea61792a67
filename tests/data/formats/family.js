// node family.js [SCALE]: equal work in the main thread, a child process and two worker threads.
const { Worker, isMainThread, parentPort, workerData } = require('worker_threads');

const scale = Number(isMainThread ? process.argv[2] ?? 1 : workerData.scale);

// By the clock, so that a busy machine still gives each function samples.
function spin() {
    for (const end = Date.now() + 60 * scale; Date.now() < end; );
}
function inMain() { spin(); }
function inChild() { spin(); }
function inWorker() { spin(); }
function inPool() { spin(); }

if (process.send) {
    inChild();
} else if (isMainThread) {
    const pool = new Worker(__filename, { workerData: { scale, stays: true } });

    pool.on('message', () => pool.terminate());
    new Worker(__filename, { workerData: { scale } });
    require('child_process').fork(__filename, [scale]);
    inMain();
} else if (workerData.stays) {
    inPool();
    parentPort.on('message', () => {}).postMessage('done');
} else {
    inWorker();
}
