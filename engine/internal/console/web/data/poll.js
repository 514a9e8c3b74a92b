const leastPause = 1000;
const mostPause = 10000;

/**
 * Repeats a task until the signal ends. It rests nine times as long as the task took, within bounds, so a
 * busy server is asked less often. A tab that nobody sees asks nothing.
 * @param {AbortSignal | undefined} signal
 * @param {() => Promise<unknown>} task
 * @param {(error: unknown) => void} fail
 */
export async function poll(signal, task, fail) {
  while (!signal?.aborted) {
    const began = performance.now();
    await task().catch((error) => signal?.aborted || fail(error));
    const pause = Math.min(Math.max(9 * (performance.now() - began), leastPause), mostPause);
    await new Promise((resolve) => setTimeout(resolve, pause));
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
  }
}
