package dev.topiccache.internal.run;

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

    static {
        FailureText.load();
    }

    private final Logger log;
    // The least recently seen comes first. Guarded by itself.
    private final Map<List<Object>, Throttle> throttles = new LinkedHashMap<>(4, 0.75f, true);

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

    private void write(String message, @Nullable Throwable cause) {
        try {
            Throttle throttle = throttleOf(List.of(caller(), cause == null ? List.of() : Failures.kind(cause)));
            long held = throttle.admit();
            if (held < 0) {
                return;
            }
            String line = message
                    + (cause == null ? "" : ": " + FailureText.describe(cause))
                    + (held == 0 ? "" : " (" + held + " similar warnings held back)");
            if (cause != null && throttle.admitFrames()) {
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

    private Throttle throttleOf(List<Object> kind) {
        synchronized (throttles) {
            Throttle throttle = throttles.computeIfAbsent(kind, unused -> new Throttle());
            if (throttles.size() > MAX_KINDS) {
                throttles.remove(throttles.keySet().iterator().next());
            }
            return throttle;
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
