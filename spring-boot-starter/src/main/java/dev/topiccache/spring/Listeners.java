package dev.topiccache.spring;

import dev.topiccache.TopicCache;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.ClassUtils;

/** Finds the {@link TopicListener} methods, and runs them from before the first request until after the last. */
final class Listeners implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(Listeners.class);

    /** The web server starts 2,048 below the default phase. */
    private static final int PHASE = DEFAULT_PHASE - 4096;

    private final ConfigurableListableBeanFactory beans;
    private final TopicCache cache;
    private final PayloadCodec codec;
    private final Observations observations;
    private final CurrentTransaction transaction;
    private final Duration grace;
    private final List<Runnable> stops = new ArrayList<>();
    private volatile List<Listener> listeners = List.of();
    private volatile boolean running;

    Listeners(
            ConfigurableListableBeanFactory beans,
            TopicCache cache,
            PayloadCodec codec,
            ObservationRegistry registry,
            Duration grace) {
        this.beans = beans;
        this.cache = cache;
        this.codec = codec;
        this.observations = new Observations(registry);
        this.transaction = new CurrentTransaction(cache, beans.getBeanProvider(DataSource.class));
        this.grace = grace;
    }

    @Override
    public void start() {
        listeners = find();
        running = true;
        for (Listener listener : listeners) {
            try {
                stops.add(listener.start(cache, grace));
            } catch (IllegalArgumentException e) {
                throw refused(listener.name(), e);
            }
        }
    }

    /** Returns the names of those whose subscription has failed, and has not yet resumed. */
    List<String> failing() {
        return listeners.stream()
                .filter(Listener::isFailing)
                .map(Listener::name)
                .toList();
    }

    /** Goes by the beans' definitions, so that lazy beans are found too. */
    private List<Listener> find() {
        List<Listener> found = new ArrayList<>();
        Map<String, String> methodsByConsumer = new HashMap<>();
        for (String bean : beans.getBeanNamesForType(Object.class)) {
            Class<?> target =
                    ScopedProxyUtils.isScopedTarget(bean) ? null : AutoProxyUtils.determineTargetClass(beans, bean);
            if (target == null || target.getName().startsWith("org.springframework.")) {
                continue;
            }
            Class<?> type = ClassUtils.getUserClass(target);
            annotatedMethods(type).forEach((method, annotation) -> {
                String name = bean + "." + method.getName();
                try {
                    ListenerDefinition definition = ListenerDefinition.of(annotation, this::resolve);
                    String consumer = definition.consumer();
                    String other = consumer == null ? null : methodsByConsumer.put(consumer, name);
                    if (other != null) {
                        throw new IllegalArgumentException(other + " has the consumer '" + consumer
                                + "' too, and each would get only some of its messages");
                    }
                    found.add(new Listener(
                            name,
                            definition,
                            new ListenerMethod(beans.getBean(bean), type, method, consumer != null, codec),
                            consumer == null ? null : ListenerTransaction.of(method, type, beans, transaction),
                            observations));
                } catch (IllegalArgumentException e) {
                    throw refused(name, e);
                }
            });
        }
        return found;
    }

    private static Map<Method, TopicListener> annotatedMethods(Class<?> type) {
        try {
            return MethodIntrospector.selectMethods(type, (MethodIntrospector.MetadataLookup<TopicListener>)
                    method -> AnnotatedElementUtils.findMergedAnnotation(method, TopicListener.class));
        } catch (IllegalStateException | LinkageError e) {
            log.debug("{} is not searched for listeners, as its methods name a missing class", type.getName(), e);
            return Map.of();
        }
    }

    private String resolve(String text) {
        String resolved = Objects.requireNonNullElse(beans.resolveEmbeddedValue(text), "");
        if (resolved.contains("${")) {
            throw new IllegalArgumentException("the placeholder in '" + text + "' has no value");
        }
        if (resolved.contains("#{")) {
            throw new IllegalArgumentException(
                    "'" + resolved + "' is an expression, and only ${placeholders} are filled in");
        }
        // A properties file keeps the spaces at a line's end. They would name another topic or consumer.
        if (!resolved.equals(resolved.strip())) {
            throw new IllegalArgumentException("'" + resolved + "' begins or ends with a space");
        }
        return resolved;
    }

    private static SetupException refused(String listener, IllegalArgumentException cause) {
        return new SetupException(
                "The @TopicListener " + listener + " cannot start: " + cause.getMessage() + ".",
                "Correct the method or its annotation.");
    }

    /** Stops them side by side, so that none takes new messages while another is waited for. */
    @Override
    public void stop() {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("topiccache-listener-stop-");
        CompletableFuture<?>[] stopped = stops.stream()
                .map(stop -> CompletableFuture.runAsync(
                        stop, task -> threads.newThread(task).start()))
                .toArray(CompletableFuture<?>[]::new);
        stops.clear();
        listeners = List.of();
        running = false;
        CompletableFuture.allOf(stopped).join();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
