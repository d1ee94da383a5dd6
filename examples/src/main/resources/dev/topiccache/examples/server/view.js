// What the page shows. Text from the server is only ever set as text, never as markup.
const MAX_SHOWN = 500;
const PRIORITIES = {1: 'min priority', 2: 'low priority', 4: 'high priority', 5: 'urgent'};

export const byId = (id) => document.getElementById(id);

// The server repeats a message only after it has said that the place is uncertain.
let repeatsPossible = false;

function element(tag, className, text = '') {
  return Object.assign(document.createElement(tag), {className, textContent: text});
}

export function setText(id, className, text) {
  Object.assign(byId(id), {className, textContent: text});
}

export function timeOf(event) {
  const time = new Date(event.time * 1000);
  return time.toDateString() === new Date().toDateString() ? time.toLocaleTimeString() : time.toLocaleString();
}

function show(item) {
  const list = byId('messages');
  list.prepend(item);
  byId('empty').hidden = true;
  if (list.childElementCount > MAX_SHOWN) {
    list.lastElementChild.remove();
    byId('trimmed').hidden = false;
  }
}

export function showMessage(message) {
  if (repeatsPossible && byId(message.id)) {
    return;
  }
  const body = element('div', 'body');
  if (message.title) {
    body.append(element('strong', 'title', message.title));
  }
  body.append(element('p', 'text', message.message));
  if (PRIORITIES[message.priority]) {
    body.append(element('span', message.priority > 3 ? 'tag bad' : 'tag', PRIORITIES[message.priority]));
  }
  body.append(...(message.tags ?? []).map((tag) => element('span', 'tag', tag)));

  const item = element('li', 'message');
  item.id = message.id;
  item.append(body, element('time', 'note', timeOf(message)));
  show(item);
}

export function showGap(gap) {
  const uncertain = gap.continuity === 'uncertain';
  repeatsPossible ||= uncertain;
  const text = uncertain
    ? 'The store was replaced or restored, so messages may be missing here.'
    : 'Some messages expired or were removed before this page could read them.';
  if (byId('messages').firstElementChild?.textContent !== text) {
    show(element('li', 'gap', text));
  }
}

export function showLive(live) {
  const state = live ? 'Live' : 'Reconnecting';
  // A screen reader announces every change of the text.
  if (byId('state').textContent !== state) {
    setText('state', live ? 'good' : 'wait', state);
  }
  byId('empty').hidden = !live || byId('messages').childElementCount > 0;
}

export function clearMessages() {
  byId('messages').replaceChildren();
  byId('empty').hidden = byId('trimmed').hidden = true;
  repeatsPossible = false;
}
