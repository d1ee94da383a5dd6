// Keeps the topic's field, the address and the watched topic the same.
import {clearNotice, noteArrival, send} from './compose.js';
import {follow} from './follow.js';
import {byId, clearMessages, setText, showGap, showLive, showMessage} from './view.js';

let watched;
let stopFollowing = () => {};

function onMessage(message) {
  showMessage(message);
  noteArrival(message);
}

function watchAddress() {
  stopFollowing();
  clearMessages();
  clearNotice();
  byId('topic').value = watched = new URLSearchParams(location.search).get('topic')?.trim() || 'demo';
  if (byId('topic').reportValidity()) {
    setText('state', '', 'Connecting');
    byId('hint').textContent = `curl -d Hello ${location.origin}/${watched}`;
    stopFollowing = follow(watched, {onMessage, onGap: showGap, onLive: showLive});
  } else {
    setText('state', 'bad', 'Not a valid topic');
  }
}

/** Watches the topic in the field, and says whether it is a valid one. A half-written message stays. */
function watchTyped() {
  const topic = (byId('topic').value = byId('topic').value.trim());
  if (!byId('topic').reportValidity()) {
    return false;
  }
  if (topic !== watched) {
    history.pushState(null, '', `/?topic=${topic}`);
    watchAddress();
  }
  return true;
}

byId('pick').addEventListener('submit', (event) => {
  event.preventDefault();
  watchTyped();
});
byId('compose').addEventListener('submit', (event) => {
  event.preventDefault();
  if (watchTyped()) {
    send(watched);
  }
});
addEventListener('popstate', watchAddress);
watchAddress();
