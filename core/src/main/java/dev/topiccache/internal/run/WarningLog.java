package dev.topiccache.internal.run;

import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.text.Failures;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs each kind of warning about once a second, with a count of those held back. Two warnings are of one kind if they
 * come from the same line, and their failures from the same classes and places, so a frequent one hides no other.
 *
 * <p>No method throws, whatever the failure or the logger does, and however short the heap is.
 */
public final class WarningLog {
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    // An outage would otherwise fill the log with one trace.
    private static final Duration FRAMES_INTERVAL = Duration.ofMinutes(1);
    private static final int MAX_KINDS = 256;
    private static final StackWalker STACK = StackWalker.getInstance();
    // A literal is allocated at its first use, which for this one would be when the heap is full.
    private static final String UNDESCRIBED = String.valueOf("a failure that could not be described");

    private final Logger log;
    // The least recently seen comes first. Guarded by itself.
    private final Map<List<Object>, Throttle> kinds = new LinkedHashMap<>(4, 0.75f, true);

    public WarningLog(Class<?> source) {
        this.log = LoggerFactory.getLogger(source);
    }

    public void log(String message) {
        write(message, null);
    }

    /** Logs a failure with all its frames and causes, but without their texts, which could hold a payload. */
    public void log(String message, Throwable cause) {
        write(message, cause);
    }

    /** Describes a failure. Only our own messages are known to hold no payload, so others give their class and place. */
    public static String describe(Throwable failure) {
        try {
            return failure instanceof TopicCacheException ? Failures.message(failure) : Failures.withoutText(failure);
        } catch (Throwable e) {
            return UNDESCRIBED;
        }
    }

    /**
     * Returns a host's failure and its root cause as text that every store can keep. It is for an operator, never for a
     * log line.
     */
    public static String forOperator(Throwable failure) {
        try {
            return Failures.withText(failure);
        } catch (Throwable e) {
            return UNDESCRIBED;
        }
    }

    private void write(String message, @Nullable Throwable cause) {
        try {
            Throttle kind = kind(List.of(caller(), cause == null ? List.of() : Failures.kind(cause)));
            long held = kind.admit();
            if (held < 0) {
                return;
            }
            String line = message
                    + (cause == null ? "" : ": " + describe(cause))
                    + (held == 0 ? "" : " (" + held + " similar warnings held back)");
            if (cause != null && kind.admitFrames()) {
                log.warn(line, Failures.framesOnly(cause));
            } else {
                log.warn(line);
            }
        } catch (Throwable e) {
            // There is nowhere left to report it, and the caller's work matters more.
        }
    }

    private static String caller() {
        return STACK.walk(frames -> frames.filter(frame -> !frame.getClassName().equals(WarningLog.class.getName()))
                .findFirst()
                .map(frame -> frame.getClassName() + ":" + frame.getLineNumber())
                .orElse(""));
    }

    private Throttle kind(List<Object> key) {
        synchronized (kinds) {
            Throttle kind = kinds.computeIfAbsent(key, unused -> new Throttle());
            if (kinds.size() > MAX_KINDS) {
                kinds.remove(kinds.keySet().iterator().next());
            }
            return kind;
        }
    }

    private static final class Throttle {
        private Deadline nextLine = Deadline.after(Duration.ZERO);
        private Deadline nextFrames = nextLine;
        private long heldBack;

        /** Returns how many were held back before this one, or -1 if this one is held back too. */
        synchronized long admit() {
            if (!nextLine.passed()) {
                heldBack++;
                return -1;
            }
            nextLine = Deadline.after(INTERVAL);
            long held = heldBack;
            heldBack = 0;
            return held;
        }

        synchronized boolean admitFrames() {
            boolean due = nextFrames.passed();
            if (due) {
                nextFrames = Deadline.after(FRAMES_INTERVAL);
            }
            return due;
        }
    }
}
