package dev.topiccache.internal.live;

import dev.topiccache.Subscriber;

/** A subscriber that takes only so many callbacks. It wakes its {@link LiveSubscription} when it wants more. */
interface Paced extends Subscriber {
    /** Returns how many messages, gaps and caught-up points it still takes. Only a callback makes that fall. */
    long demand();
}
