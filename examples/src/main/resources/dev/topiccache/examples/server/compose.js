// The form that sends a message, and the notice below it.
import {byId, setText, timeOf} from './view.js';

// The server gives up on its store after ten seconds.
const ANSWER_MILLIS = 12000;

// What ends the present notice: endsOnEdit, or onMessage for each message that arrives.
let notice = {};

function say(className, text, endings = {}) {
  notice = endings;
  setText('outcome', className, text);
}

export function clearNotice() {
  say('note', '');
}

export function noteArrival(message) {
  notice.onMessage?.(message);
}

/** Puts an unsent message back, before whatever was typed since. Says whether the form was still empty. */
function restore({text, title}) {
  const untouched = !byId('text').value && !byId('title').value;
  byId('text').value = [text, byId('text').value].filter(Boolean).join('\n');
  byId('title').value ||= title;
  return untouched;
}

function sayUnanswered(draft, endsOnEdit) {
  say('problem', 'The server did not answer. If the message does not appear below, send it again.', {
    endsOnEdit,
    onMessage: (message) => {
      if (message.message === draft.text) {
        if (byId('text').value === draft.text) {
          byId('text').value = byId('title').value = '';
        }
        clearNotice();
      }
    },
  });
}

export async function send(topic) {
  const draft = {text: byId('text').value, title: byId('title').value};
  if (!draft.text.trim()) {
    say('problem', 'Write a message first.', {endsOnEdit: true});
    byId('text').focus();
    return;
  }
  const query = new URLSearchParams({title: draft.title, delay: byId('delay').value});
  // Emptied at once, so that the answer never has to touch what is typed while it is on its way.
  byId('text').value = byId('title').value = '';
  byId('send').disabled = true;
  say('note', 'Sending…');
  try {
    const signal = AbortSignal.timeout(ANSWER_MILLIS);
    const response = await fetch(`/${topic}?${query}`, {method: 'POST', body: draft.text, signal});
    const answer = await response.json();
    if (!response.ok) {
      // Someone who is in the middle of typing would wipe the notice before reading it.
      say('problem', `The server refused: ${answer.error}.`, {endsOnEdit: restore(draft)});
    } else if (answer.marker) {
      clearNotice();
    } else {
      const onMessage = (message) => message.id === answer.id && clearNotice();
      say('note', `Scheduled for ${timeOf(answer)}.`, {endsOnEdit: true, onMessage});
    }
  } catch {
    sayUnanswered(draft, restore(draft));
  } finally {
    byId('send').disabled = false;
  }
}

byId('compose').addEventListener('input', () => notice.endsOnEdit && clearNotice());
byId('text').addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    byId('send').click();
  }
});
