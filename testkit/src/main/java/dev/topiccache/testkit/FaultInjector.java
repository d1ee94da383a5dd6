package dev.topiccache.testkit;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Wraps one store, to count its steps and make them fail. Thread-safe.
 *
 * <p>A step is a call that would reach the database. It is named by its role and method, such as
 * {@code Appender.append}.
 */
public final class FaultInjector {
    private static final Set<String> LOCAL_CALLS = Set.of(
            "MessageStore.now",
            "MessageStore.format",
            "MessageStore.readOnly",
            "MessageStore.replica",
            "MessageStore.close",
            "Appender.connected",
            "Appender.abort",
            "Catalog.worthFolding");

    private static final Set<String> NAMES = Stream.concat(
                    Stream.of(MessageStore.class),
                    Arrays.stream(MessageStore.class.getMethods()).flatMap(method -> roleOf(method).stream()))
            .flatMap(role -> Arrays.stream(role.getMethods()).map(method -> nameOf(role, method)))
            .collect(Collectors.toUnmodifiableSet());

    /** Stands in for a step. */
    @FunctionalInterface
    public interface Fault {
        /**
         * Does something else, or more.
         *
         * @param step runs the real step
         * @return the step's result
         * @throws Exception for the store to throw
         */
        @Nullable
        Object around(Callable<@Nullable Object> step) throws Exception;
    }

    private enum Mode {
        WORKING,
        UNREACHABLE,
        SILENT
    }

    private final Map<String, Fault> lasting = new ConcurrentHashMap<>();
    private final Map<String, Fault> single = new ConcurrentHashMap<>();
    private final Map<String, Long> counts = new HashMap<>();
    private final Set<String> refusedTopics = ConcurrentHashMap.newKeySet();
    private Mode mode = Mode.WORKING;
    private int aborts;
    private boolean closed;

    /** Makes an injector that lets everything through. */
    public FaultInjector() {}

    /**
     * {@return the store behind this injector}
     *
     * @param store the real store
     */
    public MessageStore wrap(MessageStore store) {
        return MessageStore.class.cast(proxy(MessageStore.class, store));
    }

    /**
     * Replaces every call of a step, until {@link #heal}.
     *
     * @param step its name
     * @param fault what happens in its place
     * @throws IllegalArgumentException if no role has such a method
     */
    public void always(String step, Fault fault) {
        lasting.put(known(step), fault);
    }

    /**
     * Replaces the next call of a step.
     *
     * @param step its name
     * @param fault what happens in its place
     * @throws IllegalArgumentException if no role has such a method
     */
    public void once(String step, Fault fault) {
        single.put(known(step), fault);
    }

    /**
     * {@return a fault that fails without running the step}
     *
     * @param kind the failure's kind
     */
    public static Fault failure(StoreException.Kind kind) {
        return step -> {
            throw injected(kind);
        };
    }

    /** {@return a fault that runs the step and then loses its answer} */
    public static Fault lostAnswer() {
        return step -> {
            step.call();
            throw injected(StoreException.Kind.IN_DOUBT);
        };
    }

    /** Makes every step fail at once and without effect, until {@link #heal}. */
    public void outage() {
        setMode(Mode.UNREACHABLE);
    }

    /** Makes every step but connecting hang until {@link #heal}, or until it is aborted or the store is closed. */
    public void silence() {
        setMode(Mode.SILENT);
    }

    /**
     * Refuses every batch that holds a message of a topic, as a database does with a row that it cannot take.
     *
     * @param topic the topic
     */
    public void refuseTopic(String topic) {
        refusedTopics.add(topic);
    }

    /** Ends all faults. */
    public void heal() {
        refusedTopics.clear();
        lasting.clear();
        single.clear();
        setMode(Mode.WORKING);
    }

    /** {@return how often each step has begun so far, by name} */
    public synchronized Map<String, Long> steps() {
        return new TreeMap<>(counts);
    }

    /**
     * {@return how often the steps whose names start with a prefix have begun so far}
     *
     * @param prefix such as {@code LogReader.}; empty for all
     * @throws IllegalArgumentException if no step's name starts with it
     */
    public long steps(String prefix) {
        if (NAMES.stream().noneMatch(name -> name.startsWith(prefix))) {
            throw new IllegalArgumentException("no step's name starts with \"" + prefix + "\"");
        }
        return steps().entrySet().stream()
                .filter(count -> count.getKey().startsWith(prefix))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    /** A misspelt name would inject nothing, and its test would pass without testing anything. */
    private static String known(String step) {
        if (!NAMES.contains(step)) {
            throw new IllegalArgumentException("there is no step named \"" + step
                    + "\"; a name is a role and its method, such as Appender.append");
        }
        return step;
    }

    /** Returns the role that a method of the store gives, always or as an {@code Optional}. */
    private static Optional<Class<?>> roleOf(Method method) {
        Class<?> type = method.getGenericReturnType() instanceof ParameterizedType optional
                        && optional.getActualTypeArguments()[0] instanceof Class<?> role
                ? role
                : method.getReturnType();
        return type.isInterface() && !LOCAL_CALLS.contains(nameOf(MessageStore.class, method))
                ? Optional.of(type)
                : Optional.empty();
    }

    private static String nameOf(Class<?> role, Method method) {
        return role.getSimpleName() + "." + method.getName();
    }

    private synchronized void setMode(Mode next) {
        mode = next;
        notifyAll();
    }

    private Object proxy(Class<?> role, Object target) {
        return Proxy.newProxyInstance(role.getClassLoader(), new Class<?>[] {role}, (self, method, arguments) -> {
            String name = nameOf(role, method);
            Callable<@Nullable Object> step = () -> invoke(method, target, arguments);
            Class<?> offered = role == MessageStore.class ? roleOf(method).orElse(null) : null;
            if (offered != null) {
                Object real = Objects.requireNonNull(step.call());
                return real instanceof Optional<?> optional
                        ? optional.map(present -> proxy(offered, present))
                        : proxy(offered, real);
            }
            if (method.getDeclaringClass() == Object.class || LOCAL_CALLS.contains(name)) {
                noteLocalCall(name);
                return step.call();
            }
            if (!name.equals("MessageStore.watch")) {
                begin(name);
            }
            if (arguments != null
                    && arguments[0] instanceof Appender.Batch batch
                    && batch.messages().stream().anyMatch(message -> refusedTopics.contains(message.topic()))) {
                throw injected(StoreException.Kind.REFUSED);
            }
            Fault fault = single.remove(name);
            fault = fault == null ? lasting.get(name) : fault;
            return fault == null ? step.call() : fault.around(step);
        });
    }

    private static @Nullable Object invoke(Method method, Object target, Object @Nullable [] arguments)
            throws Exception {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof Exception cause) {
                throw cause;
            }
            throw new AssertionError(e.getCause());
        }
    }

    private synchronized void noteLocalCall(String name) {
        closed |= name.equals("MessageStore.close");
        aborts += name.equals("Appender.abort") ? 1 : 0;
        notifyAll();
    }

    private synchronized void begin(String name) {
        counts.merge(name, 1L, Long::sum);
        int abortsBefore = aborts;
        boolean interrupted = false;
        try {
            while (mode == Mode.SILENT && !name.equals("Appender.connect")) {
                if (closed || (name.startsWith("Appender.") && aborts != abortsBefore)) {
                    throw injected(StoreException.Kind.IN_DOUBT);
                }
                try {
                    wait();
                } catch (InterruptedException e) {
                    interrupted = true; // A driver's read of a socket ignores it too.
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        if (mode == Mode.UNREACHABLE) {
            throw injected(StoreException.Kind.TRANSIENT);
        }
    }

    private static StoreException injected(StoreException.Kind kind) {
        return new StoreException(kind, "injected fault", null);
    }
}
