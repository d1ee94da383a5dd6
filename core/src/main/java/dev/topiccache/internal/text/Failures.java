package dev.topiccache.internal.text;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a failure that may be the host's. Each of its methods may throw or return null, and its causes may loop. */
public final class Failures {
    private static final int MAX_CAUSES = 100;
    private static final int MAX_TEXT = 1000;
    private static final String ROOT_CAUSE = "; root cause: ";

    private Failures() {}

    /** Returns the message of a failure that is known to hold no payload. */
    public static String message(Throwable failure) {
        return ask(failure::getMessage, failure.getClass().getName());
    }

    /** Returns a failure's class and place, on one line. */
    public static String withoutText(Throwable failure) {
        String name = failure.getClass().getName();
        StackTraceElement[] frames = frames(failure);
        return frames.length == 0 ? name : name + " at " + frames[0];
    }

    /** Returns the failure's text and its root cause's. If they are too long together, each may keep half the room. */
    public static String withText(Throwable failure) {
        List<Throwable> chain = chain(failure);
        String text = text(failure);
        if (chain.size() == 1) {
            return Checks.printable(text, MAX_TEXT);
        }
        String root = text(chain.get(chain.size() - 1));
        // A wrapper that was given only a cause repeats that cause's text.
        if (text.length() <= MAX_TEXT && text.contains(root)) {
            return Checks.printable(text, MAX_TEXT);
        }
        int room = MAX_TEXT - ROOT_CAUSE.length() - "...".length();
        int forText = Math.min(text.length(), Math.max(room / 2, room - root.length()));
        return Checks.printable(text, forText) + ROOT_CAUSE + Checks.printable(root, room - forText);
    }

    /** Returns what tells this kind of failure from others: the class and place of it and of each cause. */
    public static List<Object> kind(Throwable failure) {
        List<Object> kind = new ArrayList<>();
        for (Throwable link : chain(failure)) {
            kind.add(link.getClass().getName());
            Arrays.stream(frames(link)).limit(1).forEach(kind::add);
        }
        return kind;
    }

    /** Returns a copy for a logger, with every class, frame and cause, and none of their texts. */
    public static Throwable framesOnly(Throwable failure) {
        List<Throwable> chain = chain(failure);
        Throwable cause = null;
        for (int i = chain.size() - 1; i > 0; i--) {
            cause = new TextRemoved(chain.get(i), cause);
        }
        return new TextRemoved(failure, cause);
    }

    private static List<Throwable> chain(Throwable failure) {
        List<Throwable> chain = new ArrayList<>(List.of(failure));
        while (chain.size() <= MAX_CAUSES) {
            Throwable cause = ask(chain.get(chain.size() - 1)::getCause, failure);
            if (isAmong(cause, chain)) {
                break;
            }
            chain.add(cause);
        }
        return chain;
    }

    @SuppressWarnings("ReferenceEquality") // Its equals is the host's code too.
    private static boolean isAmong(Throwable failure, List<Throwable> others) {
        return others.stream().anyMatch(other -> other == failure);
    }

    private static String text(Throwable failure) {
        return ask(failure::toString, failure.getClass().getName());
    }

    private static StackTraceElement[] frames(Throwable failure) {
        return Arrays.stream(ask(failure::getStackTrace, new StackTraceElement[0]))
                .filter(Objects::nonNull)
                .toArray(StackTraceElement[]::new);
    }

    private static <T> T ask(Supplier<@Nullable T> question, T otherwise) {
        try {
            T answer = question.get();
            return answer != null ? answer : otherwise;
        } catch (Throwable e) {
            return otherwise;
        }
    }

    /** Stands in for a failure in the log. Its message is that failure's class. */
    private static final class TextRemoved extends RuntimeException {
        private static final long serialVersionUID = 1L;

        TextRemoved(Throwable original, @Nullable Throwable cause) {
            super(original.getClass().getName(), cause);
            setStackTrace(frames(original));
        }

        @Override
        @SuppressWarnings("OverrideThrowableToString") // A printed trace then reads like the original's.
        public String toString() {
            return String.valueOf(getMessage());
        }
    }
}
