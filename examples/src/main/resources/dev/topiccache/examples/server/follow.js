// Follows one topic, through any outage.
//
// A browser has six connections to a server for all its tabs, and a stream keeps one. So only a tab that gets one of a
// few locks streams. The others poll, and connections stay free for sending and for loading pages.
const STREAM_LOCKS = ['stream-1', 'stream-2', 'stream-3'];
const PAUSE_MILLIS = 1000;
const KEEPALIVE_SECONDS = 3;
// A server that hangs keeps its connections open, so only its silence gives it away.
const SILENCE_MILLIS = 8000;

/** Calls the listener's onMessage, onGap and onLive until the returned function is called. */
export function follow(topic, listener) {
  let marker = 'all';
  let stopped = false;
  let endStream = () => {};

  function receive(event) {
    if (event.event === 'message') {
      marker = event.marker;
      listener.onMessage(event);
    } else if (event.event === 'gap') {
      listener.onGap(event);
    }
  }

  function stream() {
    return new Promise((resolve) => {
      const source = new EventSource(`/${topic}/sse?since=${marker}&keepalive=${KEEPALIVE_SECONDS}`);
      let watchdog;
      const expectMore = () => {
        clearTimeout(watchdog);
        watchdog = setTimeout(endStream, SILENCE_MILLIS);
      };
      endStream = () => {
        clearTimeout(watchdog);
        source.close();
        resolve();
      };
      for (const name of ['message', 'gap', 'keepalive']) {
        source.addEventListener(name, (event) => {
          expectMore();
          // A keepalive has the stream's place too, which a topic without messages would otherwise never get.
          marker = event.lastEventId || marker;
          receive(JSON.parse(event.data));
        });
      }
      source.onopen = () => {
        expectMore();
        listener.onLive(true);
      };
      // After a broken connection the browser resumes by itself, with Last-Event-ID. After an error status it gives up.
      source.onerror = () => (source.readyState === EventSource.CLOSED ? endStream() : listener.onLive(false));
      expectMore();
    });
  }

  /** Says whether it got a lock, once its stream has ended. Browsers have no locks on an insecure address. */
  async function streamIfAllowed() {
    for (const name of navigator.locks ? STREAM_LOCKS : []) {
      if (await navigator.locks.request(name, {ifAvailable: true}, (lock) => lock && !stopped && stream().then(() => true))) {
        return true;
      }
    }
    return false;
  }

  /** Says whether the server answered. The answer is read as it comes, so one that is cut off still counts. */
  async function poll() {
    try {
      const response = await fetch(`/${topic}/json?poll=1&since=${marker}`, {signal: AbortSignal.timeout(SILENCE_MILLIS)});
      if (!response.ok) {
        return false;
      }
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let rest = '';
      for (let chunk = await reader.read(); !chunk.done && !stopped; chunk = await reader.read()) {
        const lines = (rest + chunk.value).split('\n');
        rest = lines.pop();
        lines.forEach((line) => receive(JSON.parse(line)));
      }
      return true;
    } catch {
      return false;
    }
  }

  async function run() {
    while (!stopped) {
      const live = !(await streamIfAllowed()) && !stopped && (await poll());
      if (!stopped) {
        listener.onLive(live);
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLIS));
    }
  }

  // A page that is kept for the Back button must not hold a connection. Its loop goes on when it is shown again.
  const leave = () => endStream();
  addEventListener('pagehide', leave);
  run();
  return () => {
    stopped = true;
    removeEventListener('pagehide', leave);
    endStream();
  };
}
