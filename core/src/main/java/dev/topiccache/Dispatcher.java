package dev.topiccache;

/**
 * A host's side effect, such as a push or a mail, that runs before a scheduled message enters the log.
 *
 * <p>It runs at least once per message, on several threads at a time, with no lock or transaction held. A call that
 * outlasts its claim is interrupted, and any node may then try again.
 */
@FunctionalInterface
public interface Dispatcher {
    /**
     * Does the side effect. Use the message's id to make it idempotent.
     *
     * @param message the message that is due
     * @throws Exception to try again after a backoff of 1 second, doubling up to 5 minutes. After ten failures the
     *     message is set aside. One that was replaced meanwhile is not tried again
     */
    void dispatch(ScheduledMessage message) throws Exception;
}
