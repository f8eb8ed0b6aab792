// The thread that draws the line of progress. The main thread's work is synchronous, so no timer would fire there.
import { writeSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { ProgressLine, type SharedLine } from "./progress-line.js";

const INTERVAL_MS = 250;

// A thread's `process.stderr` writes through the main thread, which is busy.
const line = new ProgressLine(workerData as SharedLine, (text) => writeSync(2, text));
let activity = "finding files";
parentPort?.on("message", (text: string) => (activity = text));
setInterval(() => line.draw(process.uptime(), activity), INTERVAL_MS);
