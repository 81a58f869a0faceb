// Follows the server: its changes, the state of its files, and whether it answers at all.

import { RETRY_MILLISECONDS, watchScenes } from "./api.js";
import { fallBehind, settle } from "./notices.js";
import { listScenes, refresh } from "./scenes.js";
import { changed, state } from "./state.js";

const POLL_MILLISECONDS = 2000;

let [isRefreshing, isRefreshDue] = [false, false];

/** A burst of changes takes two refreshes, not one each. */
async function refreshSoon() {
  isRefreshDue = true;
  if (isRefreshing) return;
  for (isRefreshing = true; isRefreshDue; ) {
    isRefreshDue = false;
    await refresh(false);
  }
  isRefreshing = false;
}

function catchUp() {
  if (!state.setback || !state.isLive || state.silence) return;
  state.setback = "";
  void refresh(true);
}

/** The stream tells neither of a file that breaks, which makes no revision, nor of a server that hangs. */
async function poll() {
  if (!document.hidden && (state.isLive || state.silence))
    await listScenes().catch((error) => fallBehind("list the scenes", error));
  setTimeout(poll, POLL_MILLISECONDS);
}

/** Never ends. A hidden tab lets go of its stream, since a browser has only six connections for all its tabs. */
export async function follow() {
  let watching = new AbortController();
  setInterval(catchUp, RETRY_MILLISECONDS);
  setTimeout(poll, POLL_MILLISECONDS);
  document.addEventListener("visibilitychange", () => document.hidden && watching.abort());
  for (let isFirst = true; ; isFirst = false) {
    if (document.hidden)
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    watching = new AbortController();
    try {
      for await (const change of watchScenes(watching.signal)) {
        if (!state.isLive) settle("server");
        state.isLive = true;
        changed();
        // A server that has restarted may have other contents at the same revision.
        if (!change && !isFirst) await refresh(true);
        const known = change && state.scenes.find(({ name }) => name === change.scene);
        if (change && (change.deleted || known?.revision !== change.revision)) void refreshSoon();
      }
    } catch {
      // However the stream ends, the header says so and it is opened again.
    }
    state.isLive = false;
    changed();
    if (!watching.signal.aborted) await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
}
